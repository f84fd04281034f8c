"""The thermal models' figures: python tests/benchmarks/models.py plain | mirrored | halls | room"""

import argparse
import time

import numpy as np
from threadpoolctl import threadpool_limits

from coolward.plugins import Conditions, Registry
from coolward.sim.hall.room import Hall
from coolward.sim.paper.build import POLICY_ROWS
from coolward.sim.paper.cases import Cases
from coolward.sim.paper.room import SURROGATE_PATH, PaperRoom
from coolward.sim.paper.surrogate import INLETS, Surrogate
from coolward.sim.sampling import sample

DESIGNS = ("paper", "operating", "lowfan")


def timed(work, repeats=1):
    started = time.process_time()
    for _ in range(repeats):
        answer = work()
    return answer, (time.process_time() - started) / repeats


def rms(errors):
    return np.sqrt(np.mean(errors**2))


def speed(model, conditions):
    one = Conditions(*(None if values is None else values[:1] for values in vars(conditions).values()))
    return f"one prediction {1e3 * timed(lambda: model.predict(one), 200)[1]:.2f} ms"


def cross_validate(kind, folds, mirrored):
    """Only training cases are mirrored, so no image of a scored case is ever seen."""
    cases = Cases.read()
    error_k, bound_k = np.empty((2, *cases.inlet_c.shape))
    fold_of = np.random.default_rng(1).permutation(len(error_k)) % folds
    for fold in range(folds):
        training, test = cases.take(fold_of != fold), cases.take(fold_of == fold)
        samples = (training.mirrored() if mirrored else training).samples
        model, fit_s = timed(lambda samples=samples: kind.fit(samples, 0))
        prediction = model.predict(test.samples.conditions)
        error_k[fold_of == fold], bound_k[fold_of == fold] = prediction.inlet_c - test.inlet_c, prediction.bound_k
        print(f"fold {fold + 1}: fit {fit_s:.1f} s, {speed(model, test.samples.conditions)}", flush=True)
    for design in (*DESIGNS, "all"):
        rows = (cases.design == design) | (design == "all")
        squares = (error_k[rows] ** 2).mean(axis=1)
        doubt = squares.std() / np.sqrt(len(squares)) / (2 * rms(error_k[rows]))
        within = 100 * (np.abs(error_k) <= bound_k)[rows].mean()
        print(f"{design}: RMSE {rms(error_k[rows]):.3f} ± {doubt:.3f} K, {within:.1f} % within the bound")


def halls(kind, names, cases):
    for name in names:
        training, test = (sample(Hall(7, name), count, seed) for count, seed in ((cases, 0), (200, 1)))
        model, fit_s = timed(lambda training=training: kind.fit(training, 0))
        prediction = model.predict(test.conditions)
        error_k = prediction.inlet_c - test.inlet_c
        within = 100 * (np.abs(error_k) <= prediction.bound_k).mean()
        line = f"hall:{name}: RMSE {rms(error_k):.2f} K, {within:.1f} % within the bound, fit {fit_s:.1f} s"
        if prediction.inlet_humidity_pct is not None:
            line += f", humidity RMSE {rms(prediction.inlet_humidity_pct - test.inlet_humidity_pct):.2f} %"
        print(f"{line}, {speed(model, test.conditions)}", flush=True)


def room():
    cases, surrogate, plant = Cases.read().take(POLICY_ROWS), Surrogate.load(SURROGATE_PATH), PaperRoom(0)
    inputs = list(zip(cases.supply_c, cases.fan_pct, cases.rack_kw, strict=True))
    airs = [surrogate.air(fan_pct, rack_kw) for _, fan_pct, rack_kw in inputs]
    points_c = np.array([mix @ supply_c + rise_k for (mix, rise_k), supply_c in zip(airs, cases.supply_c, strict=True)])
    for design in DESIGNS:
        print(f"{design}: RMSE {rms((points_c[:, :INLETS] - cases.inlet_c)[cases.design == design]):.2f} K")
    for fan_pct in 30, 35, 40, 50, 70, 100:
        hottest_c = plant.steady(np.full(4, 22), np.full(4, fan_pct), np.full(20, 8)).inlet_c.max()
        print(f"{fan_pct} % fan: hottest inlet {hottest_c:.1f} °C")
    print(f"steady {1e6 * timed(lambda: [plant.steady(*case) for case in inputs], 5)[1] / len(inputs):.0f} µs")
    print(f"step {1e6 * timed(lambda: plant.step(*inputs[0], 10), 5000)[1]:.0f} µs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("plain", "mirrored", "halls", "room"))
    parser.add_argument("--kind", default="physical")
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--halls", default="20x4,56x4,200x12,2000x100")
    parser.add_argument("--cases", type=int, default=1000)
    args = parser.parse_args()
    chosen = Registry().load("models", args.kind)
    with threadpool_limits(1):
        if args.what == "room":
            room()
        elif args.what == "halls":
            halls(chosen, args.halls.split(","), args.cases)
        else:
            cross_validate(chosen, args.folds, args.what == "mirrored")
