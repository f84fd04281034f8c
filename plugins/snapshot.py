"""What a policy sees, and what it answers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from coolward.plugins.base import Array, Mask
from coolward.plugins.catalogue import Kind, Point, Signal


@dataclass(frozen=True, slots=True)
class Setpoints:
    """One value per CRAC. What is None stays as it is.

    `supply_c` always means supply air: for a unit that controls on return air, the daemon converts it.
    """

    supply_c: Array
    fan_pct: Array | None = None
    humidity_pct: Array | None = None
    reason: str = ""
    recheck_s: float | None = None  # asks for an early call, this soon, in which cooling can be added
    details: dict[str, Any] = field(default_factory=dict)  # JSON values for the operator: see docs/develop/plugins.md
    others: dict[str, Array] = field(default_factory=dict)  # by `Kind`, for those that have no field above

    @classmethod
    def by_kind(cls, values: Mapping[Kind, Array], **words: Any) -> Self:
        fields: dict[str, Any] = {
            str(kind.spec.field): array for kind, array in values.items() if kind.spec.field in cls.__slots__
        }
        others = {str(kind): array for kind, array in values.items() if kind.spec.field not in fields}
        return cls(**fields, **words, others=others)

    def of(self, kind: Kind) -> Array | None:
        return getattr(self, str(kind.spec.field), self.others.get(kind))


class Calibration(NamedTuple):
    """The scale on each term of the cost model, and how well they are known."""

    scales: Array
    covariance: Array


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The hall at one poll. NaN is a reading that is absent, stale, of bad quality or implausible."""

    time_s: float  # monotonic
    inlet_c: Array  # racks × inlets, like `Site.has_inlet`
    rack_c: Array  # each rack's hottest inlet, with a warm estimate for a lost or quiet sensor; NaN if none is read
    rack_kw: Array
    inlet_humidity_pct: Array  # like `inlet_c`
    supply_c: Array  # measured, for each unit
    return_c: Array
    return_humidity_pct: Array
    crac_kw: Array  # metered electrical power
    running: Mask  # False only for a unit that says that it has stopped
    alarmed: Mask  # the unit's own alarm
    setpoints: Setpoints  # live, with no field None; a fixed-speed fan shows 100
    return_offset_k: Array  # a unit's own setpoint less `setpoints.supply_c`: 0 unless it controls on return air
    dew_point_c: float  # the highest measured by a sensor that is not suspect
    it_kw: float  # the hall's meter, or else the sum of the racks' when each has one
    cooling_kw: float  # the plant's meter, or else the sum of the units' when each has one
    fire: bool
    leak: bool
    doubtful: bool  # a rack or an interlock rests on a device that missed its last poll
    movable: Mask  # the units that follow the policy: not on hold, overridden, out of control or in shadow mode
    early: bool = False  # this call was asked for through `recheck_s`
    agreed_dew_point_c: float = math.nan  # the highest that two sensors show
    unseen_k: float = 0.0  # what our moves may have added to inlets that have not reported since
    muted_racks: tuple[int, ...] = ()  # every inlet is muted: `rack_c` gives them the hall's usual headroom
    silent_units: tuple[int, ...] = ()  # out of reach, so not known to be running
    unread_valves: tuple[int, ...] = ()  # units whose valve is wired and not muted, and gives no reading
    tightest_lost: bool = False  # the inlet that is taken to be nearest its redline is not read
    unsteered: tuple[int, ...] = ()  # groups or the water, in `Site.owners`, that do not follow the policy
    report_every_s: Array | None = None  # for each rack, how long its inlets hold a reading; None if none does
    count_k: Array | None = None  # for each rack, the least change that its inlets show; None if all are quick and fine
    calibration: Calibration | None = None  # for `CostModel`; None until a cooling meter has been read
    others: dict[str, Array] = field(default_factory=dict)  # by `Signal`, for those that are wired and have no field
    quality: dict[str, Array] = field(default_factory=dict)  # each reading's `Quality`, by the wired point

    @property
    def hottest_inlet_c(self) -> Array:
        """Of each rack, as measured: `rack_c` holds estimates too."""
        return np.asarray(np.fmax.reduce(self.inlet_c, axis=1))

    @property
    def outdoor_c(self) -> float:
        read_c = [value for value in self.others.get(Signal.DRY_BULB, ()) if not math.isnan(value)]
        return float(np.mean(read_c)) if read_c else math.nan

    def of(self, point: Point) -> Array | None:
        """Any point's readings. A temperature setpoint is the unit's own, of its supply or its return air."""
        if not isinstance(point, Kind):
            values = getattr(self, str(point.spec.field), self.others.get(point))
            return None if values is None else np.asarray(values, float)
        values = self.setpoints.of(point)
        return values + self.return_offset_k if values is not None and point is Kind.TEMPERATURE else values
