"""The thermal model contract: steady inlets from the units' settings and the racks' load."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self

from numpy.typing import NDArray

from coolward.plugins.base import Array, Mask, Options


class Columns(Options):
    """The names that a model was fitted on, in the order of its arrays."""

    cracs: tuple[str, ...]
    racks: tuple[str, ...]
    inlets: tuple[str, ...]  # rack by rack, like `snapshot.inlet_c[site.has_inlet]`


@dataclass(frozen=True)
class Conditions:
    """A row for each case. None or NaN is what the site does not measure."""

    supply_c: Array  # cases × units
    fan_pct: Array | None = None  # cases × units
    rack_kw: Array | None = None  # cases × racks
    humidity_pct: Array | None = None  # the units' setpoints, cases × units


@dataclass(frozen=True)
class Samples:
    columns: Columns
    conditions: Conditions
    inlet_c: Array  # cases × inlets
    inlet_humidity_pct: Array | None = None


@dataclass(frozen=True)
class Prediction:
    inlet_c: Array  # cases × inlets
    bound_k: Array  # cases × inlets: 95 % of true readings lie within this of `inlet_c`
    outside: Mask  # the cases that lie outside the fitted data
    inlet_humidity_pct: Array | None = None


class ThermalModel(Protocol):
    """Stored as named arrays, so that a model file can hold no code."""

    columns: Columns

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Self: ...

    @classmethod
    def restore(cls, columns: Columns, arrays: Mapping[str, NDArray[Any]]) -> Self: ...

    def arrays(self) -> dict[str, NDArray[Any]]: ...

    def predict(self, conditions: Conditions) -> Prediction: ...
