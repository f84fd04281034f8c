"""`coolward bench`: rooms × workloads × scenarios × seeds × policies."""

import itertools
import json
import math
import os
import re
import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from coolward.plugins import CoolwardError
from coolward.plugins.files import require_writable
from coolward.sim.bench.case import Case
from coolward.sim.bench.journal import Journal
from coolward.sim.bench.matrix import run_cases
from coolward.sim.bench.results import as_text, compared, failed_nights
from coolward.sim.nights import night
from coolward.sim.rooms import ROOM_HELP
from coolward.sim.scenarios import FAULTS, RANDOM
from coolward.sim.simulation.run import MOST_HOURS

_MOST_RUNS = 10_000
_INTERRUPT_AGAIN_S = 2
_POLICIES = "fixed,trim-respond,mpc,oracle"
_REPORT = Path("coolward-bench.html")
_METERS = {"with": [True], "without": [False], "both": [True, False]}
_SEEDS = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[\]]*\])")


def configure(parser: ArgumentParser) -> None:
    def several(*flags: str, help: str) -> None:
        parser.add_argument(*flags, action="extend", nargs="+", help=help)

    parser.epilog = "The first five options each take a list, with commas or spaces."
    several("--room", "--rooms", help=f"{ROOM_HELP}; paper unless given")
    several(
        "--policies", "--policy", help=f"names, each with any options, as in ga:population=80; {_POLICIES} unless given"
    )
    several("--workload", "--workloads", help="a PlanetLab day or a CSV; a synthetic day unless given")
    several("--seed", "--seeds", help="numbers or ranges, as in 1,5-9; 0 unless given")
    several(
        "--scenario",
        "--scenarios",
        help=f"{', '.join(FAULTS)}, or all of those; {RANDOM} draws a bad night from each seed",
    )
    parser.add_argument("--meters", choices=_METERS, default="with", help="whether racks have power meters")
    parser.add_argument("--hours", type=float, help=f"scored hours; 24 unless given, or {night.HOURS:g} in a bad night")
    parser.add_argument(
        "--warm-up",
        type=float,
        metavar="HOURS",
        help=f"hours before those; 6 unless given, or {night.WARM_UP_HOURS:g} in a bad night",
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="runs at once; one a core unless given")
    parser.add_argument(
        "--resume", type=Path, metavar="FILE", help="keep each finished run here, and skip those it holds"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON list in place of the table")
    parser.add_argument("-o", "--html", type=Path, metavar="FILE", help=f"the report; {_REPORT} unless --json")


def run(args: Namespace) -> int:
    if args.jobs < 1:
        raise CoolwardError("--jobs must be at least 1.")
    report = args.html or (None if args.json else _REPORT)
    if report:
        require_writable(report)
    signal.signal(signal.SIGTERM, _interrupt)
    with redirect_stdout(sys.stderr):  # a plugin's prints must not spoil the JSON
        results = compared(run_cases(_cases(args), Journal(args.resume), args.jobs))
    if args.json:
        print(json.dumps([{key: each[key] for key in each if key != "detail"} for each in results], default=str))
    else:
        print(as_text(results), flush=True)
    if report:
        from coolward.sim.bench.report import write_report

        write_report(results, report)
        print(f"The report is in {report}", file=sys.stderr)
    return 1 if failed_nights(results) else 0


def _interrupt(*_: object) -> None:
    """As Ctrl-C, and then again until the process ends.

    Python drops an interrupt that comes inside a finaliser, and one inside the event loop can leave that stuck.
    """
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, _INTERRUPT_AGAIN_S, _INTERRUPT_AGAIN_S)
    raise KeyboardInterrupt


def _cases(args: Namespace) -> list[Case]:
    scenarios = [name for item in _items(args.scenario, "none") for name in (FAULTS if item == "all" else [item])]
    axes: tuple[list[Any], ...] = (
        _items(args.room, "paper"),
        _items(args.workload, "") if args.workload else [None],
        list(dict.fromkeys(scenarios)),
        _METERS[args.meters],
        _seeds(_items(args.seed, "0")),
        _items(args.policies, _POLICIES),
    )
    if not 0 < (runs := math.prod(map(len, axes))) <= _MOST_RUNS:
        raise CoolwardError(f"That makes {runs:,} runs. Ask for 1 to {_MOST_RUNS:,}.")
    return [
        Case(policy, room, workload or _usual_workload(scenario), seed, scenario, meters, *_hours(args, scenario))
        for room, workload, scenario, meters, seed, policy in itertools.product(*axes)
    ]


def _usual_workload(scenario: str) -> str:
    return night.WORKLOAD if scenario == RANDOM else "synthetic"


def _hours(args: Namespace, scenario: str) -> tuple[float, float]:
    """Those that are scored, and those of the warm-up."""
    hours, warm_up = (night.HOURS, night.WARM_UP_HOURS) if scenario == RANDOM else (24, 6)
    hours, warm_up = hours if args.hours is None else args.hours, warm_up if args.warm_up is None else args.warm_up
    if not (hours > 0 and warm_up >= 0 and hours + warm_up <= MOST_HOURS):
        raise CoolwardError(f"--hours must be above 0, --warm-up at least 0, and their sum at most {MOST_HOURS:,}.")
    return hours, warm_up


def _items(typed: list[str] | None, usual: str) -> list[str]:
    """A comma in the name of a file that exists separates nothing."""
    lists = ([text] if os.path.exists(text) else _COMMA_OUTSIDE_BRACKETS.split(text) for text in typed or [usual])  # noqa: PTH110
    return list(dict.fromkeys(item.strip() for items in lists for item in items if item.strip()))


def _seeds(items: list[str]) -> list[int]:
    seeds: list[int] = []
    for item in items:
        found = _SEEDS.fullmatch(item)
        if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise CoolwardError(f"'{item}' is not a seed. Give up to nine digits, or a rising range, as in 1,5-9.")
        if len(seeds) + len(span) > _MOST_RUNS:
            raise CoolwardError(f"The seeds {item} make too many runs. Ask for 1 to {_MOST_RUNS:,}.")
        seeds += span
    return list(dict.fromkeys(seeds))
