"""The saving that a trial measured, from its pairs of blocks.

Within each pair the order of the arms is random, so the pairs' differences are fair samples of the saving whatever the
weather and the load do. One block is one sample: its five-minute periods are far from independent.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coolward.daemon.history.reader import Periods
from coolward.daemon.report.stored_heat import bias, lead_k
from coolward.plugins import Array, Mask

LONGEST_SETTLE_S = 7200.0  # the guard takes 90 minutes to warm the supply by 9 K
LEAST_PAIRS = 4
_PAIRS_FOR_LOAD_LEVEL = 8  # with fewer, a second covariate costs more than it explains
_NO_LOAD_KW = 1e-6
_RESTART_S = 60.0  # after a gap this long the units have fallen back, and settle again


@dataclass(frozen=True)
class Pairs:
    """One policy's. Means over the settled time of each complete pair; the last axis is baseline, then policy."""

    policy: str
    at: Array
    cooling_kw: Array
    it_kw: Array
    mean_inlet_c: Array
    max_inlet_c: Array
    lead_k: Array  # of the room's air over the building
    fading: dict[str, Array]  # how far each of those fell from the first half of that time to the second
    seconds: Array
    policy_first: Mask
    settle_s: float
    metered: bool
    it_metered: bool


@dataclass(frozen=True)
class Estimate:
    kw: float
    margin_kw: float  # half of the 95 % interval
    baseline_kw: float  # at the mean load of all the blocks
    stored_heat_kw: float  # already taken off `kw`


def pair_blocks(periods: Periods, settle_s: float | None = None) -> list[Pairs]:
    """For each policy that was on trial, the latest last. One with no complete pair is listed only if it is the latest.

    Unless told, a quarter of each block is left to settle, and at most two hours.
    """
    rows = np.flatnonzero((periods.arm != "") & periods.control)
    if not rows.size:
        return []
    blocks = _Blocks(periods, rows, settle_s)
    names = periods.policy[rows][blocks.is_policy] if blocks.is_policy.any() else periods.policy[rows[-1:]]
    *earlier, latest = map(blocks.pairs_of, reversed(dict.fromkeys(names[::-1].tolist())))
    return [*(pairs for pairs in earlier if len(pairs.at)), latest]


class _Blocks:
    def __init__(self, periods: Periods, rows: NDArray[np.intp], settle_s: float | None) -> None:
        self._periods, self._rows = periods, rows
        number, self._seconds, self.is_policy = (
            periods.block[rows],
            periods.seconds[rows],
            periods.arm[rows] == "policy",
        )
        # Numbers start again when a trial is set up anew, so pairs are counted as they come.
        self._pair = np.cumsum((np.diff(number // 2, prepend=np.nan) != 0) | (np.diff(number, prepend=np.nan) < 0)) - 1
        self._block = 2 * self._pair + self.is_policy
        lengths_s = self._totals(self._seconds)
        self._block_s = float(np.percentile(lengths_s[lengths_s > 0], 75))
        self._settle_s = min(self._block_s / 4, LONGEST_SETTLE_S) if settle_s is None else settle_s

        swapped = self.is_policy & (periods.policy[rows] != np.roll(periods.policy[rows], 1))
        restarted = (np.diff(rows, prepend=-2) > 1) | (periods.gap_s[rows] > _RESTART_S)
        fresh = (np.diff(self._block, prepend=-1) != 0) | swapped | restarted
        began_s = np.cumsum(self._seconds) - self._seconds
        self._middle_s = began_s + self._seconds / 2
        self._settled = self._middle_s - np.maximum.accumulate(np.where(fresh, began_s, 0)) >= self._settle_s
        self._lead_k = lead_k(periods)

    def pairs_of(self, policy: str) -> Pairs:
        periods, rows, seconds = self._periods, self._rows, self._seconds
        own = self.is_policy & (periods.policy[rows] == policy)
        # A meter and an estimate are never compared with each other.
        metered = bool(seconds @ (own & periods.cooling_metered[rows]) >= max(seconds @ own / 2, 1e-9))
        used = self._settled & (own | ~self.is_policy) & (periods.cooling_metered[rows] == metered)
        used &= np.isfinite(periods.cooling_kw[rows])
        used_s = self._totals(seconds * used)
        complete = (used_s > max(self._block_s - self._settle_s, 0) / 2).all(axis=1)
        early = self._middle_s < self._means(self._middle_s, used).ravel()[self._block]

        def means(values: Array, within: Mask = used) -> Array:
            return self._means(values[rows], within)[complete]

        metered_it_kw = np.where(periods.it_metered, periods.it_kw, np.nan)
        it_metered = bool(complete.any() and np.isfinite(means(metered_it_kw)).all())
        series = {
            "cooling_kw": periods.cooling_kw,
            "it_kw": metered_it_kw if it_metered else periods.it_kw,
            "lead_k": self._lead_k,
        }
        first = np.unique(self._pair, return_index=True)[1][complete]
        return Pairs(
            policy=policy,
            at=periods.at[rows][first],
            **{name: means(values) for name, values in series.items()},
            mean_inlet_c=means(periods.mean_inlet_c),
            max_inlet_c=means(periods.max_inlet_c),
            fading={
                name: np.nan_to_num(means(values, used & early) - means(values, used & ~early))
                for name, values in series.items()
            },
            seconds=used_s[complete],
            policy_first=self.is_policy[first],
            settle_s=self._settle_s,
            metered=metered,
            it_metered=it_metered,
        )

    def _totals(self, weights: Array) -> Array:
        return np.bincount(self._block, weights, 2 * self._pair[-1] + 2).astype(float).reshape(-1, 2)

    def _means(self, values: Array, within: Mask) -> Array:
        known = within & np.isfinite(values)
        with np.errstate(invalid="ignore"):
            return self._totals(np.where(known, values * self._seconds, 0)) / self._totals(self._seconds * known)


def estimate_saving(pairs: Pairs, it_rise_kw: float = 0) -> Estimate | None:
    """Regresses each pair's difference in cooling on that in load: the intercept is the saving at equal work.

    `it_rise_kw` is what the policy itself adds to the IT power. That is no work, and cooling it is the policy's cost.
    """
    if len(pairs.at) < LEAST_PAIRS or not (found := _intercept(_design(pairs, it_rise_kw), _drop(pairs.cooling_kw))):
        return None
    saving_kw, margin_kw = found
    mean_kw = float(pairs.cooling_kw.mean())
    stored = bias(
        _drop(pairs.fading["cooling_kw"]),
        -_drop(pairs.fading["lead_k"]),
        _other_causes_of_fading(pairs),
        -float(_drop(pairs.lead_k).mean()),
        mean_kw,
    )
    saving_kw -= stored.kw
    return Estimate(saving_kw, math.hypot(margin_kw, stored.margin_kw), mean_kw + saving_kw / 2, stored.kw)


def estimate_it_rise(pairs: Pairs) -> tuple[float, float] | None:
    """How much more IT power the meter showed under the policy, and half of its 95 % interval."""
    if len(pairs.at) < LEAST_PAIRS or not pairs.it_metered:
        return None
    return _intercept(np.column_stack([np.ones(len(pairs.at)), _order(pairs)]), -_drop(pairs.it_kw))


def _drop(values: Array) -> Array:
    """From the baseline to the policy."""
    return values[:, 0] - values[:, 1]


def _order(pairs: Pairs) -> Array:
    """It stands for the time of day."""
    return np.where(pairs.policy_first, 1.0, -1.0)


def _intercept(design: Array, values: Array) -> tuple[float, float] | None:
    from scipy.special import stdtrit

    if np.linalg.matrix_rank(design, rtol=1e-9) < design.shape[1]:  # the arms never changed places
        return None
    inverse = np.linalg.pinv(design)
    coefficients = inverse @ values
    freedom = len(design) - design.shape[1]
    variance = np.sum((values - design @ coefficients) ** 2) / freedom * (inverse[0] @ inverse[0])
    return float(coefficients[0]), float(stdtrit(freedom, 0.975) * np.sqrt(variance))


def _other_causes_of_fading(pairs: Pairs) -> Array:
    causes = [_drop(pairs.fading["it_kw"])] if pairs.it_metered else []
    return np.column_stack([*causes, _order(pairs)])


def _design(pairs: Pairs, it_rise_kw: float) -> Array:
    ones = np.ones(len(pairs.at))
    if not pairs.it_metered:
        # A load worked out from the air moves with the policy itself, and would bias the result. The order cannot.
        return np.column_stack([ones, _order(pairs)])
    difference_kw, level_kw = _drop(pairs.it_kw) + it_rise_kw, pairs.it_kw.mean(axis=1) - pairs.it_kw.mean()
    design = np.column_stack([ones, difference_kw] if np.abs(difference_kw).max() > _NO_LOAD_KW else [ones])
    # The saving grows with the load. A load that repeats from pair to pair leaves nothing of that to learn.
    unexplained_kw = level_kw - design @ np.linalg.lstsq(design, level_kw)[0]
    telling = len(ones) >= _PAIRS_FOR_LOAD_LEVEL and unexplained_kw.std() > max(level_kw.std() / 10, _NO_LOAD_KW)
    return np.column_stack([design, level_kw]) if telling else design
