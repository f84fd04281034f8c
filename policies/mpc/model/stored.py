"""`mpc`'s file in the state folder: what it has learned, and of which units and racks."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Site
from coolward.plugins.files import replacing
from coolward.plugins.renames import Identity
from coolward.policies.mpc.model.inlets import SCALARS

VERSION = 2
# The file's names for the fields of `Learned`, in their order.
_KEYS = "parameters", "first_kw", "error_k", "doubt", "unchanged_s", "cases", "age_s", "span_s", "novelty"


class Sample(NamedTuple):
    """The hall, smoothed over a few minutes. It is stored as one row."""

    supply_c: Array
    flow: Array
    load: Array  # like `Load.logs`
    inlet_c: Array
    rate_k_per_s: Array


class Layout(NamedTuple):
    """The order of the arrays."""

    units: list[Identity]
    racks: list[Identity]
    airflow_m3s: Array  # each unit's rating; NaN in a file of version 1

    @classmethod
    def of(cls, site: Site) -> Self:
        units, racks = ([Identity(each.name, each.fingerprint) for each in of] for of in (site.cracs, site.racks))
        return cls(units, racks, np.array([crac.airflow_m3s for crac in site.cracs]))

    @property
    def sample_size(self) -> int:
        return 2 * len(self.units) + 3 * len(self.racks) + 1

    def split(self, rows: NDArray[Any]) -> Sample:
        units, racks = len(self.units), len(self.racks)
        return Sample(*np.split(rows, np.cumsum([units, units, racks + 1, racks]), axis=-1))


class Learned(NamedTuple):
    """The arrays of an `Identifier`."""

    parameters: Array
    reference_kw: Array
    residual_k: Array
    uncertainty: Array
    unchanged_s: Array
    samples: NDArray[np.float32]
    age_s: Array
    span_s: Array
    novelty: Array


def write(path: Path, layout: Layout, learned: Learned) -> None:
    arrays: dict[str, Any] = {"version": VERSION, **layout._asdict(), **dict(zip(_KEYS, learned, strict=True))}
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def read(path: Path) -> tuple[Learned, Layout]:
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
        if (version := int(file["version"])) > VERSION:
            raise ValueError(f"it has format {version}, from a newer coolward")
        learned = Learned(*(file[key] for key in _KEYS))
        if version == 1:  # it has names alone, in one list: the units', then the racks'
            named, count = [Identity(name) for name in file["names"].tolist()], len(learned.uncertainty)
            layout = Layout(named[:-count], named[-count:], np.full(len(named) - count, np.nan))
        else:
            units, racks = ([Identity(*pair) for pair in file[name].tolist()] for name in ("units", "racks"))
            layout = Layout(units, racks, file["airflow_m3s"])
    if [array.shape for array in learned] != _shapes(layout, len(learned.samples)):
        raise ValueError("its arrays do not go together")
    return learned, layout


def _shapes(layout: Layout, samples: int) -> list[tuple[int, ...]]:
    units, racks = len(layout.units), len(layout.racks)
    of_racks = [(racks, SCALARS + 3 * units), (racks + 1,), (racks,), (racks,), (racks,)]
    return [*of_racks, (samples, layout.sample_size), (samples,), (samples,), (samples,)]
