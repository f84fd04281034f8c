"""Trains the GA paper's network: batch norm, five PReLU layers of 50, L2, and a tanh output."""

import io
import warnings
from itertools import pairwise

import torch
from torch import nn

from coolward.plugins import Array

LAYERS = (50,) * 5
# The paper gives none of these.
STEPS, BATCH = 1500, 128
RATE = 0.01
L2 = 3e-5


def train(inputs: Array, outputs: Array, seed: int) -> nn.Sequential:
    torch.manual_seed(seed)
    layers: list[nn.Module] = [nn.BatchNorm1d(inputs.shape[1])]
    for before, after in pairwise((inputs.shape[1], *LAYERS)):
        layers += [nn.Linear(before, after), nn.PReLU(after)]
    network = nn.Sequential(*layers, nn.Linear(LAYERS[-1], outputs.shape[1]), nn.Tanh())

    matrices, others = ([each for each in network.parameters() if each.ndim == rank] for rank in (2, 1))
    optimiser = torch.optim.Adam(others, fused=True)
    optimiser.add_param_group({"params": matrices, "weight_decay": L2})
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=STEPS)
    given, wanted = torch.tensor(inputs, dtype=torch.float32), torch.tensor(outputs, dtype=torch.float32)
    for cases in torch.randint(len(given), (STEPS, BATCH)):
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.mse_loss(network(given[cases]), wanted[cases]))
        optimiser.step()
        schedule.step()
    return network.eval()


def as_onnx(network: nn.Sequential, input_name: str) -> bytes:
    file, example = io.BytesIO(), torch.zeros(2, len(network.state_dict()["0.weight"]))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network,
            (example,),
            file,  # type: ignore[arg-type]
            input_names=[input_name],
            dynamic_axes={input_name: {0: "cases"}},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()
