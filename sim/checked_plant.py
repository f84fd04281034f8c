"""Holds a plant to the contract, so that a plugin's mistake is named and spoils no result."""

import copy
import inspect
import math
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, get_args

import numpy as np

from coolward.plugins import Array, CoolwardError, Plant, PlantLayout, PlantState
from coolward.plugins.plant import Breakable, Steady, Trippable
from coolward.plugins.site import CoolingKind

_REQUIRED = {"inlet_c": (-50, 250), "supply_c": (-50, 250), "return_c": (-50, 1e4), "cooling_kw": (0, math.inf)}
_RANGES = _REQUIRED | {"server_fan_kw": (-1e3, math.inf), "water_c": (-50, 250), "outdoor_c": (-90, 70)}


@contextmanager
def blaming(name: str, part: str) -> Iterator[None]:
    try:
        yield
    except CoolwardError:
        raise
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        raise CoolwardError(
            f"The room {name} failed in {part}, at {where.filename}:{where.lineno}, with {error!r}. Mend its plugin."
        ) from error


class CheckedPlant:
    """It is `Steady`, `Breakable` or `Trippable` if the plant is. The two never share an array."""

    def __init__(self, plant: Plant, name: str) -> None:
        self._plant, self._name = plant, name
        if not isinstance(getattr(plant, "layout", None), PlantLayout) or not hasattr(plant, "step"):
            raise CoolwardError(f"The room {name} is not a plant. Give it a PlantLayout as `layout`, and a `step`.")
        self.layout = layout = plant.layout
        if fault := next(_layout_faults(layout), None):
            raise CoolwardError(f"The layout of the room {name} is wrong: {fault}. Mend its plugin.")
        units, inlets = (layout.cracs,), (len(layout.peak_kw), layout.inlets_per_rack)
        self._shapes: dict[str, tuple[int, ...]] = {
            field: inlets if "inlet" in field else units for field in PlantState.__dataclass_fields__
        }
        self._shapes |= {"server_fan_kw": inlets[:1], "water_c": (), "outdoor_c": ()}
        self._shapes["pressure_pa"] = (len(layout.groups),)
        self._levers = layout.levers
        if missing := _not_taken(plant.step, self._levers):
            raise CoolwardError(f"The layout of the room {name} calls for `{missing[0]}=` in `step`. Mend its plugin.")
        if isinstance(plant, Trippable):
            self.trip_chiller = partial(self._call, "trip_chiller")
        if isinstance(plant, Steady) and not _not_taken(plant.steady, self._levers):
            self.steady = partial(self._state, "steady")
        if isinstance(plant, Breakable):
            self.break_units = partial(self._call, "break_units")

    def step(self, supply_c: Array, fan_pct: Array, rack_kw: Array, seconds: float, **named: Any) -> PlantState:
        return self._state("step", supply_c, fan_pct, rack_kw, seconds, **named)

    def _call(self, method: str, *arguments: Any, **named: Any) -> Any:
        with blaming(self._name, f"`{method}`"):
            copies = {key: copy.copy(value) for key, value in named.items()}
            return getattr(self._plant, method)(*map(copy.copy, arguments), **copies)

    def _state(self, method: str, *arguments: Any, **named: Any) -> PlantState:
        state = self._call(method, *arguments, **self._levers | named)
        try:
            if not isinstance(state, PlantState):
                raise ValueError(f"{type(state).__name__}, not a PlantState")
            return PlantState(**{field: self._checked(field, getattr(state, field)) for field in self._shapes})
        except (TypeError, ValueError) as error:
            raise CoolwardError(f"The room {self._name}'s `{method}` returned {error}. Mend its plugin.") from None

    def _checked(self, field: str, given: Any) -> Any:
        if given is None and field not in _REQUIRED:
            return None
        values = np.array(given, float)
        total = field == "cooling_kw" and values.ndim == 0
        if values.shape != self._shapes[field] and not total:
            raise ValueError(f"{field} of shape {values.shape}, where its layout calls for {self._shapes[field]}")
        low, high = _RANGES.get(field, (0, math.inf))
        if not (sound := (values >= low) & (values < high)).all():
            raise ValueError(f"{values[~sound].flat[0]:g} in {field}, which must lie between {low} and {high}")
        return values if values.ndim else float(values)


def _not_taken(method: Callable[..., Any], names: Iterable[str]) -> list[str]:
    parameters = inspect.signature(method).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return [name for name in names if name not in parameters and not takes_any]


def _layout_faults(layout: PlantLayout) -> Iterator[str]:
    for field in ("cracs", "inlets_per_rack"):
        if not isinstance(count := getattr(layout, field), int | np.integer) or count < 1:
            yield f"{field} must be a whole number, at least 1"
    idle_kw, peak_kw = np.asarray(layout.idle_kw, float), np.asarray(layout.peak_kw, float)
    if idle_kw.ndim != 1 or idle_kw.shape != peak_kw.shape or not idle_kw.size:
        yield "idle_kw and peak_kw must each hold one value for every rack"
    if not ((idle_kw >= 0) & (idle_kw <= peak_kw) & np.isfinite(peak_kw)).all():
        yield "each rack's idle_kw must lie between 0 and its peak_kw"
    if not 15 <= layout.redline_c <= 45:
        yield "redline_c must lie between 15 and 45 °C"
    if not layout.control_interval_s > 0:
        yield "control_interval_s must be above 0"
    for field in ("supply_range_c", "return_range_c", "fan_range_pct", "humidity_range_pct", "water_range_c"):
        bounds = getattr(layout, field)
        if bounds is not None and not (np.shape(bounds) == (2,) and 0 <= bounds[0] <= bounds[1] <= 100):
            yield f"{field} must be (lowest, highest), between 0 and 100"
    for field in ("fan_kw", "airflow_m3s"):
        if np.shape(getattr(layout, field)) not in ((), (layout.cracs,)):
            yield f"{field} must be one number, or one for every unit"
    for field in ("on_return", "fixed_fans", "switchable"):
        if not set(getattr(layout, field)) <= set(range(layout.cracs)):
            yield f"{field} must list units by their numbers, from 0 to {layout.cracs - 1}"
    for group in layout.groups:
        if not len(group.units) or not set(group.units) <= set(range(layout.cracs)):
            yield f"the group {group.name} must list units by their numbers, from 0 to {layout.cracs - 1}"
        if group.rotates_every_s and not group.min_running:
            yield f"the group {group.name} rotates, so it needs min_running"
    for field in ("rows", "liquid_pct"):
        if getattr(layout, field) is not None and len(getattr(layout, field)) != len(peak_kw):
            yield f"{field} must hold one number for every rack"
    if len(layout.unit_cooling) != layout.cracs or not set(layout.unit_cooling) <= {*get_args(CoolingKind), None}:
        yield "cooling must be 'dx' or 'chilled-water', once or for every unit"
    if layout.report_every_s is not None and not 0 <= layout.report_every_s < math.inf:
        yield "report_every_s must be a time in seconds"
    if not 0 < layout.inlet_resolution_k <= 1:
        yield "inlet_resolution_k must lie above 0, and be at most 1"
    for field in ("unsensed_racks", "jumping_racks"):
        if not set(getattr(layout, field)) <= set(range(len(peak_kw))):
            yield f"{field} must list racks by their numbers, from 0 to {len(peak_kw) - 1}"
    if not layout.sensed_racks:
        yield "at least one rack must have sensors"
