"""`coolward model predict`"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from coolward.plugins import Conditions, CoolwardError, ThermalModel
from coolward.plugins.model_file import load_model
from coolward.sim.models.dataset import inlet_table, read_conditions, write_table
from coolward.sim.models.envelope import take_conditions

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
    _check_inputs(model, conditions, args.data)
    rows, outside = len(conditions.supply_c), 0
    for first in range(0, rows, _ROWS_AT_ONCE):
        prediction = model.predict(take_conditions(conditions, slice(first, first + _ROWS_AT_ONCE)))
        table: dict[str, Any] = inlet_table(model.columns, prediction.inlet_c, prediction.inlet_humidity_pct)
        if args.bounds:
            names = (f"{inlet}_bound_k" for inlet in model.columns.inlets)
            table |= dict(zip(names, prediction.bound_k.T, strict=True), outside=prediction.outside * 1)
        write_table({name: np.round(values, 3) for name, values in table.items()}, sys.stdout, header=first == 0)
        outside += int(prediction.outside.sum())
    if outside:
        print(f"{outside} of {rows} rows lie outside the model's data: trust those less.", file=sys.stderr)
    return 0


def _check_inputs(model: ThermalModel, conditions: Conditions, path: Path) -> None:
    """A file may lack all the fans or all the loads. One missing column among the rest is likelier a mistake."""
    first, columns = take_conditions(conditions, slice(1)), model.columns
    for field, what, owners in ("fan_pct", "fan speeds", columns.cracs), ("rack_kw", "rack power", columns.racks):
        values = getattr(conditions, field)
        values = np.full((1, len(owners)), np.nan) if values is None else values
        absent = np.isnan(values).all(axis=0)
        low, high = (replace(first, **{field: np.where(absent, stand_in, values[:1])}) for stand_in in (5, 90))
        if not absent.any() or np.array_equal(model.predict(low).inlet_c, model.predict(high).inlet_c):
            continue
        if absent.all():
            print(f"{path} has no {what}, so the model takes those that were usual in its data.", file=sys.stderr)
            continue
        names = ", ".join(np.array(owners)[absent][:5])
        raise CoolwardError(f"{path} has no {what} for {names}, which this model needs. Add the columns.")
