"""Sums up a `coolward bench --json` of oracle, trim-respond and mpc over its halls, and draws docs/results/mpc.png.

python tests/benchmarks/mpc_table.py RESULTS.json [PLOT.png]
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt

COLOURS = {"trim-respond": "#c8692c", "mpc": "#1f6fb2"}


def grouped(results):
    groups = defaultdict(lambda: defaultdict(list))
    for run in results:
        load = "Alibaba" if "alibaba" in run["workload"] else "PlanetLab"
        groups[f"{load}, {'with' if run['rack_meters'] else 'no'} meters"][run["policy"]].append(run)
    return groups


def print_table(groups):
    print("| Load | Policy | Over the oracle, mean | Worst hall | Minutes over the redline | Most writes |")
    print("|---|---|---|---|---|---|")
    for load, runs in groups.items():
        for policy in COLOURS:
            over = [run["over_oracle_pct"] for run in runs[policy]]
            minutes = sum(run["minutes_over_redline"] for run in runs[policy])
            writes = max(run["most_writes_to_one_setpoint"] for run in runs[policy])
            print(f"| {load} | `{policy}` | {mean(over):.2f} % | {max(over):.2f} % | {minutes:g} | {writes} |")


def draw(groups, path):
    figure, panels = plt.subplots(1, len(groups), figsize=(11, 3.4), sharey=True, layout="constrained", squeeze=False)
    for panel, (load, runs) in zip(panels[0], groups.items(), strict=True):
        for policy, colour in COLOURS.items():
            halls = [run["room"].removeprefix("hall:") for run in runs[policy]]
            panel.plot(halls, [run["over_oracle_pct"] for run in runs[policy]], "o", color=colour, label=policy)
        panel.axhline(0, color="grey", linewidth=0.8)
        panel.set(title=load, xlabel="racks × units")
        panel.tick_params(axis="x", labelsize=8)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0, 0].set_ylabel("cooling energy over the oracle, %")
    panels[0, 0].legend(frameon=False)
    figure.suptitle("A simulated day in each hall, after six hours of learning")
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    groups = grouped(json.loads(Path(sys.argv[1]).read_text()))
    print_table(groups)
    if sys.argv[2:]:
        draw(groups, sys.argv[2])
