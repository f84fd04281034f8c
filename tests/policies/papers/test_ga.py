from itertools import islice

import numpy as np
import pytest

from coolward.policies.papers.ga_paper import adapted, climb, evolve, roulette
from coolward.policies.papers.objectives import hierarchical_score
from coolward.policies.papers.planner import Space

SPACE = Space(np.zeros(4), np.full(4, -5.0), np.full(4, 5.0), np.full(4, 0.1))
KINDS = np.full((1, 4), 0.5)


def test_the_wheel_favours_the_fit_in_proportion():
    scores = np.tile([-9.0, -9, -9, -8, -6, -5, -4, -2], 2000)
    shares = np.bincount(roulette(scores, np.random.default_rng(0)) % 8) / len(scores)
    assert shares == pytest.approx([0] * 6 + [0.25, 0.75], abs=0.02)


def test_the_fitter_are_changed_less():
    scores = np.array([0.0, 5, 10])
    assert adapted(0.2, scores, scores) == pytest.approx([0.3, 0.2, 0.1])
    assert adapted(0.2, np.ones(3), np.ones(3)) == pytest.approx([0.2] * 3)


def test_a_score_falls_ever_faster_with_distance():
    scores = hierarchical_score(np.arange(7.0)[:, None])
    assert scores[0] == 100
    assert (np.diff(scores) < 0).all()
    assert (np.diff(scores, 2) <= 0).all()


def test_one_bad_point_counts_for_more_than_the_same_squared_error_spread_over_all():
    even, lopsided = hierarchical_score(np.array([[1.0] * 25, [5.0] + [0.0] * 24]))
    assert lopsided < even - 50


def test_ga_follows_a_ridge_on_which_greedy_sticks():
    def fitness(candidates):
        return -np.abs(candidates.mean(axis=1) - 2) - 2 * np.ptp(candidates, axis=1)

    search = evolve(fitness, SPACE, KINDS, 48, np.random.default_rng(0))
    bests, scores = zip(*islice(search, 40), strict=True)
    assert (np.diff(scores) >= 0).all()
    assert scores[-1] > -0.5
    assert np.round(bests, 1) == pytest.approx(np.array(bests))
    assert climb(fitness, SPACE, KINDS[0]).tolist() == [0, 0, 0, 0]


def test_greedy_moves_one_setpoint_at_a_time_and_the_best_first():
    visited = []

    def fitness(candidates):
        visited.append(candidates[0])
        return -np.sum((candidates - [0.3, 1, 0, -9]) ** 2, axis=1)

    assert climb(fitness, SPACE, KINDS[0]) == pytest.approx([0.3, 1, 0, -5])
    assert visited[1].tolist() == [0, 0, 0, -0.5]
    assert np.count_nonzero(np.diff(visited, axis=0), axis=1).max() == 1
