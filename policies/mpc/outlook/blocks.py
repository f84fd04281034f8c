"""Quarter-hour means of what each unit does: the first two days as a reference, and the last day."""

import logging
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Signal, Site, Snapshot
from coolward.plugins.files import replacing
from coolward.plugins.renames import Identity, earlier_places
from coolward.policies.mpc.estimation.low_pass import LowPass
from coolward.policies.mpc.estimation.units import finite_or
from coolward.policies.mpc.tuning import TUNING

FILE_NAME, VERSION = "wear.npz", 1
BLOCK_S = 900.0
PER_HOUR = 4
_RECENT = 24 * PER_HOUR
_LEAST_REFERENCE, _MOST_REFERENCE = 6 * PER_HOUR, 48 * PER_HOUR
_UNPROVEN = 5 * PER_HOUR
_OF_HALL, _OF_UNIT = 5, 6  # columns

log = logging.getLogger(__name__)


class Blocks(NamedTuple):
    """Each has a row for each block. A stopped unit has zeros, and what was not read throughout is NaN."""

    it_kw: Array
    warming: Array  # K/s, of the return air, the supply air, the inlets and `taken`: heat that the room is storing
    fan: Array  # blocks × units, like those below; 1 is full speed
    taken: Array  # the fan times the drop from return to supply, to which a unit's heat is proportional
    return_warming: Array  # K/s: heat that is being stored near the unit
    supply_c: Array
    return_c: Array
    setpoint_c: Array

    @classmethod
    def of(cls, rows: Array) -> "Blocks":
        return cls(rows[:, 0], rows[:, 1:_OF_HALL], *np.split(rows[:, _OF_HALL:], _OF_UNIT, axis=1))


class Record:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._units = [Identity(crac.name, crac.fingerprint) for crac in site.cracs]
        units = len(site.cracs)
        self._rows = np.empty((0, _OF_HALL + _OF_UNIT * units))
        self._reference_size = _LEAST_REFERENCE
        self.seen: dict[tuple[int, str], str] = {}  # the standing notices, by unit and kind
        self.tested_excess = 0.0  # the error in the heat balance for which the units were last tested
        self._filter = LowPass(it=1, taken=units, supply=units, returned=units, inlet=len(site.racks))
        self._sum, self._seconds, self._unsaved = np.zeros(self._rows.shape[1]), 0.0, False

    def add(self, snapshot: Snapshot, seconds: float) -> bool:
        """Whether a block has been completed. One with a gap in it is given up."""
        running, setpoints = snapshot.running, snapshot.setpoints
        assert setpoints.fan_pct is not None
        # A floor pressure does not say how fast each fan runs, which depends on how many do.
        set_pct = np.where(self._site.on_pressure, np.nan, setpoints.fan_pct)
        fan = np.where(running, finite_or(snapshot.others.get(Signal.FAN_SPEED, set_pct), set_pct) / 100, 0)
        taken = np.where(running, fan * (snapshot.return_c - snapshot.supply_c), 0)
        air_c = {"supply": snapshot.supply_c, "returned": snapshot.return_c, "inlet": snapshot.hottest_inlet_c}
        self._filter.add(seconds, it=np.array([snapshot.it_kw]), taken=taken, **air_c)
        if seconds > TUNING.filter_gap_s:
            self._sum, self._seconds = np.zeros_like(self._sum), 0
            return False
        value = self._filter.value
        warming = [_mean(self._filter.rate_per_s(name)) for name in ("returned", "supply", "inlet", "taken")]
        setpoint_c = setpoints.supply_c + snapshot.return_offset_k
        of_air = self._filter.rate_per_s("returned"), snapshot.supply_c, snapshot.return_c, setpoint_c
        self._sum += seconds * np.r_[value("it"), warming, fan, value("taken"), np.where(running, of_air, 0).ravel()]
        self._seconds += seconds
        if self._seconds < BLOCK_S - seconds / 2:
            return False
        self._rows = np.vstack([self._rows, self._sum / self._seconds])
        if len(self._rows) > self._reference_size + _RECENT:
            self._rows = np.delete(self._rows, self._reference_size, axis=0)
        self._sum, self._seconds, self._unsaved = np.zeros_like(self._sum), 0, True
        return True

    @property
    def reference(self) -> Blocks:
        return Blocks.of(self._rows[: self._reference_size])

    @property
    def later(self) -> Blocks:
        return Blocks.of(self._rows[self._reference_size :])

    def extend_reference(self) -> None:
        """With all but the newest blocks, in which a fault may have begun unseen."""
        self._reference_size = max(min(len(self._rows) - _UNPROVEN, _MOST_REFERENCE), self._reference_size)

    def save(self, folder: Path) -> None:
        if not self._unsaved:
            return
        seen = np.array([(*key, words) for key, words in self.seen.items()], str).reshape(-1, 3)
        try:
            with replacing(folder / FILE_NAME) as file:
                np.savez(
                    file,
                    version=VERSION,
                    units=self._units,
                    rows=self._rows.astype(np.float32),
                    reference_size=self._reference_size,
                    tested_excess=self.tested_excess,
                    seen=seen,
                )
            self._unsaved = False
        except OSError as error:
            log.warning("mpc could not save its record of the units: %s", error)

    def restore(self, folder: Path) -> None:
        """Units may be renamed or reordered. With one more or fewer, the old heat balance says nothing."""
        try:
            with (folder / FILE_NAME).open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
                if (version := int(file["version"])) > VERSION:
                    raise ValueError(f"it has format {version}, from a newer coolward")
                earlier = [Identity(*pair) for pair in file["units"].tolist()]
                places, rows = earlier_places(earlier, self._units), file["rows"].astype(float)
                if set(places) != set(range(len(earlier))):
                    raise ValueError("a unit has been added or removed")
                of_units = rows[:, _OF_HALL:].reshape(len(rows), _OF_UNIT, len(earlier))
                of_units = of_units[..., np.array(places, int)]
                rows = np.hstack([rows[:, :_OF_HALL], of_units.reshape(len(rows), _OF_UNIT * len(places))])
                seen = {(places.index(int(unit)), kind): words for unit, kind, words in file["seen"].tolist()}
                size, excess = int(file["reference_size"]), float(file["tested_excess"])
                self._rows, self._reference_size, self.tested_excess, self.seen = rows, size, excess, seen
        except FileNotFoundError:
            return
        except (OSError, ValueError, TypeError, LookupError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
            log.warning("mpc begins a new record of the units, because it cannot use %s: %s", folder / FILE_NAME, error)


def _mean(values: Array) -> float:
    read = values[np.isfinite(values)]
    return float(read.mean()) if read.size else 0.0
