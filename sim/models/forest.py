"""The DQN paper's random forest."""

from collections.abc import Mapping
from typing import ClassVar

from coolward.sim.models.boosted import BoostedModel


class ForestModel(BoostedModel):
    """The DQN paper's random forest, one for each inlet, on the raw inputs."""

    # No boosting: one round of independent trees, each on a sample of the cases, and their mean.
    rounds = 1
    settings: ClassVar[Mapping[str, float]] = {
        "num_parallel_tree": 30,
        "eta": 1,
        "lambda": 0,
        "subsample": 0.63,
        "colsample_bynode": 0.7,
        "max_depth": 8,
        "min_child_weight": 3,
    }
