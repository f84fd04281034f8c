"""A network that says whose air each inlet breathes, and how much the racks have warmed it on the way.

A trunk reads the flows. For each inlet, the head gives a pull towards each of its nearest units, and a rise, which the
loads and fans around it then scale. The pulls weigh the supplies as a convex mixture.

Cases run along the last axis. Weights may have a leading axis, of an ensemble's members.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Single = NDArray[np.floating]  # float32, which halves the time


class Weights(NamedTuple):
    entry: Single  # width × features
    hidden: Single  # layers × width × width
    head: Single  # ((1 + near units) × inlets) × width
    trunk_bias: Single  # (1 + layers) × width × 1
    head_bias: Single
    local: Single  # inlets × 1 × near fans and racks


class Batch(NamedTuple):
    features: Single  # features × cases
    log_share: Single  # near units × inlets × cases: of the flow
    offset_k: Single  # near units × inlets × cases: supply less the flow-weighted supply
    local: Single  # inlets × near fans and racks × cases


class Pass(NamedTuple):
    """`above_k` is the answer: each inlet less the flow-weighted supply. The gradient needs the rest."""

    above_k: Single
    rise_k: Single
    gain: Single
    mixture: Single
    mixed_k: Single
    layers: list[tuple[Single, Single]]  # each one's output, and its gate


def forward(weights: Weights, batch: Batch, kept: Single | None = None) -> Pass:
    """`kept` is dropout's mask over the trunk's output."""
    layers: list[tuple[Single, Single]] = []
    signal = batch.features
    for depth in range(weights.trunk_bias.shape[-3]):
        matrix = weights.hidden[..., depth - 1, :, :] if depth else weights.entry
        total = matrix @ signal + weights.trunk_bias[..., depth, :, :]
        gate: Single = 0.5 + 0.5 * np.tanh(0.5 * total)
        signal = total * gate
        layers.append((signal, gate))
    scores = weights.head @ (signal if kept is None else signal * kept)
    scores += weights.head_bias
    scores = scores.reshape(*scores.shape[:-2], -1, *batch.offset_k.shape[1:])

    mixture = scores[..., 1:, :, :] + batch.log_share
    np.exp(mixture.clip(-30, 30, out=mixture), out=mixture)
    mixture /= 1 + mixture.sum(axis=-3, keepdims=True)  # the 1 is the room's air as a whole, at no offset
    mixed_k = np.einsum("...uic,uic->...ic", mixture, batch.offset_k)
    gain = np.exp((weights.local @ batch.local)[..., 0, :])
    rise_k = scores[..., 0, :, :] * gain
    return Pass(mixed_k + rise_k, rise_k, gain, mixture, mixed_k, layers)


def gradient(weights: Weights, batch: Batch, kept: Single, done: Pass, slope: Single) -> Weights:
    """Of a loss whose slope against `done.above_k` is given."""
    by_scores = np.empty((1 + len(done.mixture), *slope.shape), slope.dtype)
    by_scores[0] = slope * done.gain
    np.subtract(batch.offset_k, done.mixed_k, out=by_scores[1:])
    by_scores[1:] *= done.mixture
    by_scores[1:] *= slope
    by_scores = by_scores.reshape(len(weights.head), -1)

    hidden, trunk_bias = np.empty_like(weights.hidden), np.empty_like(weights.trunk_bias)
    by_signal = weights.head.T @ by_scores * kept
    for depth, (signal, gate) in reversed(list(enumerate(done.layers))):
        by_total = by_signal * (gate + signal * (1 - gate))
        trunk_bias[depth] = by_total.sum(axis=1, keepdims=True)
        if depth:
            hidden[depth - 1] = by_total @ done.layers[depth - 1][0].T
            by_signal = weights.hidden[depth - 1].T @ by_total
    return Weights(
        entry=by_total @ batch.features.T,
        hidden=hidden,
        head=by_scores @ (done.layers[-1][0] * kept).T,
        trunk_bias=trunk_bias,
        head_bias=by_scores.sum(axis=1, keepdims=True),
        local=(batch.local @ (slope * done.rise_k)[:, :, None]).transpose(0, 2, 1),
    )
