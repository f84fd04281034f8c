"""Seeded days with the statistics of public traces, which we may not ship."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coolward.plugins import PlantLayout
from coolward.sim.workload.trace import DAY_S, SAMPLE_S, Machines, Series, Trace, Workload, power_share

_SAMPLES = DAY_S // SAMPLE_S


def _like_planetlab(name: str, random: np.random.Generator) -> Trace:
    """Like 3 March 2011: 1,052 VMs, mean 12 %, deviation 17 %; the VMs' means have deciles 1.6, 6.8 and 34 %."""
    means = np.minimum(random.lognormal(np.log(7.1), 1.16, (1052, 1)), 85)
    variance = 7 * means * (1 - means / 100)
    hall = 1 + 0.04 * np.sin(2 * np.pi * (np.arange(_SAMPLES) / _SAMPLES + random.random()))
    percent = random.gamma(means**2 / variance, variance / means * hall)
    return Machines(name, np.minimum(percent.round(), 100) / 100)


def _like_a_cluster(name: str, random: np.random.Generator) -> Trace:
    """Like Alibaba's of 2018: a daily swing from about 28 to 64 %, with jumps of 6 points from sample to sample."""
    times_s = np.arange(_SAMPLES, dtype=float) * SAMPLE_S
    daily = 0.40 + 0.12 * np.cos(2 * np.pi * (times_s / DAY_S - 0.33))
    bursts = np.convolve(random.gamma(1.5, 0.043, _SAMPLES + 3) - 0.065, [1, 0.6, 0.36, 0.2], "valid")
    return Series(name, times_s, power_share(np.clip(daily + bursts, 0.2, 0.8))[:, None])


def _like_a_supercomputer(name: str, random: np.random.Generator) -> Trace:
    """Jobs of about an hour that fill the machine, start within two minutes, and leave it nearly idle between them."""
    times_s = np.arange(0, DAY_S, 30.0)
    job = np.cumsum(random.random(len(times_s)) < 30 / 3600)
    level = random.choice([0.25, 0.6, 0.95], job[-1] + 1, p=[0.4, 0.15, 0.45])[job]
    ramped = np.mean([np.roll(level, shift) for shift in range(4)], axis=0)
    return Series(name, times_s, ramped[:, None] * random.uniform(0.9, 1.05, 8))


@dataclass(frozen=True)
class Synthetic:
    name: str
    generate: Callable[[str, np.random.Generator], Trace]

    def deal(self, layout: PlantLayout, seed: int) -> Workload:
        return self.generate(self.name, np.random.default_rng([seed, 1])).deal(layout, seed)


SYNTHETIC = {
    day.name: day
    for day in (
        Synthetic("synthetic", _like_planetlab),
        Synthetic("synthetic-swing", _like_a_cluster),
        Synthetic("synthetic-steps", _like_a_supercomputer),
    )
}
