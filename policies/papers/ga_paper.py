"""The GA paper's two searches: `ga`, an adaptive genetic algorithm, and its baseline `greedy`."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from coolward.plugins import Array, PolicyContext
from coolward.policies.papers.objectives import Fitness, ObjectiveOptions, Optimiser
from coolward.policies.papers.planner import Space

CROSSOVER, MUTATION = 0.8, 0.3  # the standard chances: for a pair, and for a gene or all the genes of a kind
_BLEND = 0.5  # a child may lie this far beyond either parent
_PATIENCE, _WORTHWHILE = 5, 0.02  # a search ends once so many generations have gained less fitness than this
_MOST_READINGS = 10_000_000  # that `greedy` predicts for each size of step; the next decision goes on from there


def first_generation(space: Space, kinds: Array, size: int, random: np.random.Generator) -> Array:
    """The live setpoints, and others around them. Most good moves take all units the same way, so these do."""
    together = random.normal(0, 1, (size, len(kinds))) @ kinds
    apart = random.normal(0, 0.5, (size, len(space.start))) * kinds.sum(axis=0) * (random.random((size, 1)) < 0.5)
    together[0] = apart[0] = 0
    return space.fit(space.start + together + apart)


def roulette(scores: Array, random: np.random.Generator) -> NDArray[np.intp]:
    """Equation 8. Fitness has no natural zero here, so it counts from the upper quartile."""
    wheel = np.cumsum(np.maximum(scores - np.sort(scores)[-len(scores) // 4 - 1], 0) + 1e-12)
    return np.searchsorted(wheel, random.uniform(0, wheel[-1], len(scores)))


def adapted(chance: float, score: Array, scores: Array) -> Array:
    """Equations 9 and 10: the fitter an individual, the likelier it is to be left as it is."""
    return chance * (1 - (score - float(scores.mean())) / float(np.ptp(scores) or 1))


def evolve(
    fitness: Fitness, space: Space, kinds: Array, size: int, random: np.random.Generator
) -> Iterator[tuple[Array, float]]:
    """Yields each generation's best and its fitness. The best always survives. A generation is scored in one call."""
    population = first_generation(space, kinds, size, random)
    while True:
        scores = fitness(population)
        best = population[scores.argmax()]
        yield best, scores.max()

        mothers, fathers = roulette(scores, random), roulette(scores, random)
        fitter = np.maximum(scores[mothers], scores[fathers])
        crossed = random.random(len(scores)) < adapted(CROSSOVER, fitter, scores)
        blend = random.uniform(-_BLEND, 1 + _BLEND, population.shape) * crossed[:, None]
        children = population[mothers] + blend * (population[fathers] - population[mothers])

        chance = adapted(MUTATION, scores[mothers], scores)[:, None]
        reach = np.maximum(population.std(axis=0), space.resolution)
        apart = (random.random(children.shape) < chance) * random.normal(0, reach, children.shape)
        together = ((random.random((size, len(kinds))) < chance) * random.normal(0, 0.5, (size, len(kinds)))) @ kinds
        population = space.fit(children + apart + together)
        population[0] = best


class GeneticOptions(ObjectiveOptions):
    population: int = Field(48, ge=4, le=1000, description="the individuals in a generation")
    generations: int = Field(
        30, ge=1, le=1000, description="the most for a decision, which starts from the live setpoints"
    )


class Genetic(Optimiser):
    """A genetic algorithm searches the thermal model for temperature and humidity setpoints."""

    Options = GeneticOptions

    def __init__(self, context: PolicyContext[GeneticOptions]) -> None:
        super().__init__(context)
        self._random = np.random.default_rng(0)

    def maximise(self, fitness: Fitness, space: Space, kinds: Array) -> Array:
        search = evolve(fitness, space, kinds, self.options.population, self._random)
        history = []
        for best, score in islice(search, self.options.generations):
            history.append(score)
            if len(history) > _PATIENCE and score - history[-1 - _PATIENCE] < _WORTHWHILE:
                return best
        return best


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
