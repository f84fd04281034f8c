"""The saving that a trial measured, from its pairs of blocks.

Within each pair the order of the arms is random, so the pairs' differences are fair samples of the saving whatever the
weather and the load do. One block is one sample: its five-minute periods are far from independent.
"""

from dataclasses import dataclass

import numpy as np

from coolward.daemon.history.reader import Periods
from coolward.plugins import Array, Mask

LONGEST_SETTLE_S = 7200.0  # the guard takes 90 minutes to warm the supply by 9 K
LEAST_PAIRS = 4
_PAIRS_FOR_LOAD_LEVEL = 8  # with fewer, a second covariate costs more than it explains
_NO_LOAD_KW = 1e-6
_RESTART_S = 60.0  # after a gap this long the units have fallen back, and settle again


@dataclass(frozen=True)
class Pairs:
    """Means over the settled time of each complete pair; the last axis is baseline, then policy."""

    at: Array
    cooling_kw: Array
    it_kw: Array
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


def pair_blocks(periods: Periods, settle_s: float | None = None) -> Pairs | None:
    """None if there was no trial. Unless told, a quarter of each block is left to settle, and at most two hours."""
    rows = np.flatnonzero((periods.arm != "") & periods.control)
    if not rows.size:
        return None
    number, seconds, is_policy = periods.block[rows], periods.seconds[rows], periods.arm[rows] == "policy"
    # Numbers start again when a trial is set up anew, so pairs are counted as they come.
    pair = np.cumsum((np.diff(number // 2, prepend=np.nan) != 0) | (np.diff(number, prepend=np.nan) < 0)) - 1
    block = 2 * pair + is_policy

    def totals(weights: Array) -> Array:
        return np.bincount(block, weights, 2 * pair[-1] + 2).astype(float).reshape(-1, 2)

    lengths_s = totals(seconds)
    block_s = float(np.percentile(lengths_s[lengths_s > 0], 75))
    settle_s = min(block_s / 4, LONGEST_SETTLE_S) if settle_s is None else settle_s
    fresh = (np.diff(block, prepend=-1) != 0) | (np.diff(rows, prepend=-2) > 1) | (periods.gap_s[rows] > _RESTART_S)
    began_s = np.cumsum(seconds) - seconds
    settled = began_s + seconds / 2 - np.maximum.accumulate(np.where(fresh, began_s, 0)) >= settle_s

    # A meter and an estimate are never compared with each other.
    metered = bool(np.average(periods.cooling_metered[rows], weights=seconds) >= 0.5)
    used = settled & (periods.cooling_metered[rows] == metered) & np.isfinite(periods.cooling_kw[rows])
    used_s = totals(seconds * used)
    complete = (used_s > max(block_s - settle_s, 0) / 2).all(axis=1)

    def means(values: Array, known: Mask) -> Array:
        with np.errstate(invalid="ignore"):
            return (totals(np.where(known, values[rows] * seconds, 0)) / totals(seconds * known))[complete]

    it_kw = means(periods.it_kw, used & periods.it_metered[rows] & np.isfinite(periods.it_kw[rows]))
    first = np.unique(pair, return_index=True)[1][complete]
    return Pairs(
        at=periods.at[rows][first],
        cooling_kw=means(periods.cooling_kw, used),
        it_kw=it_kw,
        seconds=used_s[complete],
        policy_first=is_policy[first],
        settle_s=settle_s,
        metered=metered,
        it_metered=bool(it_kw.size and np.isfinite(it_kw).all()),
    )


def estimate_saving(pairs: Pairs) -> Estimate | None:
    """Regresses each pair's difference in cooling on that in load: the intercept is the saving at equal load."""
    from scipy.special import stdtrit

    if len(pairs.at) < LEAST_PAIRS:
        return None
    design = _design(pairs)
    if np.linalg.matrix_rank(design, rtol=1e-9) < design.shape[1]:  # the arms never changed places
        return None
    saved_kw = pairs.cooling_kw[:, 0] - pairs.cooling_kw[:, 1]
    inverse = np.linalg.pinv(design)
    coefficients = inverse @ saved_kw
    freedom = len(design) - design.shape[1]
    variance = np.sum((saved_kw - design @ coefficients) ** 2) / freedom * (inverse[0] @ inverse[0])
    saving_kw = float(coefficients[0])
    margin_kw = float(stdtrit(freedom, 0.975) * np.sqrt(variance))
    return Estimate(saving_kw, margin_kw, float(pairs.cooling_kw.mean()) + saving_kw / 2)


def _design(pairs: Pairs) -> Array:
    ones = np.ones(len(pairs.at))
    if not pairs.it_metered:
        # A load worked out from the air moves with the policy itself, and would bias the result. The order cannot.
        return np.column_stack([ones, np.where(pairs.policy_first, 1, -1)])
    difference_kw, level_kw = pairs.it_kw[:, 0] - pairs.it_kw[:, 1], pairs.it_kw.mean(axis=1) - pairs.it_kw.mean()
    design = np.column_stack([ones, difference_kw] if np.abs(difference_kw).max() > _NO_LOAD_KW else [ones])
    # The saving grows with the load. A load that repeats from pair to pair leaves nothing of that to learn.
    unexplained_kw = level_kw - design @ np.linalg.lstsq(design, level_kw)[0]
    telling = len(ones) >= _PAIRS_FOR_LOAD_LEVEL and unexplained_kw.std() > max(level_kw.std() / 10, _NO_LOAD_KW)
    return np.column_stack([design, level_kw]) if telling else design
