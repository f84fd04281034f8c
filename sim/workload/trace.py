"""A trace, and what it becomes once it is dealt onto a room's racks."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, PlantLayout

DAY_S = 86_400
SAMPLE_S = 300  # PlanetLab's interval, and that of a table with no times
SERVERS_PER_RACK = 12
_RACKS_PER_DEAL = 20  # the paper's room, which carries every VM of a day once

_ALPHA, _BETA, _BEST_UTILISATION = 0.5, 10, 0.7  # equation 5 of the DQN paper


def power_share(utilisation: Array) -> Array:
    """How far a server's power lies from idle (0) to peak (1)."""
    dynamic: Array = _ALPHA * utilisation + _BETA * np.maximum(utilisation - _BEST_UTILISATION, 0) ** 2
    return dynamic / (_ALPHA + _BETA * (1 - _BEST_UTILISATION) ** 2)


class Workload:
    """Each rack's power at any time. It runs straight from sample to sample, and wraps at both ends."""

    def __init__(
        self,
        name: str,
        layout: PlantLayout,
        times_s: Array,
        shares: Array,
        columns: NDArray[np.intp],
        start_s: float = 0,
    ) -> None:
        """`shares` has a row for each time, and `columns` names each rack's column in it."""
        self.name = name
        self._idle_kw = np.array(layout.idle_kw, float)
        self._span_kw = np.array(layout.peak_kw, float) - self._idle_kw
        self._times_s = np.append(times_s, _period_s(times_s))
        self._shares = shares
        self._columns = columns
        self._start_s = start_s

    def rack_kw(self, time_s: float) -> Array:
        times_s = self._times_s
        time_s = (time_s + self._start_s) % times_s[-1]
        row = int(times_s[:-1].searchsorted(time_s, "right")) - 1
        before, after = self._shares[row], self._shares[(row + 1) % len(self._shares)]
        share = before + (after - before) * ((time_s - times_s[row]) / (times_s[row + 1] - times_s[row]))
        kw: Array = self._idle_kw + self._span_kw * share[self._columns]
        return kw


def _period_s(times_s: Array) -> float:
    """The last sample lasts as long as a usual one."""
    return float(times_s[-1] + (np.median(np.diff(times_s)) if len(times_s) > 1 else SAMPLE_S))


class Trace(Protocol):
    @property
    def name(self) -> str: ...

    def deal(self, layout: PlantLayout, seed: int) -> Workload: ...


@dataclass(frozen=True)
class Machines:
    """Virtual machines, dealt onto servers like cards. A server's utilisation is their sum, capped at 1."""

    name: str
    utilisation: Array  # VMs × samples, from 0 to 1

    def deal(self, layout: PlantLayout, seed: int) -> Workload:
        random = np.random.default_rng(seed)
        racks, samples = len(layout.idle_kw), self.utilisation.shape[1]
        times_s = np.arange(samples, dtype=float) * SAMPLE_S
        start_s = _pick_day_s(times_s, random)
        shares = np.concatenate([self._deal_once(random) for _ in range(0, racks, _RACKS_PER_DEAL)])
        return Workload(self.name, layout, times_s, shares[:racks].T.copy(), np.arange(racks), start_s)

    def _deal_once(self, random: np.random.Generator) -> Array:
        servers = np.zeros((_RACKS_PER_DEAL * SERVERS_PER_RACK, self.utilisation.shape[1]))
        pack = random.permutation(len(self.utilisation))
        seats = random.permutation(len(servers))
        for first in range(0, len(pack), len(servers)):
            hand = pack[first : first + len(servers)]
            servers[seats[: len(hand)]] += self.utilisation[hand]
        shares: Array = power_share(np.minimum(servers, 1)).reshape(_RACKS_PER_DEAL, SERVERS_PER_RACK, -1).mean(axis=1)
        return shares


@dataclass(frozen=True)
class Series:
    """Columns of load, each for one or more racks. With one column a rack, they keep their order."""

    name: str
    times_s: Array  # rising from 0
    shares: Array  # times × columns, from idle (0) to peak (1)
    kw: Array | None = None  # the same in kW, if the table said so

    def deal(self, layout: PlantLayout, seed: int) -> Workload:
        random = np.random.default_rng(seed)
        start_s = _pick_day_s(self.times_s, random)
        racks, width = len(layout.idle_kw), self.shares.shape[1]
        idle_kw, peak_kw = np.array(layout.idle_kw), np.array(layout.peak_kw)
        shares, columns = self.shares, np.arange(racks)
        if width != racks:
            columns = random.permutation(max(racks, width))[:racks] % width
        if self.kw is not None and width == racks and (self.kw <= peak_kw).all() and (peak_kw > idle_kw).all():
            shares = (self.kw - idle_kw) / (peak_kw - idle_kw)
        return Workload(self.name, layout, self.times_s, shares, columns, start_s)


def _pick_day_s(times_s: Array, random: np.random.Generator) -> float:
    return float(DAY_S * random.integers(max(int(_period_s(times_s)) // DAY_S, 1)))
