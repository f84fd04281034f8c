"""Which unit moves less air than it used to, from the hall's heat balance. See docs/develop/mpc.md.

The IT load is the sum of the units' heat, each its airflow times its drop from return to supply. A unit that moves
less air seems to take more heat than there is. Which unit it is shows as the units' shares of the heat change.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Mask
from coolward.policies.mpc.outlook.blocks import PER_HOUR, Blocks

_RATING_SD = 0.3  # how far a unit's true airflow may be from its rating, beside the others'
_OFFSET_SD_K = 0.7  # between a unit's two sensors
_STORAGE_SD_S = 30.0  # how far the heat capacity near a unit may be from the mean, in seconds of its load a kelvin
_FREE_SD = 10.0  # of a coefficient that the data alone must settle
_FIRST_NOISE, _LEAST_NOISE = 3e-3, 2e-4  # of a block's balance, as a share of the load
_NOISE_BLOCKS = 13  # over which that noise is averaged; it is larger while the room warms or cools
_NOISE_FIT_SD = 0.15  # of each unit's change, in the fit from which the noise is taken
_LEAST_STEP = 0.3  # of the excess after it
_LEAST_BLOCKS = 8


class Change(NamedTuple):
    """Each array follows the units."""

    share: Array  # of its air, gained; negative for a loss
    sd: Array
    by_total: Array  # the same, if that unit alone is behind the change in the total


class HeatBalance:
    """A weighted regression of the load over the units' apparent heat, on each unit's share of that heat.

    Its columns are scaled so that each coefficient has a prior standard deviation of 1.
    """

    def __init__(self, blocks: Blocks, reference_blocks: int, airflow_m3s: Array, others: Collection[int]) -> None:
        """The first of `blocks` are the reference. `others` are the units that are known to have changed."""
        later = np.arange(len(blocks.it_kw)) >= reference_blocks
        heat, load = blocks.taken * airflow_m3s, blocks.it_kw / blocks.it_kw[~later].mean()
        in_all = heat.sum(axis=1)
        scale = in_all[~later].mean()
        self._ratio, self._shares = load * scale / in_all, heat / in_all[:, None]
        # The sensors' noise is in the apparent heat, so the other terms are divided by the load, which has little.
        free = np.column_stack([load, np.ones(len(load)), 100 * blocks.warming])
        offsets, stored = blocks.fan * airflow_m3s / scale, blocks.return_warming / len(airflow_m3s)
        terms = np.hstack([_FREE_SD * free, _OFFSET_SD_K * offsets, _STORAGE_SD_S * stored]) / load[:, None]
        self._lasting = np.hstack([terms, _RATING_SD * self._shares])
        self._others, self._later, self._load = list(others), later, load
        self._recent = self._since_onset()
        own, total = self._changes()
        self._noise = _noise(np.hstack([self._known(own), total, _NOISE_FIT_SD * own]), self._ratio)[:, None]
        self.hours = self._recent.sum() / PER_HOUR

    @classmethod
    def of(cls, reference: Blocks, later: Blocks, airflow_m3s: Array, others: Collection[int]) -> "HeatBalance | None":
        """None without a meter, or without every running unit's supply and return."""
        before, after = _usable(reference), _usable(later)
        if min(before.sum(), after.sum()) < _LEAST_BLOCKS or not after[-PER_HOUR:].any():
            return None
        blocks = Blocks(*(np.concatenate([old[before], new[after]]) for old, new in zip(reference, later, strict=True)))
        return cls(blocks, before.sum(), airflow_m3s, others)

    def change(self, rivals: Collection[int] = ()) -> Change:
        """For each unit, if it has changed. So may `rivals` have, and anything that scales or shifts the total."""
        own, total = self._changes()
        known = np.hstack([self._known(own), own[:, list(rivals)]])
        share, sd = self._fit(np.hstack([known, total]), own)
        return Change(share, sd, self._fit(known, own)[0])

    def excess(self) -> float:
        """The share of the units' recent heat that the meter does not show, and that is not explained yet."""
        own, total = self._changes()
        return -float(self._fit(self._known(own), total[:, :1])[0][0])

    def _since_onset(self) -> Mask:
        """The blocks since the last step in the balance. Those between the reference and the step are left out."""
        columns, ratio = self._lasting[~self._later] / _FIRST_NOISE, self._ratio[~self._later] / _FIRST_NOISE
        residual = (self._ratio - self._lasting @ np.linalg.solve(_gram(columns), columns.T @ ratio))[self._later]
        before = np.arange(1, len(residual))
        after, sums = before[::-1], np.cumsum(residual - residual.mean())[:-1]
        step = sums * len(residual) / (before * after)
        onset = int(np.argmax(sums**2 / (before * after)))
        # The block of the step, and the next, are part before it and part after.
        first = onset + 3 if abs(step[onset]) > _LEAST_STEP * abs(residual[onset + 1 :].mean()) else 0
        recent = np.arange(len(self._ratio)) >= (~self._later).sum() + min(first, len(residual) - 1)
        kept = recent | ~self._later
        self._ratio, self._shares, self._lasting = self._ratio[kept], self._shares[kept], self._lasting[kept]
        self._load = self._load[kept]
        return np.asarray(recent[kept])

    def _changes(self) -> tuple[Array, Array]:
        """The columns for a change of each unit's air, and for one of the whole: a factor, and a load."""
        return self._shares * self._recent[:, None], np.column_stack([self._recent, self._recent / self._load])

    def _known(self, own: Array) -> Array:
        return np.hstack([self._lasting, own[:, self._others]])

    def _fit(self, columns: Array, tried: Array) -> tuple[Array, Array]:
        """Each of `tried` as one more column: its coefficient and that one's standard deviation."""
        columns, tried = columns / self._noise, tried / self._noise
        unexplained = tried - columns @ np.linalg.solve(_gram(columns), columns.T @ tried)
        weight = np.maximum((tried * unexplained).sum(axis=0), 1e-6)
        return (self._ratio[:, None] / self._noise * unexplained).sum(axis=0) / weight, weight**-0.5


def _usable(blocks: Blocks) -> Mask:
    """Around a start or a stop, the room gives up or stores heat too unevenly for the balance."""
    running = blocks.fan > 0
    switched = np.flatnonzero((running[1:] != running[:-1]).any(axis=1))
    near_switch = np.isin(np.arange(len(running)), switched[:, None] + np.arange(3))
    return np.asarray((blocks.it_kw > 0) & (blocks.taken.sum(axis=1) > 0) & ~near_switch)


def _gram(columns: Array) -> Array:
    return columns.T @ columns + np.eye(columns.shape[1])


def _noise(columns: Array, load: Array) -> Array:
    """Each block's standard deviation, from the residuals around it."""
    noise = np.full(len(load), _FIRST_NOISE)
    near = np.abs(np.arange(len(load))[:, None] - np.arange(len(load))) <= _NOISE_BLOCKS // 2
    for _ in range(3):
        weighted = columns / noise[:, None]
        hat = weighted @ np.linalg.solve(_gram(weighted), weighted.T)
        square, freedom = (load - noise * (hat @ (load / noise))) ** 2, 1 - hat.diagonal()
        variance = (near @ square) / (near @ freedom)
        noise = np.sqrt(np.maximum(variance, max(0.7 * float(np.median(variance)), _LEAST_NOISE**2)))
    return noise
