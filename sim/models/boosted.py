"""The DQN paper's XGBoost."""

from functools import cached_property

import numpy as np
import xgboost

from coolward.plugins import Array
from coolward.sim.models.packing import Arrays
from coolward.sim.models.regressor import Regressor

ROUNDS = 100
SETTINGS = {"max_depth": 4, "eta": 0.12, "subsample": 0.7, "max_bin": 32, "base_score": 0, "nthread": 1}


class BoostedModel(Regressor):
    """The DQN paper's XGBoost, with trees for each inlet, on the raw inputs."""

    @staticmethod
    def learn(inputs: Array, outputs: Array, seed: int) -> Arrays:
        booster = xgboost.train(SETTINGS | {"seed": seed}, xgboost.DMatrix(inputs, outputs), ROUNDS)
        return {"booster": np.frombuffer(booster.save_raw("ubj"), np.uint8)}

    @cached_property
    def _booster(self) -> xgboost.Booster:
        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.learnt["booster"].tobytes()))

    def apply(self, inputs: Array) -> Array:
        return np.asarray(self._booster.inplace_predict(inputs), float)
