"""What a model's data covered, and what stands in for an input that a site does not measure."""

from typing import NamedTuple, Self

import numpy as np

from coolward.plugins import Array, Columns, Conditions, CoolwardError, Mask, Samples

LEAST_CASES = 20
SLACK = 0.1  # of its range: how far beyond the data an input still counts as inside
HELD_OUT = 12  # one case in this many is kept from a fit, to measure its error
ENOUGH_HELD_OUT = 96  # cases
RUNS = 8
COVERAGE = 0.95

Rows = np.typing.NDArray[np.intp]


def flatten(columns: Columns, conditions: Conditions) -> Array:
    """Cases × (supplies, fans, humidity setpoints, loads), with NaN for what is not given."""
    inputs = np.full((len(conditions.supply_c), 3 * len(columns.cracs) + len(columns.racks)), np.nan)
    given = conditions.supply_c, conditions.fan_pct, conditions.humidity_pct, conditions.rack_kw
    for part, values in zip(parts(columns, inputs), given, strict=True):
        if values is not None:
            part[:] = values
    return inputs


def parts(columns: Columns, inputs: Array) -> tuple[Array, Array, Array, Array]:
    units = len(columns.cracs)
    supplies, fans, humidities = (inputs[..., n * units : (n + 1) * units] for n in range(3))
    return supplies, fans, humidities, inputs[..., 3 * units :]


def take_conditions(conditions: Conditions, rows: Rows | Mask | slice) -> Conditions:
    return Conditions(**{name: values[rows] for name, values in vars(conditions).items() if values is not None})


def take(samples: Samples, rows: Rows | Mask) -> Samples:
    humidity_pct = None if samples.inlet_humidity_pct is None else samples.inlet_humidity_pct[rows]
    return Samples(samples.columns, take_conditions(samples.conditions, rows), samples.inlet_c[rows], humidity_pct)


def usable(samples: Samples) -> Samples:
    """The cases with every supply and some inlet, provided that they can teach a model."""
    whole = np.isfinite(samples.conditions.supply_c).all(axis=1) & np.isfinite(samples.inlet_c).any(axis=1)
    samples = take(samples, np.flatnonzero(whole))
    if len(samples.inlet_c) < LEAST_CASES:
        raise CoolwardError(
            f"A model needs at least {LEAST_CASES} cases with every unit's supply temperature, "
            f"and there are {len(samples.inlet_c)}. Add more."
        )
    if (unread := np.isnan(samples.inlet_c).all(axis=0)).any():
        raise CoolwardError(f"{samples.columns.inlets[unread.argmax()]} has no readings. Fill it in, or leave it out.")
    supply_c, fan_pct, _, _ = parts(samples.columns, flatten(samples.columns, samples.conditions))
    if not any((np.fmax.reduce(values) - np.fmin.reduce(values) > 0.5).any() for values in (supply_c, fan_pct)):
        raise CoolwardError("Neither supplies nor fans move in these cases, so they cannot teach a model. Add others.")
    return samples


def held_out(cases: int, turn: int = 0) -> Mask:
    """Runs of cases from all over the data. Neighbours in a trend are nearly alike, so single ones would flatter."""
    turns = max(HELD_OUT, cases // ENOUGH_HELD_OUT)
    run = np.arange(cases) * (RUNS * turns) // max(cases, RUNS * turns)
    return np.asarray(run % turns == turn)


class Envelope(NamedTuple):
    """For each input: its mean and range, or NaN if it was never measured."""

    typical: Array
    low: Array
    high: Array

    @classmethod
    def around(cls, inputs: Array) -> Self:
        low, high = np.fmin.reduce(inputs), np.fmax.reduce(inputs)
        slack = SLACK * (high - low) + 1e-6
        return cls(np.ma.masked_invalid(inputs).mean(axis=0).filled(np.nan), low - slack, high + slack)

    def fill(self, inputs: Array) -> Array:
        return np.where(np.isfinite(inputs + self.typical), inputs, self.typical)

    def missing(self, inputs: Array) -> Mask:
        return ~np.isfinite(inputs) & np.isfinite(self.typical)

    def outside(self, inputs: Array) -> Mask:
        return np.asarray(((inputs < self.low) | (inputs > self.high)).any(axis=1))
