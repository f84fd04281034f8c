"""Where the air goes in the paper's room: XGBoost's trees, with every split softened into a smooth ramp.

For given fans and loads, each inlet and return is a convex mixture of the supplies plus a rise. Neither depends on the
supplies, so warmer supply can never cool a rack. Trees level off outside their data, which keeps the room sane there.
"""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from coolward.plugins import Array
from coolward.plugins.physics import AIR_KJ_PER_M3K, PAPER_FLOW_M3S

UNITS, RACKS, INLETS = 4, 20, 60
POINTS = INLETS + UNITS  # the inlets, then the returns
KW_PER_K_PCT = AIR_KJ_PER_M3K * PAPER_FLOW_M3S / 100  # the heat that a percent of one fan carries

# Which units blow harder than which: one against the rest, one against one, and two against two.
_EYE = np.eye(UNITS)
_CONTRASTS = np.array(
    [
        *(_EYE - (1 - _EYE) / 3),
        *(one - other for one, other in combinations(_EYE, 2)),
        *(_EYE[0] + other - 0.5 for other in _EYE[1:]),
    ]
).T
# Below about 45 % fan most cases do not settle, and they hold a narrow dip that may be the mesh's doing. So past this
# rise the air keeps its pattern, and only the heat in it grows.
UNSETTLED_RISE_K = 8.0
# Nor may a policy count on the luckier of two flow states: there, the hottest inlet rises by at least this share of
# the room's rise. With even fans at 30, 40 and 50 % the CFD gives 0.9, 1.1 and 1.1.
UNSETTLED_HOTTEST = 0.9
# A ramp's width, in each feature's logarithm.
_RAMPS = np.array([0.15] * _CONTRASTS.shape[1] + [0.2])


class Inputs(NamedTuple):
    share: Array  # each unit's, of the flow
    room_rise_k: Array  # load over flow: how much warmer the air comes back
    features: Array
    unevenness: Array  # each rack's load against the mean, less 1


def inputs(fan_pct: Array, rack_kw: Array) -> Inputs:
    """Of one case, or of a row for each."""
    flow_pct = fan_pct.sum(axis=-1, keepdims=True)
    load_kw = rack_kw.sum(axis=-1, keepdims=True) + 1e-9
    room_rise_k = load_kw / (KW_PER_K_PCT * flow_pct)
    settled_k = (room_rise_k**-8 + UNSETTLED_RISE_K**-8) ** (-1 / 8)  # a soft minimum
    features = np.concatenate([np.log(fan_pct) @ _CONTRASTS, np.log(settled_k)], axis=-1)
    return Inputs(fan_pct / flow_pct, room_rise_k, features, rack_kw * (RACKS / load_kw) - 1)


@dataclass(frozen=True)
class Surrogate:
    split_feature: np.typing.NDArray[np.intp]
    split_at: Array
    paths: np.typing.NDArray[np.intp]  # depth × leaves: places in [below each split, above each split, always]
    leaves: np.typing.NDArray[np.float32]  # leaves × (each unit's pull, then the rise) × points
    load_effect: Array  # racks × points

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            return cls(**dict(file) | {"leaves": file["leaves"].astype(np.float32)})

    def save(self, path: Path) -> None:
        np.savez_compressed(path, allow_pickle=False, **vars(self) | {"leaves": self.leaves.astype(np.float16)})

    def membership(self, features: Array) -> Array:
        """How far a case belongs to each leaf."""
        side = np.tanh((features[self.split_feature] - self.split_at) / (2 * _RAMPS[self.split_feature])) / 2
        gates = np.concatenate([0.5 - side, 0.5 + side, [1]])
        return np.asarray(gates[self.paths].prod(axis=0))

    def air(self, fan_pct: Array, rack_kw: Array) -> tuple[Array, Array]:
        """Points × units and points: temperatures are `mixture @ supply_c + rise_k`. All the racks' heat returns."""
        case = inputs(fan_pct, rack_kw)
        scores = self.membership(case.features).astype(np.float32) @ self.leaves
        mixture, rise_k = respond(case, scores.reshape(UNITS + 1, POINTS), self.load_effect)
        mixture = mixture.T
        mixture[INLETS:] = _balanced(mixture[INLETS:], case.share)
        least_k = UNSETTLED_HOTTEST * case.room_rise_k[0] * min(1, case.room_rise_k[0] / UNSETTLED_RISE_K)
        rise_k[:INLETS] *= max(1, least_k / rise_k[:INLETS].max())
        rise_k[INLETS:] *= case.room_rise_k / (case.share @ rise_k[INLETS:])
        return mixture, rise_k


def respond(case: Inputs, scores: np.typing.NDArray[np.floating], load_effect: Array) -> tuple[Array, Array]:
    pull = case.share[..., None] * np.exp(scores[..., :UNITS, :])
    rise_k = case.room_rise_k * np.logaddexp(0, scores[..., UNITS, :] + case.unevenness @ load_effect)
    return pull / pull.sum(axis=-2, keepdims=True), rise_k


def _balanced(return_mixture: Array, share: Array) -> Array:
    """Each unit's air must come back exactly once: trim what comes back too often, and deal out what is left."""
    trimmed = return_mixture * np.minimum(1, share / (share @ return_mixture))
    left = np.maximum(share - share @ trimmed, 1e-15)
    return np.asarray(trimmed + np.outer(1 - trimmed.sum(axis=1), left / left.sum()))
