"""The GA paper's network. PyTorch trains it; ONNX Runtime alone runs it."""

from functools import cached_property
from typing import Any

import numpy as np

from coolward.plugins import Array
from coolward.plugins.extras import require
from coolward.plugins.onnx_session import open_session
from coolward.sim.models.packing import Arrays
from coolward.sim.models.regressor import Regressor

INPUT = "inputs"


class PreluModel(Regressor):
    """The GA paper's network, for temperature and humidity. Fitting it needs the train extra."""

    learns_humidity = True

    @staticmethod
    def spread(values: Array) -> Array:
        """Equation 1, which keeps every output within the reach of tanh."""
        return np.asarray(np.ptp(values, axis=0))

    @classmethod
    def learn(cls, inputs: Array, outputs: Array, seed: int) -> Arrays:
        require("train", "onnx", "torch", needed_by="Fitting prelu")
        from coolward.sim.models.prelu_fit import as_onnx, train

        return {"onnx": np.frombuffer(as_onnx(train(inputs, outputs, seed), INPUT), np.uint8)}

    @cached_property
    def _session(self) -> Any:
        return open_session(self.learnt["onnx"].tobytes())

    def apply(self, inputs: Array) -> Array:
        return np.asarray(self._session.run(None, {INPUT: inputs.astype(np.float32)})[0], float)
