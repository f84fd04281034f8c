"""The DQN paper's comparison: trains four agents with three seeds each, and scores them on other PlanetLab days.

    python tests/benchmarks/dqn_paper.py PLANETLAB_FOLDER AGENTS_FOLDER

Agents and scores that are in AGENTS_FOLDER already are kept, so it can be stopped and started again.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from coolward.sim.paper.room import PaperRoom
from coolward.sim.workload import DAY_S, open_workload

PUBLISHED_PCT = {"dqn-msp": 0, "dqn-ssp": 5.7, "ppo-msp": 2.4, "ddpg-msp": 4.2}
SEEDS = (0, 1, 2)
TRAINING_DAYS = ("20110306", "20110322")  # the fewest VMs and the most
SCORED_DAYS = ("20110303", "20110309", "20110325", "20110403")
OTHERS = ("fixed", "ssp", "greedy", "ga")
COOLWARD = Path(sys.executable).with_name("coolward")


def coolward(*words):
    return subprocess.run([COOLWARD, *map(str, words)], check=True, stdout=subprocess.PIPE, text=True).stdout


def trained(policy, seed, days, folder):
    path = folder / f"{policy}-{seed}.onnx"
    if not path.exists():
        coolward("train", policy, "--seed", seed, "-o", path, *(f"--workload={day}" for day in days))
    return f"{policy}:agent={path}"


def ceiling_pct(day, fan_pct=60, under_k=0.5):
    """What the best steady setpoint for each unit saves on the best single one, knowing the true room."""
    room, ones = PaperRoom(), np.ones(4)
    workload = open_workload(day, room.layout, 0)

    def least_kw(rack_kw, start_c):
        def state(supply_c):
            return room.steady(supply_c * ones, fan_pct * ones, rack_kw)

        def spare_k(supply_c):
            return room.layout.redline_c - under_k - state(supply_c).inlet_c.ravel()

        return minimize(
            lambda supply_c: state(supply_c).cooling_kw.sum(),
            start_c,
            bounds=[room.layout.supply_range_c] * len(start_c),
            constraints={"type": "ineq", "fun": spare_k},
        ).fun

    loads = [workload.rack_kw(time_s) for time_s in range(0, DAY_S, 3600)]
    single, each = (sum(least_kw(rack_kw, np.full(size, 24.0)) for rack_kw in loads) for size in (1, 4))
    return 100 * (1 - each / single)


def main(planetlab, folder):
    folder.mkdir(exist_ok=True)
    training, scored = ([planetlab / f"{day}.tar.gz" for day in days] for days in (TRAINING_DAYS, SCORED_DAYS))
    agents = {policy: [trained(policy, seed, training, folder) for seed in SEEDS] for policy in PUBLISHED_PCT}
    choices = agents | {policy: [policy] for policy in OTHERS}
    everyone = [choice for seeds in choices.values() for choice in seeds]
    bench = ("bench", "--json", "--jobs", 1, "--resume", folder / "runs.jsonl")
    runs = json.loads(coolward(*bench, "--workload", *scored, "--policies", *everyone))

    def table(policy, key):
        """Training seeds × days."""
        return np.array([[run[key] for run in runs if run["policy"] == choice] for choice in choices[policy]])

    ours = table("dqn-msp", "cooling_kwh")
    print("policy | kWh a day, by seed | dqn-msp saves % | published % | supply °C | worst inlet °C | minutes over")
    for policy in choices:
        kwh = table(policy, "cooling_kwh")
        print(
            policy,
            ", ".join(f"{each:.1f}" for each in kwh.mean(axis=1)),
            f"{100 * (1 - ours.mean() / kwh.mean()):+.2f}",
            PUBLISHED_PCT.get(policy, ""),
            f"{table(policy, 'mean_supply_c').mean():.2f}",
            f"{table(policy, 'max_inlet_c').max():.2f}",
            table(policy, "minutes_over_redline").sum(),
            sep=" | ",
        )
    excess_pct = 100 * (ours / table("dqn-ssp", "cooling_kwh") - 1)
    print("dqn-msp over dqn-ssp in %, seeds × days:", excess_pct.round(2).tolist())
    print("The ceiling for per-unit setpoints, in % by day:", [round(float(ceiling_pct(day)), 2) for day in scored])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
