"""The arguments that `model fit` and `model compare` share."""

import argparse
import sys
from pathlib import Path

from coolward.daemon.bms_export import recording
from coolward.daemon.bms_export.samples import read_trend_samples
from coolward.plugins import CoolwardError, Samples
from coolward.plugins.tables import read_table
from coolward.sim.models.dataset import is_data_set, read_samples
from coolward.sim.models.envelope import usable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a data set or a BMS trend export, as CSV or XLSX")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    recording.add_arguments(parser)


def read(args: argparse.Namespace) -> tuple[Samples, bool]:
    """Also whether the cases are a trend in time."""
    if not 0 <= args.seed < 2**32:
        raise CoolwardError(f"--seed {args.seed} is out of range. Give one from 0 to {2**32 - 1}.")
    table = None if args.points else read_table(args.data, readings=True)
    if table is None or not is_data_set(table) or table.find("time", "timestamp", "date", "date time") is not None:
        del table  # it is read again, and two of a large one do not fit
        return usable(read_trend_samples([args.data], args.points, args.date_order)), True
    samples = usable(read_samples(table))
    if left_out := len(table) - len(samples.inlet_c):
        print(f"Left out {left_out} of {len(table)} rows, which lack a supply or every inlet.", file=sys.stderr)
    return samples, False
