"""Tunes `trim-respond` for a room, on a synthetic day that no benchmark scores."""

import asyncio
import hashlib
import inspect
import json
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coolward.daemon.config.installation import PolicyChoice
from coolward.plugins import PlantLayout
from coolward.sim.bench.case import Case, registry, trace_of
from coolward.sim.simulation import site_of
from coolward.sim.simulation.run import Run
from coolward.sim.simulation.score import objective_kwh
from coolward.sim.workload import DAY_S
from coolward.sim.workload.synthetic import SYNTHETIC

TUNED_POLICY = "trim-respond"
SHIPPED = Path(__file__).with_name("tuned_for_paper.json")

_SEED = 2**32  # above any that --seed takes
_WARM_UP_S, _SCORED_S, _POLL_S = 3 * 3600, 12 * 3600, 60
_CLEARANCE_K = 0.25  # kept under the redline, for the day that is harder than this one
_LEAST_REQUEST_K = 0.3  # the guard's own margin, inside which nothing is trimmed anyway
_MOST_REQUEST_K = 10
# The factor by which each option strides from its default, and the most strides that it takes.
_STRIDES = {"rise_k": (1.3, 8), "trim_share": (1.5, 2), "foresight": (2, 2), "respond_c": (2, 2), "respond_pct": (2, 2)}
_WORTHWHILE = 0.002  # of the energy: less is the day's luck

Tuning = dict[str, float]


def rehearsal(case: Case) -> Case:
    """The case's room and meters, on the synthetic day whose sharpest rise in load is most like its workload's."""
    layout = case.plant().layout
    sharpness = _sharpest_rise(case.workload, layout)
    day = min(SYNTHETIC, key=lambda day: abs(math.log(_sharpest_rise(day, layout) / sharpness)))
    # The flat day has no jump that meters would show.
    return Case(TUNED_POLICY, case.room, day, case.seed, rack_meters=case.rack_meters or day == "synthetic")


def label(room: Case) -> str:
    return room.workload if room.rack_meters else f"{room.workload}, no meters"


def _sharpest_rise(workload: str, layout: PlantLayout) -> float:
    """In ten minutes, as a share of the mean load."""
    load = trace_of(workload).deal(layout, 0)
    total_kw = np.array([load.rack_kw(time_s).sum() for time_s in range(0, DAY_S, 300)])
    return max(float((total_kw[2:] - total_kw[:-2]).max() / total_kw.mean()), 1e-6)


def tuned(room: Case) -> Tuning:
    """For a `rehearsal`. Searches only if the answer is neither shipped nor in the user's cache."""
    if room.room == "paper":
        return dict(json.loads(SHIPPED.read_text())["days"][label(room)])
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    path = Path(cache, "coolward", f"tuned-{_fingerprint(room)}.json")
    with suppress(OSError, ValueError):
        return dict(json.loads(path.read_text()))
    found = search(room)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(found))
    return found


def _fingerprint(room: Case) -> str:
    """Changes with the rule, the search, and how the room answers the rule."""
    rule = registry().load("policies", TUNED_POLICY)
    sources = [Path(inspect.getfile(code)).read_text("utf-8") for code in (rule, search)]
    trial = _play(room, {}, 0, 2 * 3600).score
    answer = trial.curves, trial.hottest_rack_c, objective_kwh(trial.summary(TUNED_POLICY))
    return hashlib.sha256(repr((sources, label(room), answer)).encode()).hexdigest()[:24]


class _Trial(NamedTuple):
    options: Tuning
    log_kwh: float
    too_near_k: float  # how far the worst inlet came inside the clearance; negative if it kept away

    @property
    def request_k(self) -> float:
        """The threshold that would just have kept the clearance."""
        return round(min(max(self.options["request_k"] + self.too_near_k, _LEAST_REQUEST_K), _MOST_REQUEST_K), 2)

    def cost(self, per_k: float) -> float:
        """What the day would have cost at that threshold, if each kelvin of margin costs this share of the energy."""
        return self.log_kwh + per_k * (self.request_k - self.options["request_k"])


def search(room: Case) -> Tuning:
    """A compass search: each option strides on while that pays. The threshold is set from the worst inlet."""

    def trial(options: Tuning) -> _Trial:
        run = _play(room, options, _WARM_UP_S, _SCORED_S)
        result = run.score.summary(TUNED_POLICY)
        too_near_k = result["max_inlet_c"] + _CLEARANCE_K - run.simulation.plant.layout.redline_c
        return _Trial(options, math.log(max(objective_kwh(result), 1e-9)), too_near_k)

    best = trial(registry().load("policies", TUNED_POLICY).Options().model_dump())
    wider = trial(best.options | {"request_k": best.options["request_k"] + 1})
    per_k = max(wider.log_kwh - best.log_kwh, 0)
    best = trial(best.options | {"request_k": best.request_k})
    for name, (stride, most) in _STRIDES.items():
        before = best
        for factor in (stride, 1 / stride):
            for _ in range(most):
                step = trial(best.options | {name: round(best.options[name] * factor, 3)})
                if step.cost(per_k) > best.cost(per_k) - _WORTHWHILE:
                    break
                best = step
            if best is not before:
                break
    best = trial(best.options | {"request_k": best.request_k})
    least_k = best.request_k
    while best.options["request_k"] + 1 <= _MOST_REQUEST_K:  # where warm air gains little, it pays to keep away
        wider = trial(best.options | {"request_k": round(best.options["request_k"] + 1, 2)})
        if wider.log_kwh > best.log_kwh:
            break
        best = wider
    return best.options | {"request_k": max(least_k, best.options["request_k"])}


def _play(room: Case, options: Tuning, warm_up_s: float, seconds: float) -> Run:
    """Polling once a minute costs a sixth, and errs on the safe side: the rule answers later than it will."""
    plant = room.plant()
    site = site_of(plant.layout, room.room).model_copy(update={"poll_interval_s": _POLL_S})
    run = Run(plant, site, SYNTHETIC[room.workload], _SEED, seconds, warm_up_s=warm_up_s, without=room.without)
    asyncio.run(run.play(run.installation(PolicyChoice(TUNED_POLICY, options))))
    return run
