"""Trains one mixing network: Muon (Jordan et al., 2024) for the large matrices, and Adam for the rest."""

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array
from coolward.sim.models.flows import Encoded, Encoder
from coolward.sim.models.mixing import Single, Weights, forward, gradient

WIDTH, DEPTH = 64, 10
DROPOUT = 0.1
# Larger errors count less than their square: a reading's, and a whole case's, as when a flow has two states.
ROBUST_K, ROBUST_CASE_K = 0.8, 0.5
MUON_RATE, ADAM_RATE = 0.02, 0.015
DECAY = {"entry": 0.06, "hidden": 0.2, "head": 0.2}
WARM_UP_STEPS = 20


def initial(encoder: Encoder, encoded: Encoded, above_k: Single, reach: Array, rng: np.random.Generator) -> Weights:
    """It starts as the linear model: each inlet's mean rise, and each unit's mean reach."""
    pulls = np.log(np.take_along_axis(reach, encoder.near_units, axis=0) * len(reach))
    head_bias = np.vstack([np.nanmean(above_k / encoded.scale, axis=1), pulls]).reshape(-1, 1)
    features = len(encoder.batch(encoded.take(slice(1))).features)
    weights = (
        rng.normal(0, 1.1 / np.sqrt(len(reach) + 1), (WIDTH, features)),
        rng.normal(0, 1.4 / np.sqrt(WIDTH), (DEPTH - 1, WIDTH, WIDTH)),
        np.zeros((len(head_bias), WIDTH)),
        rng.normal(0, 0.3, (DEPTH, WIDTH, 1)),
        head_bias,
        np.zeros(encoder.near_features.shape)[:, None],
    )
    return Weights._make(values.astype(np.float32) for values in weights)


def train(
    weights: Weights,
    encoder: Encoder,
    encoded: Encoded,
    above_k: Single,
    plan: NDArray[np.intp],
    rng: np.random.Generator,
) -> None:
    """`plan` has the cases of each step's batch. A reading that is NaN teaches nothing."""
    momenta, squares = ([np.zeros_like(values) for values in weights] for _ in range(2))
    for step, cases in enumerate(plan, 1):
        chosen = encoded.take(cases)
        batch = encoder.batch(chosen)
        kept = (rng.random((WIDTH, len(cases)), np.float32) > DROPOUT) * np.float32(1 / (1 - DROPOUT))
        done = forward(weights, batch, kept)
        error_k = done.above_k * chosen.scale - above_k[:, cases]
        error_k[np.isnan(error_k)] = 0
        error_k2 = error_k**2
        trust = chosen.scale / np.sqrt(error_k2.mean(axis=0) + ROBUST_CASE_K**2)
        slopes = gradient(weights, batch, kept, done, trust * error_k / np.sqrt(error_k2 + ROBUST_K**2))

        pace = min(1, step / WARM_UP_STEPS, 1.5 * (1 - (step - 1) / len(plan)))
        for name, values, slope, momentum, square in zip(
            Weights._fields, weights, slopes, momenta, squares, strict=True
        ):
            values *= 1 - pace * MUON_RATE * DECAY.get(name, 0)
            momentum += 0.1 * (slope - momentum)
            if name in ("hidden", "head"):
                rate = pace * MUON_RATE * max(1, values.shape[-2] / WIDTH) ** 0.5
                values -= _orthogonalised(slope + 9 * momentum, rate)
            else:
                square += 0.01 * (slope**2 - square)
                values -= pace * ADAM_RATE * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step) * momentum / (square**0.5 + 1e-8)


def _orthogonalised(matrices: Single, size: float) -> Single:
    """With every singular value near `size`. Newton-Schulz steps on the Gram matrix cost the same for any height."""
    gram = matrices.mT @ matrices
    norm = np.trace(gram, axis1=-2, axis2=-1)[..., None, None] + 1e-20
    gram /= norm
    identity = np.eye(WIDTH, dtype=np.float32)
    turn = identity * (size / np.sqrt(norm))
    for left in range(2, -1, -1):
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * (gram @ gram)
        turn = turn @ factor
        if left:
            gram = factor @ gram @ factor
    return matrices @ turn  # type: ignore[no-any-return]
