"""The keys of a room file, and the shapes that they describe."""

from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from coolward.plugins import Options, PlantLayout
from coolward.sim.hall.floor import FAN_KW_PER_M3S, USUAL_KW_PER_M3S, Floor
from coolward.sim.hall.plan import MOST_RACKS, MOST_ROWS, MOST_UNITS


def _numbers(*names: str) -> BeforeValidator:
    def check(typed: object) -> object:
        if not isinstance(typed, list | tuple) or len(typed) != len(names):
            raise ValueError(f"write this as [{', '.join(names)}], with decimal points and no units")
        return typed

    return BeforeValidator(check)


def _some(most: int) -> BeforeValidator:
    def check(typed: object) -> object:
        if not isinstance(typed, list | tuple) or not 1 <= len(typed) <= most:
            raise ValueError(f"list 1 to {most} of these, each after a dash")
        return typed

    return BeforeValidator(check)


def _rising(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("the lower value comes first")
    return bounds


Position = Annotated[float, Field(ge=0, le=500)]
Length = Annotated[float, Field(ge=0.1, le=500)]
Corner = Annotated[tuple[Position, Position], _numbers("x", "y")]
Celsius = Annotated[float, Field(ge=5, le=50)]
Percent = Annotated[float, Field(ge=5, le=100)]
CelsiusRange = Annotated[tuple[Celsius, Celsius], _numbers("lowest", "highest"), AfterValidator(_rising)]
PercentRange = Annotated[tuple[Percent, Percent], _numbers("lowest", "highest"), AfterValidator(_rising)]


class Patch(NamedTuple):
    """A rectangle of floor, to the centimetre."""

    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def between(cls, x0: float, y0: float, x1: float, y1: float) -> Self:
        return cls(*(round(edge, 2) for edge in (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))))

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2


class Tiles(Options):
    """One lies in front of each rack, as wide as the rack."""

    open_pct: Percent = 50
    depth_m: Length = 0.6


class Row(Options):
    at_m: Corner
    racks: int = Field(ge=1, le=MOST_RACKS)
    faces: Literal["+x", "-x", "+y", "-y"]
    idle_kw: float = Field(ge=0, le=100)
    peak_kw: float = Field(gt=0, le=100)
    width_m: Length = 0.6
    depth_m: Length = 1.1
    height_m: float = Field(2, ge=0.5, le=5)

    @model_validator(mode="after")
    def _idles_below_peak(self) -> Self:
        if self.idle_kw > self.peak_kw:
            raise ValueError("idle_kw is above peak_kw")
        return self

    @property
    def axis(self) -> int:
        """Along which the air passes through the racks."""
        return "xy".index(self.faces[1])

    @property
    def front(self) -> int:
        return 1 if self.faces[0] == "+" else -1

    def strip(self, from_m: float, to_m: float, rack: int | None = None) -> Patch:
        """The floor between two distances out from the front, along one rack or the whole row."""
        front_m = self.at_m[self.axis] + (self.depth_m if self.front > 0 else 0)
        first, last = (0, self.racks) if rack is None else (rack, rack + 1)
        out0, out1 = (front_m + self.front * distance_m for distance_m in (from_m, to_m))
        along0, along1 = (self.at_m[1 - self.axis] + count * self.width_m for count in (first, last))
        return Patch.between(along0, out0, along1, out1) if self.axis else Patch.between(out0, along0, out1, along1)

    def footprint(self, rack: int | None = None) -> Patch:
        return self.strip(-self.depth_m, 0, rack)


class Unit(Options):
    """It blows down through its footprint and draws through its top."""

    at_m: Corner
    size_m: Annotated[tuple[Length, Length], _numbers("x", "y")]
    airflow_m3s: float = Field(ge=0.1, le=100)
    height_m: float = Field(2, ge=0.5, le=5)
    fan_kw: float | None = Field(None, ge=0, le=200)
    capacity_kw: float | None = Field(None, ge=1, le=2000)
    controls_on: Literal["supply", "return"] = "supply"
    fixed_fan: bool = False

    def footprint(self) -> Patch:
        return Patch.between(*self.at_m, self.at_m[0] + self.size_m[0], self.at_m[1] + self.size_m[1])


class Room(Options):
    version: Literal[1] = 1
    size_m: Annotated[tuple[Length, Length, Length], _numbers("x", "y", "height")]
    plenum_m: float = Field(ge=0.1, le=5)
    rows: Annotated[tuple[Row, ...], _some(MOST_ROWS)]
    units: Annotated[tuple[Unit, ...], _some(MOST_UNITS)]
    tiles: Tiles = Tiles()
    leak_pct: float = Field(10, ge=0, le=60)
    redline_c: float = Field(27, ge=15, le=45)
    supply_range_c: CelsiusRange = (16, 27)
    return_range_c: CelsiusRange = (20, 40)
    fan_range_pct: PercentRange = (30, 100)
    humidity_range_pct: PercentRange | None = None
    control_interval_s: float = Field(300, ge=10, le=3600)
    cell_m: float = Field(0.31, ge=0.02, le=1)

    @property
    def racks(self) -> list[tuple[Row, int]]:
        return [(row, rack) for row in self.rows for rack in range(row.racks)]

    def tile(self, row: Row, rack: int | None = None) -> Patch:
        return row.strip(0, self.tiles.depth_m, rack)

    def layout(self) -> PlantLayout:
        return PlantLayout(
            cracs=len(self.units),
            inlets_per_rack=3,
            idle_kw=[row.idle_kw for row, _ in self.racks],
            peak_kw=[row.peak_kw for row, _ in self.racks],
            redline_c=self.redline_c,
            supply_range_c=self.supply_range_c,
            fan_range_pct=self.fan_range_pct,
            control_interval_s=self.control_interval_s,
            fan_kw=[FAN_KW_PER_M3S * unit.airflow_m3s if unit.fan_kw is None else unit.fan_kw for unit in self.units],
            airflow_m3s=[unit.airflow_m3s for unit in self.units],
            rows=[number for number, row in enumerate(self.rows) for _ in range(row.racks)],
            on_return=[number for number, unit in enumerate(self.units) if unit.controls_on == "return"],
            return_range_c=self.return_range_c,
            fixed_fans=[number for number, unit in enumerate(self.units) if unit.fixed_fan],
            humidity_range_pct=self.humidity_range_pct,
        )

    def floor(self) -> Floor:
        return Floor(
            self.layout(),
            tile_xy_m=np.array([self.tile(row, rack).centre for row, rack in self.racks]),
            unit_xy_m=np.array([unit.footprint().centre for unit in self.units]),
            capacity_kw=np.array([unit.capacity_kw or USUAL_KW_PER_M3S * unit.airflow_m3s for unit in self.units]),
            leak_pct=self.leak_pct,
            as_built=True,
        )
