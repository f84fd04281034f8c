"""Sets each run beside `fixed` and `oracle`, and sums runs up over seeds."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from coolward.sim.bench.case import Result
from coolward.sim.simulation.score import objective_kwh


class Column(NamedTuple):
    key: str
    title: str
    over_seeds: Callable[[list[float]], float]
    form: str

    def cell(self, runs: list[Result]) -> str:
        values = [run[self.key] for run in runs]
        return "" if None in values else format(self.over_seeds(values), self.form)


COLUMNS = (
    Column("cooling_kwh", "cooling kWh", mean, ",.1f"),
    Column("cooling_kwh", "± seeds", lambda values: (max(values) - min(values)) / 2, ",.1f"),
    Column("server_fan_kwh", "server fans kWh", mean, ",.1f"),
    Column("total_kwh", "total kWh", mean, ",.0f"),
    Column("saving_pct", "saving %", mean, ".1f"),
    Column("over_oracle_pct", "over oracle %", mean, "+.1f"),
    Column("mean_supply_c", "supply °C", mean, ".1f"),
    Column("mean_fan_pct", "fan %", mean, ".0f"),
    Column("max_inlet_c", "worst inlet °C", max, ".2f"),
    Column("minutes_over_redline", "min over", sum, ".1f"),
    Column("unsensed_minutes_over_redline", "unsensed min", sum, ".1f"),
    Column("degree_minutes_over_redline", "K·min over", sum, ".1f"),
    Column("guard_interventions", "guard", mean, ",.0f"),
    Column("writes", "writes", mean, ",.0f"),
    Column("decision_ms_p99", "p99 ms", max, ",.1f"),
)
LEGEND = (
    "Simulated. Saving, against fixed, and the excess over oracle are of cooling and server fans together. "
    "Over the seeds, the worst inlet and the decision time are the largest, "
    "the time over the redline is the sum, ± is half the range, and the rest are means."
)


def compared(results: Sequence[Result]) -> list[Result]:
    """Adds `saving_pct` and `over_oracle_pct`. Each is None unless its policy ran under the same conditions."""
    kwh = {(conditions(each), each["seed"], each["policy"]): objective_kwh(each) for each in results}

    def percent(result: Result, policy: str, sign: int) -> float | None:
        other = kwh.get((conditions(result), result["seed"], policy))
        return round(sign * 100 * (objective_kwh(result) / other - 1), 2) + 0.0 if other else None

    return [
        each | {"saving_pct": percent(each, "fixed", -1), "over_oracle_pct": percent(each, "oracle", 1)}
        for each in results
    ]


def conditions(result: Result) -> tuple[str, str, str, bool]:
    return result["room"], result["workload"], result["scenario"], result["rack_meters"]


def groups(results: Iterable[Result]) -> list[tuple[str, dict[str, list[Result]]]]:
    """A title for each set of conditions, and its runs by policy."""
    found: dict[tuple[str, str, str, bool], dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        found[conditions(result)][result["policy"]].append(result)
    titled = []
    for (room, workload, scenario, meters), runs in found.items():
        seeds = [run["seed"] for run in next(iter(runs.values()))]
        parts = [
            f"Room {room}",
            f"load {Path(workload).name}",
            f"{'seeds' if len(seeds) > 1 else 'seed'} {_as_ranges(seeds)}",
            "" if scenario == "none" else f"scenario {scenario}",
            "" if meters else "no rack meters",
        ]
        titled.append((" · ".join(filter(None, parts)), dict(runs)))
    return titled


def _as_ranges(seeds: list[int]) -> str:
    """Three or more in a row are given by their ends."""
    spans = ([seed for _, seed in span] for _, span in groupby(enumerate(seeds), lambda each: each[1] - each[0]))
    return ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 2 else ", ".join(map(str, span)) for span in spans)


def rows(runs_by_policy: dict[str, list[Result]]) -> list[list[str]]:
    """A header, then a row for each policy. Columns with nothing to say are left out."""
    first = next(iter(runs_by_policy.values()))
    every = [run for runs in runs_by_policy.values() for run in runs]
    columns = [c for c in COLUMNS if len(first) > 1 or not c.title.startswith("±")]
    columns = [c for c in columns if any(run[c.key] is not None for run in every)]
    if not any(run["server_fan_kwh"] for run in every):
        columns = [c for c in columns if c.key != "server_fan_kwh"]
    table = [["policy", *(column.title for column in columns)]]
    for policy, runs in runs_by_policy.items():
        failed = " (failed)" if any(run["failure"] for run in runs) else ""
        table.append([policy + failed, *(column.cell(runs) for column in columns)])
    return table


def failures(results: Iterable[Result]) -> list[str]:
    return list(dict.fromkeys(result["failure"] for result in results if result["failure"]))


def failed_nights(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if result.get("verdict") == "failed"]


def verdicts(results: Sequence[Result]) -> list[str]:
    """Each failed night, then their count. Nothing if no night was played."""
    lines, failed = [], failed_nights(results)
    for night in failed:
        lines.append(f"Seed {night['seed']} failed under {night['policy']} in {night['room']}:")
        lines += [f"  {fault}" for fault in night["faults"]] + [f"  => {reason}" for reason in night["reasons"]]
    nights = sum("verdict" in result for result in results)
    return [*lines, f"{len(failed)} of {nights} nights failed"] if nights else []


def as_text(results: Sequence[Result]) -> str:
    lines = []
    for title, runs in groups(results):
        table = rows(runs)
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        padded = ("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table)
        lines += [title, *padded, ""]
    return "\n".join([*lines, *failures(results), textwrap.fill(LEGEND, 120), *verdicts(results)])
