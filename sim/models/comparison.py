"""The DQN paper's protocol: an 8:2 split, with cross-validation inside the training part."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from coolward.plugins import Array, Samples, ThermalModel
from coolward.sim.models.envelope import Rows, take

TEST_SHARE = 0.2
MOST_PLOTTED = 20_000  # readings


class Errors(NamedTuple):
    """Equations 2 to 4, over all readings."""

    mape_pct: float
    rmse_k: float
    r2: float

    @classmethod
    def of(cls, predicted_c: Array, true_c: Array) -> Self:
        error_k = predicted_c - true_c
        return cls(
            mape_pct=100 * float(np.mean(np.abs(error_k) / np.maximum(true_c, 1))),
            rmse_k=float(np.sqrt(np.mean(error_k**2))),
            r2=1 - float(np.mean(error_k**2) / max(true_c.var(), 1e-12)),
        )


TABLE_2 = {
    "lasso": Errors(4.5, 1.46, 0.64),
    "forest": Errors(3.7, 1.24, 0.77),
    "svr": Errors(3.41, 1.23, 0.76),
    "xgboost": Errors(2.73, 1.01, 0.87),
    "ann": Errors(3.2, 1.19, 0.83),
}


@dataclass(frozen=True)
class Trial:
    """One fit, and its answer for each reading of the cases that it did not see."""

    predicted_c: Array
    true_c: Array
    within_bound_pct: float
    fit_s: float  # of CPU

    @property
    def errors(self) -> Errors:
        return Errors.of(self.predicted_c, self.true_c)


def splits(cases: int, folds: int, seed: int, in_time: bool) -> list[tuple[Rows, Rows]]:
    """Training and test rows: of the 8:2 split, then of each fold. A trend stays in order, as neighbours are alike."""
    order = np.arange(cases)[::-1] if in_time else np.random.default_rng(seed).permutation(cases)
    test, training = np.split(order, [round(cases * TEST_SHARE)])
    parts = np.array_split(training, folds) if folds else []
    return [(np.sort(training), test), *((np.setdiff1d(training, part), part) for part in parts)]


def try_kind(kind: type[ThermalModel], samples: Samples, training: Rows, test: Rows, seed: int) -> Trial:
    started_s = time.process_time()
    model = kind.fit(take(samples, training), seed)
    fit_s = time.process_time() - started_s
    unseen = take(samples, test)
    prediction, read = model.predict(unseen.conditions), np.isfinite(unseen.inlet_c)
    within = np.abs(prediction.inlet_c - unseen.inlet_c)[read] <= prediction.bound_k[read]
    return Trial(prediction.inlet_c[read], unseen.inlet_c[read], 100 * float(within.mean()), fit_s)


def plot(trials: Sequence[tuple[str, Trial]], path: Path) -> None:
    from matplotlib.figure import Figure

    across = min(len(trials), 4)
    down = -(-len(trials) // across)
    figure = Figure(figsize=(3.2 * across, 3.3 * down), layout="constrained")
    first = None
    for place, (name, trial) in enumerate(trials, 1):
        axes = figure.add_subplot(down, across, place, sharex=first, sharey=first)
        first = first or axes
        shown = np.random.default_rng(0).permutation(len(trial.true_c))[:MOST_PLOTTED]
        axes.plot(trial.true_c[shown], trial.predicted_c[shown], ".", markersize=2, alpha=0.3, rasterized=True)
        axes.axline((trial.true_c[0],) * 2, slope=1, color="black", linewidth=0.8)
        axes.set_title(f"{name}: RMSE {trial.errors.rmse_k:.2f} K", parse_math=False)
    figure.supxlabel("true inlet, °C (cases not fitted on)")
    figure.supylabel("predicted inlet, °C")
    figure.savefig(path)
