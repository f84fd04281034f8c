"""Rebuilds the room and its policies' model, each from half the CFD cases: `python -m coolward.sim.paper.build`."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import xgboost
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from coolward.plugins import Array
from coolward.plugins.model_file import save_model
from coolward.sim.models.physical import PhysicalModel
from coolward.sim.paper.cases import Cases
from coolward.sim.paper.room import MODEL_PATH, SURROGATE_PATH
from coolward.sim.paper.surrogate import INLETS, POINTS, RACKS, UNITS, Surrogate, inputs, respond

PLANT_ROWS, POLICY_ROWS = slice(0, None, 2), slice(1, None, 2)

TREES = 24
BOOSTING = {"multi_strategy": "multi_output_tree", "max_depth": 4, "eta": 0.15, "max_bin": 24, "colsample_bynode": 0.5}
RIDGE = 1.0  # on the leaves' values
ROBUST_K = 0.5  # larger errors, mostly of cases that did not settle, count less than their square
HOTTEST_WEIGHT = 6  # a case's hottest inlet counts as this many others
TIE_K = 0.3  # inlets this close share the hottest's place
ITERATIONS = 100

Turns = tuple[tuple[int, float, bool], ...]  # feature, threshold, above


def fit_surrogate(cases: Cases) -> Surrogate:
    """XGBoost chooses the splits. Softening them blurs its leaves, so their values are then fitted again."""
    case = inputs(cases.fan_pct, cases.rack_kw)
    points_c = np.hstack([cases.inlet_c, cases.return_c])
    rise_k = points_c - (case.share * cases.supply_c).sum(axis=1, keepdims=True)
    booster = xgboost.train(BOOSTING, xgboost.DMatrix(case.features, rise_k / case.room_rise_k), TREES)
    bare = _without_values(booster)
    membership = np.array([bare.membership(features) for features in case.features])

    # Leaves overlap, so the search runs along their principal axes, where it converges many times sooner.
    strength, axes = np.linalg.eigh(membership.T @ membership)
    axes = (axes / np.sqrt(strength + 10 * RIDGE))[:, strength > 0.01 * RIDGE]
    basis, penalty = membership @ axes, RIDGE * (axes**2).sum(axis=0)[:, None]
    load_scale = 1 / np.linalg.norm(case.unevenness[:, 0])

    def unpack(flat: Array) -> tuple[Array, Array]:
        load_effect, values = np.split(flat, [RACKS * POINTS])
        return values.reshape(len(penalty), -1), load_scale * load_effect.reshape(RACKS, POINTS)

    def loss(flat: Array) -> tuple[float, Array]:
        values, load_effect = unpack(flat)
        mixture, rise_k = respond(case, (basis @ values).reshape(-1, UNITS + 1, POINTS), load_effect)
        mixed_c = np.einsum("cup,cu->cp", mixture, cases.supply_c)
        cost, slope = _misfit(mixed_c + rise_k, points_c)
        by_pull = slope[:, None] * mixture * (cases.supply_c[:, :, None] - mixed_c[:, None])
        by_rise = slope * case.room_rise_k * -np.expm1(-rise_k / case.room_rise_k)
        by_values = basis.T @ np.hstack([by_pull.reshape(len(basis), -1), by_rise]) + penalty * values
        by_load = load_scale * case.unevenness.T @ by_rise
        return cost + (penalty * values**2).sum() / 2, np.concatenate([by_load.ravel(), by_values.ravel()])

    start = np.zeros((RACKS + len(penalty) * (UNITS + 1)) * POINTS)
    values, load_effect = unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x)
    return replace(bare, leaves=(axes @ values).astype(np.float32), load_effect=load_effect)


def _misfit(predicted_c: Array, true_c: Array) -> tuple[float, Array]:
    """With its slope. Where the hot spot wanders, a fit to each inlet alone would average it away."""
    error_k = predicted_c - true_c
    cost = np.hypot(error_k, ROBUST_K)
    slope = error_k / cost
    nearness = softmax(predicted_c[:, :INLETS] / TIE_K, axis=1)
    hottest_error_k = TIE_K * (logsumexp(predicted_c[:, :INLETS] / TIE_K, 1) - logsumexp(true_c[:, :INLETS] / TIE_K, 1))
    slope[:, :INLETS] += HOTTEST_WEIGHT * hottest_error_k[:, None] * nearness
    return cost.sum() + HOTTEST_WEIGHT * (hottest_error_k**2).sum() / 2, slope


def _without_values(booster: xgboost.Booster) -> Surrogate:
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    leaves = sorted({turns for tree in trees for turns in _leaves(tree, 0, ())})
    splits = sorted({turn[:2] for turns in leaves for turn in turns})
    paths = np.full((max(map(len, leaves)), len(leaves)), 2 * len(splits))
    for leaf, turns in enumerate(leaves):
        paths[: len(turns), leaf] = [splits.index((feature, at)) + above * len(splits) for feature, at, above in turns]
    features, thresholds = map(np.array, zip(*splits, strict=True))
    return Surrogate(features, thresholds, paths, np.empty(0, np.float32), np.empty(0))


def _leaves(tree: dict[str, Any], node: int, turns: Turns) -> Iterator[Turns]:
    if tree["left_children"][node] < 0:
        yield turns
        return
    for above, children in (False, "left_children"), (True, "right_children"):
        turn = tree["split_indices"][node], tree["split_conditions"][node], above
        yield from _leaves(tree, tree[children][node], (*turns, turn))


if __name__ == "__main__":
    everything = Cases.read()
    fit_surrogate(everything.take(PLANT_ROWS).mirrored()).save(SURROGATE_PATH)
    model = PhysicalModel.fit(everything.take(POLICY_ROWS).mirrored().samples, seed=0, most_members=2)
    save_model(model, "physical", MODEL_PATH)
