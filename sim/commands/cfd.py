"""`coolward sim cfd`"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from tqdm import tqdm

from coolward.plugins import CoolwardError
from coolward.sim.cfd.data_set import DataSet
from coolward.sim.cfd.plant import supply_layout
from coolward.sim.cfd.solver import Solution, Solver
from coolward.sim.room_file.load import PAPER_ROOM, load_room
from coolward.sim.sampling import Case, check_count, draw


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--room", default="paper", metavar="FILE", help="a room file (default: the paper's room)")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="CSV", help="the data set to append to")
    parser.add_argument("--cases", type=int, default=200, help="the size of the hypercube (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="the same --cases and --seed resume a run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="cases at once (default: one a core)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each OpenFOAM case there, with its log")


def run(args: argparse.Namespace) -> int:
    if args.jobs < 1 or args.seed < 0:
        raise CoolwardError("--jobs must be at least 1, and --seed at least 0.")
    room = load_room(PAPER_ROOM if args.room == "paper" else Path(args.room))
    layout, solver = supply_layout(room), Solver(room)
    check_count(layout, args.cases)
    cases = draw(layout, args.cases, args.seed)
    data_set = DataSet(args.output, layout)
    wanted = {number: case for number, case in enumerate(cases, 1) if case not in data_set}
    failed = _solve(solver, wanted, data_set, args)
    solved, held = len(wanted) - failed, len(cases) - len(wanted)
    print(f"{args.output}: {solved} cases solved, {held} already there, {failed} failed.")
    return 1 if failed else 0


def _solve(solver: Solver, cases: dict[int, Case], data_set: DataSet, args: argparse.Namespace) -> int:
    """Returns how many failed."""
    failed, pool = 0, ThreadPoolExecutor(args.jobs)

    def solve(number: int) -> Solution:
        case, keep = cases[number], args.keep / f"case{number}" if args.keep else None
        return solver.solve(case.supply_c, case.fan_pct, case.rack_kw, keep)

    try:
        numbers = {pool.submit(solve, number): number for number in cases}
        for done in tqdm(as_completed(numbers), total=len(numbers), unit="case", disable=None):
            try:
                solution = done.result()
            except CoolwardError as error:
                failed += 1
                outcome = str(error)
            else:
                data_set.append(cases[numbers[done]], solution)
                outcome = (
                    f"hottest inlet {solution.inlet_c.max():.1f} °C, energy balance "
                    f"{solution.energy_balance_error:+.3%}, wobble {solution.wobble_k:.2f} K"
                )
            tqdm.write(f"case {numbers[done]}: {outcome}", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    return failed
