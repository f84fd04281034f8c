"""What training leaves behind: the agent's file, and its learning curve."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from coolward.plugins.files import replacing
from coolward.policies.papers.agent_file import CARD_KEY, FORMAT, FORMAT_KEY, INPUT, Card
from coolward.policies.papers.training.trainer import Episode

_OPERATORS = {nn.Linear: "Gemm", nn.ReLU: "Relu", nn.Tanh: "Tanh"}
_OPSET, _IR_VERSION = 17, 8  # old enough for any onnxruntime that we accept
_SMOOTHING = 12  # episodes


def save_agent(actor: nn.Sequential, card: Card, path: Path) -> None:
    nodes, weights, last = [], [], INPUT
    for index, layer in enumerate(actor):
        own = [numpy_helper.from_array(p.detach().numpy(), f"{name}{index}") for name, p in layer.named_parameters()]
        inputs, last = [last, *(weight.name for weight in own)], f"layer{index}"
        nodes.append(helper.make_node(_OPERATORS[type(layer)], inputs, [last], transB=1 if own else None))
        weights += own
    graph = helper.make_graph(
        nodes,
        card.policy,
        [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["agents", len(card.scaling.centre)])],
        [helper.make_tensor_value_info(last, TensorProto.FLOAT, ["agents", "outputs"])],
        weights,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
    helper.set_model_props(model, {FORMAT_KEY: FORMAT, CARD_KEY: card.model_dump_json()})
    with replacing(path) as file:
        file.write(model.SerializeToString())


def plot_curve(episodes: Sequence[Episode], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5), layout="constrained")
    figure.suptitle(title, parse_math=False)
    numbers, window = np.arange(len(episodes)) + 1, min(_SMOOTHING, len(episodes))
    labels = ("reward (equation 17)", "cooling energy, kWh (simulated)")
    for axes, values, label in zip(figure.subplots(2, sharex=True), np.array(episodes).T, labels, strict=True):
        axes.plot(numbers, values, ".", alpha=0.4)
        axes.plot(numbers[window - 1 :], np.convolve(values, np.ones(window) / window, "valid"))
        axes.set_ylabel(label)
    figure.supxlabel("episode, with exploration")
    figure.savefig(path)
