"""Our CFD cases of the paper's room, and their mirror images."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Conditions, Samples
from coolward.plugins.tables import read_table
from coolward.sim.models.dataset import name_columns
from coolward.sim.paper.room import SAMPLES_PATH
from coolward.sim.paper.surrogate import INLETS, RACKS, UNITS

COLUMNS = name_columns(UNITS, RACKS, INLETS // RACKS)

# The room is symmetric in x and in y. Units stand 2 × 2, along x first; racks stand in 4 rows, each along y.
_FLIPS = [(slice(None, None, x), slice(None, None, y)) for x in (1, -1) for y in (1, -1)]
_UNIT_ORDERS = np.array([np.arange(UNITS).reshape(2, 2)[y, x].ravel() for x, y in _FLIPS])
_RACK_ORDERS = np.array([np.arange(RACKS).reshape(4, -1)[x, y].ravel() for x, y in _FLIPS])
_INLET_ORDERS = np.arange(INLETS).reshape(RACKS, -1)[_RACK_ORDERS].reshape(len(_FLIPS), INLETS)


@dataclass(frozen=True)
class Cases:
    supply_c: Array
    fan_pct: Array
    rack_kw: Array
    inlet_c: Array
    return_c: Array
    design: NDArray[np.str_]  # how the case was sampled: paper, lowfan or operating

    @classmethod
    def read(cls) -> Self:
        table = read_table(SAMPLES_PATH)
        return cls(
            supply_c=table.numbers([f"{crac}_supply_c" for crac in COLUMNS.cracs]),
            fan_pct=table.numbers([f"{crac}_fan_pct" for crac in COLUMNS.cracs]),
            rack_kw=table.numbers([f"{rack}_kw" for rack in COLUMNS.racks]),
            inlet_c=table.numbers([f"{inlet}_c" for inlet in COLUMNS.inlets]),
            return_c=table.numbers([f"{crac}_return_c" for crac in COLUMNS.cracs]),
            design=np.array(table.text("design")),
        )

    def take(self, rows: slice | NDArray[Any]) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

    def mirrored(self) -> Self:
        """Each case, followed by its three mirror images."""

        def images(values: Array, orders: NDArray[np.intp]) -> Array:
            return values[:, orders].reshape(-1, values.shape[1])

        return type(self)(
            supply_c=images(self.supply_c, _UNIT_ORDERS),
            fan_pct=images(self.fan_pct, _UNIT_ORDERS),
            rack_kw=images(self.rack_kw, _RACK_ORDERS),
            inlet_c=images(self.inlet_c, _INLET_ORDERS),
            return_c=images(self.return_c, _UNIT_ORDERS),
            design=self.design.repeat(len(_FLIPS)),
        )

    @property
    def samples(self) -> Samples:
        return Samples(COLUMNS, Conditions(self.supply_c, self.fan_pct, self.rack_kw), self.inlet_c)
