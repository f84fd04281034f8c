"""`coolward model predict`"""

import argparse
import sys
from pathlib import Path

import numpy as np

from coolward.plugins import Conditions
from coolward.plugins.model_file import load_model
from coolward.sim.models.dataset import inlet_table, read_conditions, write_table

_ROWS_AT_ONCE = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file that `coolward model fit` wrote")
    parser.add_argument("data", type=Path, metavar="DATA", help="the inputs, as CSV or XLSX; other columns are ignored")
    parser.add_argument(
        "--bounds", action="store_true", help="add each inlet's 95 %% bound, and whether the row is outside the data"
    )


def run(args: argparse.Namespace) -> int:
    model = load_model(args.model, args.registry)
    conditions = read_conditions(args.data, model.columns)
    rows, outside = len(conditions.supply_c), 0
    for first in range(0, rows, _ROWS_AT_ONCE):
        part = [None if each is None else each[first : first + _ROWS_AT_ONCE] for each in vars(conditions).values()]
        prediction = model.predict(Conditions(*part))  # type: ignore[arg-type]
        table = inlet_table(model.columns, prediction.inlet_c, prediction.inlet_humidity_pct)
        if args.bounds:
            names = (f"{inlet}_bound_k" for inlet in model.columns.inlets)
            table |= dict(zip(names, prediction.bound_k.T, strict=True), outside=prediction.outside * 1)
        write_table({name: np.round(values, 3) for name, values in table.items()}, sys.stdout, header=first == 0)
        outside += int(prediction.outside.sum())
    if outside:
        print(f"{outside} of {rows} rows lie outside the model's data: trust those less.", file=sys.stderr)
    return 0
