"""The DQN paper's support vector regression."""

import numpy as np

from coolward.plugins import Array, CoolwardError
from coolward.sim.models.packing import Arrays
from coolward.sim.models.regressor import Regressor

COST, TUBE = 10.0, 0.1
SHARPNESS = 0.05  # of the Gaussian kernel, per mean squared distance
MOST_CASES = 5000  # time and memory grow with the square


class SvrModel(Regressor):
    """The DQN paper's support vector regression, one for each inlet, on the raw inputs."""

    @classmethod
    def learn(cls, inputs: Array, outputs: Array, seed: int) -> Arrays:
        from sklearn.svm import SVR

        if len(inputs) > MOST_CASES:
            raise CoolwardError(f"svr takes at most {MOST_CASES:,} cases. Give it fewer, or choose another kind.")
        kernel = _kernel(inputs, inputs)
        weights, intercepts = np.zeros_like(outputs), np.zeros(outputs.shape[1])
        for place, output in enumerate(outputs.T):
            machine = SVR(kernel="precomputed", C=COST, epsilon=TUBE).fit(kernel, output)
            weights[machine.support_, place], intercepts[place] = machine.dual_coef_[0], machine.intercept_[0]
        return {"cases": inputs, "weights": weights, "intercepts": intercepts}

    def apply(self, inputs: Array) -> Array:
        return np.asarray(_kernel(inputs, self.learnt["cases"]) @ self.learnt["weights"] + self.learnt["intercepts"])


def _kernel(these: Array, those: Array) -> Array:
    squares = (these**2).sum(axis=1)[:, None] + (those**2).sum(axis=1) - 2 * these @ those.T
    return np.asarray(np.exp(-SHARPNESS / these.shape[1] * squares))
