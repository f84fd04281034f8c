"""Which unit moves less air than it used to, from the hall's heat balance. See docs/what-if.md.

The IT load is the sum of the units' heat, each its airflow times its drop from return to supply. A unit that moves
less air seems to take more heat than there is. Which unit it is shows as the units' shares of the heat change.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array
from coolward.policies.mpc.outlook.blocks import Blocks

_RATING_SD = 0.3  # how far a unit's true airflow may be from its rating, beside the others'
_OFFSET_SD_K = 0.7  # between a unit's two sensors
_LEAST_NOISE = 2e-4  # of a block's balance, as a share of the load
_LEAST_BLOCKS = 12


class Change(NamedTuple):
    """Each array follows the units."""

    share: Array  # of its air, gained; negative for a loss
    sd: Array
    by_total: Array  # the same, if that unit alone is behind the change in the total
    misfit: Array  # the recent residual with that change, over the reference's


class HeatBalance:
    """A linear regression over the reference and the recent blocks, with a prior. Heat is a share of the mean load."""

    def __init__(self, reference: Blocks, recent: Blocks, airflow_m3s: Array) -> None:
        before, after = (np.isfinite(each.it_kw + each.taken.sum(axis=1)) for each in (reference, recent))
        self.usable = bool(before.sum() >= _LEAST_BLOCKS and after.mean() > 0.5)
        if not self.usable:
            return
        pairs = zip(reference, recent, strict=True)
        blocks = Blocks(*(np.concatenate([old[before], new[after]]) for old, new in pairs))
        self._recent = recent_rows = np.arange(len(blocks.it_kw)) >= before.sum()
        heat, load_kw = blocks.taken * airflow_m3s, blocks.it_kw[~recent_rows].mean()
        scale = heat[~recent_rows].sum(axis=1).mean()
        self.usable = bool(scale > 0 and load_kw > 0)
        if not self.usable:
            return
        self._heat, self._load = heat / scale, blocks.it_kw / load_kw
        # What is true throughout: each coefficient is scaled to a prior standard deviation of 1.
        wide = np.column_stack([self._heat.sum(axis=1), np.ones(len(heat)), 100 * blocks.warming])
        offsets = blocks.fan * airflow_m3s / scale
        self._lasting = np.hstack([10 * wide, _RATING_SD * self._heat, _OFFSET_SD_K * offsets])
        self._noise = self._reference_noise()

    def _reference_noise(self) -> float:
        columns, load = self._lasting[~self._recent], self._load[~self._recent]
        left, singular, _ = np.linalg.svd(columns, full_matrices=False)
        noise = 0.01
        for _ in range(8):
            fitted = singular**2 / (singular**2 + noise**2)
            residual = load - left @ (fitted * (left.T @ load))
            noise = max(float(np.sqrt(residual @ residual / max(len(load) - fitted.sum(), 1))), _LEAST_NOISE)
        return noise

    def change(self, others: Collection[int]) -> Change:
        """For each unit, if it has changed. So may `others` have, and anything that scales or shifts the total."""
        recent = self._recent[:, None]
        own = self._heat * recent
        total = np.hstack([own.sum(axis=1, keepdims=True), recent])
        free = own[:, list(others)]
        share, weight, left = self._fit(np.hstack([self._lasting, free, total]), own)
        by_total, _, _ = self._fit(np.hstack([self._lasting, 0.1 * free]), own)
        misfit = np.sqrt((left[self._recent] ** 2).mean(axis=0)) / self._noise
        return Change(share, self._noise * np.maximum(misfit, 1) / np.sqrt(weight), by_total, misfit)

    def excess(self, others: Collection[int]) -> float:
        """The share of the units' recent heat that the meter does not show, and that `others` do not explain."""
        own = self._heat * self._recent[:, None]
        total = own.sum(axis=1, keepdims=True)
        return -float(self._fit(np.hstack([self._lasting, own[:, list(others)]]), total)[0][0])

    def _fit(self, columns: Array, tried: Array) -> tuple[Array, Array, Array]:
        """Each of `tried` as one more column: its coefficient, the weight of the evidence, and the residuals."""
        targets = np.column_stack([self._load, tried])
        gram = columns.T @ columns + self._noise**2 * np.eye(columns.shape[1])
        unexplained = targets - columns @ np.linalg.solve(gram, columns.T @ targets)
        load, own = unexplained[:, :1], unexplained[:, 1:]
        weight = np.maximum((tried * own).sum(axis=0), 1e-15)
        share = (tried * load).sum(axis=0) / weight
        return share, weight, load - share * own
