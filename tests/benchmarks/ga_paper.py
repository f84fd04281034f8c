"""The GA paper's comparisons in `hall:56x4`, and our genetic algorithm beside PyGAD.

    python tests/benchmarks/ga_paper.py [MODEL_KIND]

As in the paper, the search sets four temperatures and four humidities on a fitted model, at five moments of a day.
Errors are those of the simulated hall itself at the setpoints found, not the model's.
"""

import sys
import time
from collections import defaultdict
from itertools import islice

import numpy as np
import pygad

from coolward.plugins import Conditions, Registry
from coolward.policies.papers.ga_paper import climb, evolve, first_generation
from coolward.policies.papers.objectives import PCT_PER_K, hierarchical_score
from coolward.policies.papers.planner import Space
from coolward.sim.hall.room import Hall
from coolward.sim.sampling import sample
from coolward.sim.workload import DAY_S, open_workload

HALLS, MOMENTS = (0, 1, 2), 5
STANDARD_C, STANDARD_PCT, FAN_PCT = 22, 45, np.full(4, 60.0)
POPULATION, GENERATIONS = 48, 60
KINDS = np.kron(np.diag([0.5, 2.0]), np.ones(4))
LOW, HIGH, RESOLUTION = (np.repeat(pair, 4) for pair in ((16.0, 30.0), (27.0, 60.0), (0.1, 1.0)))
PYGAD_SETTINGS = {
    "defaults": {},
    "roulette": {"parent_selection_type": "rws", "crossover_type": "uniform", "mutation_probability": 0.15},
    "tournament": {"parent_selection_type": "tournament", "crossover_type": "uniform", "mutation_probability": 0.15},
    "steady state": {"crossover_type": "uniform", "mutation_probability": 0.15, "num_parents_mating": 8},
}


def distances_k(inlet_c, humidity_pct):
    return np.abs(np.hstack([inlet_c - STANDARD_C, (humidity_pct - STANDARD_PCT) / PCT_PER_K]))


def negative_mse(distance_k):
    return -np.mean(distance_k**2, axis=1)


def fitness_on(model, rack_kw, score):
    def fitness(candidates):
        fan_pct, loads = np.tile(FAN_PCT, (len(candidates), 1)), np.tile(rack_kw, (len(candidates), 1))
        predicted = model.predict(Conditions(candidates[:, :4], fan_pct, loads, candidates[:, 4:]))
        return score(distances_k(predicted.inlet_c, predicted.inlet_humidity_pct))

    return fitness


def true_distances_k(hall, setpoints, rack_kw):
    state = hall.steady(setpoints[:4], FAN_PCT, rack_kw, setpoints[4:])
    return distances_k(state.inlet_c.ravel(), state.inlet_humidity_pct.ravel())


def manual(hall, rack_kw):
    """As an operator with long experience would: the one temperature and humidity that suit the mean load best."""
    settings = [np.repeat([c, pct], 4) for c in np.arange(16, 24, 0.5) for pct in range(30, 61, 5)]
    return min(settings, key=lambda setting: np.mean(true_distances_k(hall, setting, rack_kw) ** 2))


def genetic(fitness, space, seed):
    return evolve(fitness, space, KINDS, POPULATION, np.random.default_rng(seed))


def our_progress(fitness, space, seed):
    began = time.process_time()
    return [(time.process_time() - began, best) for _, best in islice(genetic(fitness, space, seed), 2 * GENERATIONS)]


def pygad_progress(fitness, space, seed, settings):
    """From our first generation, and with one model call a generation too. Its construction is not timed."""
    progress = []
    search = pygad.GA(
        num_generations=GENERATIONS,
        initial_population=first_generation(space, KINDS, POPULATION, np.random.default_rng(seed)),
        fitness_func=lambda _search, batch, _indexes: 1000 + fitness(space.fit(np.array(batch))),
        fitness_batch_size=POPULATION,
        on_generation=lambda run: progress.append(
            (time.process_time() - began, max(run.last_generation_fitness) - 1000)
        ),
        random_seed=seed,
        suppress_warnings=True,
        **{"num_parents_mating": POPULATION // 2} | settings,
    )
    began = time.process_time()
    search.run()
    return progress


def race(fitness, space, seed, settings):
    """Seconds for each to close 99 % of the gap from the start to PyGAD's final fitness; inf if ours never does."""
    theirs, ours = pygad_progress(fitness, space, seed, settings), our_progress(fitness, space, seed)
    final, start = max(best for _, best in theirs), fitness(space.start[None])[0]
    goal = final - 0.01 * (final - start)
    return [min((seconds for seconds, best in each if best >= goal), default=np.inf) for each in (ours, theirs)]


def main(kind="prelu"):
    errors, races = defaultdict(list), defaultdict(list)
    for seed in HALLS:
        hall = Hall(seed, "56x4")
        model = Registry().load("models", kind).fit(sample(hall, 2000, seed), seed)
        workload = open_workload("synthetic-swing", hall.layout, seed)
        by_hand = manual(hall, np.mean([workload.rack_kw(time_s) for time_s in range(0, DAY_S, 600)], axis=0))
        space, cold = (Space(start, LOW, HIGH, RESOLUTION) for start in (by_hand, np.repeat([18.0, 45.0], 4)))
        for moment, time_s in enumerate(np.random.default_rng(seed).uniform(0, DAY_S, MOMENTS)):
            rack_kw = workload.rack_kw(time_s)
            found = {"18 °C and 45 %": cold.start, "manual": by_hand}
            for name, score in (("hierarchical", hierarchical_score), ("MSE", negative_mse)):
                fitness = fitness_on(model, rack_kw, score)
                found[f"greedy, {name}"] = climb(fitness, space, KINDS.sum(axis=0))
                *_, (found[f"ga, {name}"], _) = islice(genetic(fitness, space, moment), GENERATIONS)
            for name, setpoints in found.items():
                distance_k = true_distances_k(hall, setpoints, rack_kw)
                temperature, humidity = np.split(distance_k**2, 2)
                worst_k = np.sort(distance_k)[-len(distance_k) // 20 :]
                errors[name].append(
                    [temperature.mean(), humidity.mean(), np.mean(distance_k**2), worst_k.mean(), worst_k[-1]]
                )
            for name, settings in PYGAD_SETTINGS.items():
                races[name].append(race(fitness_on(model, rack_kw, hierarchical_score), cold, moment, settings))

    print("method | temperature MSE | humidity MSE | both | worst 5 % of points, K | worst point, K")
    for name, rows in errors.items():
        print(name, *np.mean(rows, axis=0).round(3), sep=" | ")
    print("\nPyGAD setting | ours, ms | PyGAD, ms | ratio | races in which ours never got there (medians)")
    for name, rows in races.items():
        ours, theirs = 1000 * np.array(rows).T
        medians = np.median([ours, theirs, ours / theirs], axis=1).round(2)
        print(name, *medians, f"{np.isinf(ours).sum()} of {len(ours)}", sep=" | ")


if __name__ == "__main__":
    main(*sys.argv[1:])
