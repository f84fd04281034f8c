"""`coolward sim sample`"""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path

from tqdm import tqdm

from coolward.sim.rooms import ROOM_HELP, open_room
from coolward.sim.sampling import check_count, draw, results, write_results

_ROWS_AT_ONCE = 100


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--room", default="paper", help=f"{ROOM_HELP} (default: %(default)s)")
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="the file to write (default: standard output)")
    parser.add_argument("--cases", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="of the hall and of the cases (default: %(default)s)")


def run(args: argparse.Namespace) -> int:
    plant = open_room(args.room, args.seed, args.registry)
    check_count(plant.layout, args.cases)
    cases = draw(plant.layout, args.cases, args.seed)
    if args.output:
        args.output.touch()  # a wrong path fails now, and an earlier file outlives a run that fails
    settled = list(results(plant, tqdm(cases, unit="case", disable=None, leave=False), args.seed))
    with args.output.open("w", encoding="utf-8", newline="") if args.output else nullcontext(sys.stdout) as file:
        for first in range(0, len(cases), _ROWS_AT_ONCE):
            write_results(plant.layout, settled[first : first + _ROWS_AT_ONCE], file, header=first == 0)
    if args.output:
        print(f"{args.output}: {len(cases)} simulated cases of {args.room}.")
    return 0
