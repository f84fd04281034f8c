"""Sums up `coolward bench --resume` files of fixed, trim-respond, mpc and oracle, by the kind of hall.

python tests/benchmarks/energy_table.py RUNS.jsonl [PLOT.png]
"""

import re
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt

from coolward.sim.bench.journal import Journal
from coolward.sim.simulation.score import objective_kwh

COLOURS = {"trim-respond": "#c8692c", "mpc": "#1f6fb2"}


def by_kind(results):
    """For each kind of hall and load, a list of halls, each with its runs by policy."""
    kinds = defaultdict(lambda: defaultdict(dict))
    for run in results:
        room = re.sub(r"^hall:\d+x\d+", "", run["room"]) or "DX"
        load = ", Frontier" * ("frontier" in run["workload"]) + ", no meters" * (not run["rack_meters"])
        kinds[room + load][run["room"], run["seed"], run["workload"]][run["policy"]] = run
    return {kind: list(halls.values()) for kind, halls in kinds.items()}


def excess_pct(halls, policy):
    return [100 * (objective_kwh(hall[policy]) / objective_kwh(hall["oracle"]) - 1) for hall in halls]


def saving_pct(halls, against, kwh):
    return mean(100 * (1 - kwh(hall["mpc"]) / kwh(hall[against])) for hall in halls)


def print_table(kinds):
    print("kind | halls | excess of the rule, of mpc, at worst | mpc's minutes over, sensed and not", end=" | ")
    print("its saving against fixed and the rule | the same of the total")
    for kind, halls in kinds.items():
        rule, mpc = excess_pct(halls, "trim-respond"), excess_pct(halls, "mpc")
        over = [sum(hall["mpc"][f"{of}_minutes_over_redline"] or 0 for hall in halls) for of in ("sensed", "unsensed")]
        savings = [
            f"{saving_pct(halls, against, kwh):.1f}"
            for kwh in (objective_kwh, lambda run: run["total_kwh"])
            for against in ("fixed", "trim-respond")
        ]
        print(kind, len(halls), f"{mean(rule):.1f}, {mean(mpc):.1f}, {max(mpc):.1f}", over, *savings, sep=" | ")


def draw(kinds, path):
    figure, panel = plt.subplots(figsize=(8, 0.8 + 0.35 * len(kinds)), layout="constrained")
    for policy, colour in COLOURS.items():
        points = [(pct, kind) for kind, halls in kinds.items() for pct in excess_pct(halls, policy)]
        panel.plot(*zip(*points, strict=True), "o", color=colour, alpha=0.8, label=policy)
    panel.axvline(0, color="grey", linewidth=0.8)
    panel.invert_yaxis()
    panel.set(xlabel="simulated cooling and server-fan energy over the oracle's, %")
    panel.spines[["top", "right"]].set_visible(False)
    panel.legend(frameon=False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    kinds = by_kind(Journal(Path(sys.argv[1])).results.values())
    print_table(kinds)
    if sys.argv[2:]:
        draw(kinds, sys.argv[2])
