"""`greedy`: the GA paper's baseline."""

import numpy as np

from coolward.plugins import Array
from coolward.policies.objectives import Fitness, ObjectiveOptions, Optimiser
from coolward.policies.planner import Space

_MOST_READINGS = 10_000_000  # predicted for each size of step: it bounds a decision's time, and the next one goes on


def climb(fitness: Fitness, space: Space, steps: Array, most_candidates: int = 20_000) -> Array:
    """Tries every setpoint up and down, takes the best move, and repeats: by whole steps, then by single counts."""
    best = space.fit(space.start)
    for step in (np.maximum(steps, space.resolution), space.resolution):
        moves = np.vstack([np.zeros(len(best)), -np.diag(step), np.diag(step)])
        for _ in range(1 + most_candidates // len(moves)):
            candidates = space.fit(best + moves)
            scores = fitness(candidates)
            if scores.max() <= scores[0] + 1e-9:
                break
            best = candidates[scores.argmax()]
    return best


class Greedy(Optimiser):
    """Moves one setpoint at a time on the thermal model, the best step first."""

    Options = ObjectiveOptions

    def maximise(self, fitness: Fitness, space: Space, kinds: Array) -> Array:
        return climb(fitness, space, kinds.sum(axis=0), _MOST_READINGS // int(self.site.has_inlet.sum()))
