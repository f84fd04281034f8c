"""Training sets from any plant: half the cases roam its whole range, and half lie where a controller lives."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import NamedTuple, TextIO

import numpy as np

from coolward.plugins import Array, Conditions, CoolwardError, Plant, PlantLayout, PlantState, Samples
from coolward.plugins.plant import Steady
from coolward.plugins.tables.files import MAX_BYTES
from coolward.sim.models.dataset import name_columns, write_samples

MOST_CASES = 100_000
_BYTES_PER_NUMBER = 7  # as in "23.456,"

# In an operating case, how far each unit or rack strays from the common level, as a share of its range.
STRAY = 0.15
NEAR_REDLINE_K = (-3.0, 1.0)  # where an operating case's hottest inlet is brought

STEP_S = 30.0  # short enough for a plain Euler integrator
STEPS_PER_LOOK, MOST_LOOKS, SETTLED_K = 10, 48, 0.01


class Case(NamedTuple):
    design: str  # "wide" or "operating"
    supply_c: Array  # setpoints, as `Plant.step` takes them
    fan_pct: Array
    rack_kw: Array
    humidity_pct: Array | None


Result = tuple[Case, PlantState]


def sample(plant: Plant, cases: int, seed: int) -> Samples:
    return _samples(plant.layout, list(results(plant, draw(plant.layout, cases, seed), seed)))


def check_count(layout: PlantLayout, cases: int) -> None:
    """A data set must stay small enough for `model fit` to read."""
    per_inlet = 2 if layout.humidity_range_pct else 1
    columns = len(layout.peak_kw) * (1 + per_inlet * layout.inlets_per_rack) + 4 * layout.cracs
    most = min(MOST_CASES, MAX_BYTES // (_BYTES_PER_NUMBER * columns))
    if not 1 <= cases <= most:
        raise CoolwardError(f"{cases} cases are out of range. For this room, give --cases from 1 to {most}.")


def draw(layout: PlantLayout, count: int, seed: int) -> list[Case]:
    """A Latin hypercube for each design, dealt in turn so that a run cut short has both."""
    rng = np.random.default_rng(seed)

    def spread(low: Array, high: Array) -> Array:
        shares = np.empty((count, len(low)))
        wide, operating = shares[::2], shares[1::2]
        wide[:] = _hypercube(len(wide), len(low), rng)
        level = _hypercube(len(operating), 1, rng)
        operating[:] = level + STRAY * (2 * _hypercube(len(operating), len(low), rng) - 1)
        values: Array = low + shares.clip(0, 1) * (high - low)
        return values.round(2)

    def each_unit(bounds: tuple[float, float]) -> Array:
        return spread(np.full(layout.cracs, bounds[0]), np.full(layout.cracs, bounds[1]))

    supply_c = spread(*_setpoint_range_c(layout))
    fan_pct = each_unit(layout.fan_range_pct)
    fan_pct[:, list(layout.fixed_fans)] = 100
    rack_kw = spread(np.asarray(layout.idle_kw), np.asarray(layout.peak_kw))
    humidity_pct = each_unit(layout.humidity_range_pct) if layout.humidity_range_pct else [None] * count
    designs = ("operating" if row % 2 else "wide" for row in range(count))
    return [Case(*row) for row in zip(designs, supply_c, fan_pct, rack_kw, humidity_pct, strict=True)]


def results(plant: Plant, cases: Iterable[Case], seed: int) -> Iterator[Result]:
    """Settles the plant in each case. In an operating one, all setpoints then move together towards the redline."""
    rng = np.random.default_rng([seed, 1])
    range_c = _setpoint_range_c(plant.layout)
    for case in cases:
        state = _settle(plant, case)
        if case.design == "operating":
            shift_k = plant.layout.redline_c + rng.uniform(*NEAR_REDLINE_K) - np.max(state.inlet_c)
            shift_k = np.clip(shift_k, *(range_c - case.supply_c).mean(axis=1))
            case = case._replace(supply_c=np.clip(case.supply_c + shift_k, *range_c).round(2))
            state = _settle(plant, case)
        yield case, deepcopy(state)  # a plant may go on to change its arrays


def write_results(layout: PlantLayout, rows: list[Result], file: TextIO, header: bool, **notes: list[float]) -> None:
    samples = _samples(layout, rows)
    return_c = np.array([state.return_c for _, state in rows]).round(3)
    returns = {f"{unit}_return_c": air_c for unit, air_c in zip(samples.columns.cracs, return_c.T, strict=True)}
    write_samples(samples, file, {**returns, **notes, "design": [case.design for case, _ in rows]}, header)


def _samples(layout: PlantLayout, rows: list[Result]) -> Samples:
    """A model learns from the supply air itself: a unit may control on return air, or miss its setpoint."""
    cases, states = zip(*rows, strict=True)

    def table(values: list[Array]) -> Array:
        return np.array(values, float).reshape(len(rows), -1)

    humid = layout.humidity_range_pct is not None and states[0].inlet_humidity_pct is not None
    return Samples(
        columns=name_columns(layout.cracs, len(layout.peak_kw), layout.inlets_per_rack),
        conditions=Conditions(
            supply_c=table([state.supply_c for state in states]),
            fan_pct=table([case.fan_pct for case in cases]),
            rack_kw=table([case.rack_kw for case in cases]),
            humidity_pct=table([case.humidity_pct for case in cases]) if humid else None,
        ),
        inlet_c=table([state.inlet_c for state in states]),
        inlet_humidity_pct=table([state.inlet_humidity_pct for state in states]) if humid else None,
    )


def _settle(plant: Plant, case: Case) -> PlantState:
    humidity = {} if case.humidity_pct is None else {"humidity_pct": case.humidity_pct}
    if isinstance(plant, Steady):
        return plant.steady(case.supply_c, case.fan_pct, case.rack_kw, **humidity)
    before_c = np.array(np.inf)
    for _ in range(MOST_LOOKS):
        for _ in range(STEPS_PER_LOOK):
            state = plant.step(case.supply_c, case.fan_pct, case.rack_kw, STEP_S, **humidity)
        if np.abs(state.inlet_c - before_c).max() < SETTLED_K:
            break
        before_c = np.array(state.inlet_c)
    return state


def _setpoint_range_c(layout: PlantLayout) -> Array:
    """2 × units."""
    ranges = [layout.return_range_c if n in layout.on_return else layout.supply_range_c for n in range(layout.cracs)]
    return np.array(ranges, float).T


def _hypercube(rows: int, columns: int, rng: np.random.Generator) -> Array:
    strata = rng.random((rows, columns)).argsort(axis=0)
    return (strata + rng.random((rows, columns))) / max(rows, 1)
