"""The DQN paper's Lasso."""

import numpy as np

from coolward.plugins import Array
from coolward.sim.models.packing import Arrays
from coolward.sim.models.regressor import Regressor

PENALTY = 0.005


class LassoModel(Regressor):
    """The DQN paper's Lasso: linear in the raw inputs."""

    @classmethod
    def learn(cls, inputs: Array, outputs: Array, seed: int) -> Arrays:
        from sklearn.linear_model import Lasso

        lasso = Lasso(PENALTY, fit_intercept=False, precompute=True, max_iter=10_000).fit(inputs, outputs)
        return {"slopes": lasso.coef_.T}

    def apply(self, inputs: Array) -> Array:
        return np.asarray(inputs @ self.learnt["slopes"])
