"""The DQN paper's artificial neural network."""

import warnings

import numpy as np

from coolward.plugins import Array
from coolward.sim.models.packing import Arrays
from coolward.sim.models.regressor import Regressor

LAYERS = (64, 64)
PENALTY = 6.0
EPOCHS = 300


class AnnModel(Regressor):
    """The DQN paper's neural network, on the raw inputs."""

    @classmethod
    def learn(cls, inputs: Array, outputs: Array, seed: int) -> Arrays:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        network = MLPRegressor(
            hidden_layer_sizes=LAYERS, alpha=PENALTY, learning_rate_init=0.005, max_iter=EPOCHS, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(inputs, outputs.squeeze())
        layers = zip(network.coefs_, network.intercepts_, strict=True)
        return {f"layer{depth}": np.vstack(layer) for depth, layer in enumerate(layers)}

    def apply(self, inputs: Array) -> Array:
        signal = inputs
        for depth in range(len(LAYERS) + 1):
            layer = self.learnt[f"layer{depth}"]
            signal = (np.maximum(signal, 0) if depth else signal) @ layer[:-1] + layer[-1]
        return signal
