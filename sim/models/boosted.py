"""The DQN paper's XGBoost."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np
import xgboost

from coolward.plugins import Array
from coolward.sim.models.packing import Arrays
from coolward.sim.models.regressor import Regressor


class BoostedModel(Regressor):
    """The DQN paper's XGBoost, with trees for each inlet, on the raw inputs."""

    rounds: ClassVar[int] = 100
    settings: ClassVar[Mapping[str, float]] = {"max_depth": 5, "eta": 0.08, "subsample": 0.7, "min_child_weight": 8}

    @classmethod
    def learn(cls, inputs: Array, outputs: Array, seed: int) -> Arrays:
        settings = {**cls.settings, "max_bin": 32, "base_score": 0, "nthread": 1, "seed": seed}
        booster = xgboost.train(settings, xgboost.DMatrix(inputs, outputs), cls.rounds)
        return {"booster": np.frombuffer(booster.save_raw("ubj"), np.uint8)}

    @cached_property
    def _booster(self) -> xgboost.Booster:
        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.learnt["booster"].tobytes()))

    def apply(self, inputs: Array) -> Array:
        return np.asarray(self._booster.inplace_predict(inputs), float)
