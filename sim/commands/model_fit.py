"""`coolward model fit`"""

import argparse
import json
from pathlib import Path

import numpy as np

from coolward.plugins import CoolwardError
from coolward.plugins.files import require_writable
from coolward.plugins.model_file import save_model
from coolward.sim.commands import model_data
from coolward.sim.models.envelope import take

_SHOWN_CASES = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    model_data.add_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    parser.add_argument("--kind", default="physical", help="`coolward plugins` lists them (default: %(default)s)")


def run(args: argparse.Namespace) -> int:
    kind = args.registry.load("models", args.kind)
    require_writable(args.output)
    samples, _ = model_data.read(args)
    if args.output.exists() and args.output.samefile(args.data):
        raise CoolwardError(f"{args.output} is the data itself. Give the model a name of its own.")
    model = kind.fit(samples, args.seed)
    save_model(model, args.kind, args.output)

    cases, columns, conditions = len(samples.inlet_c), samples.columns, samples.conditions
    some = take(samples, np.arange(0, cases, -(-cases // _SHOWN_CASES)))
    given = {"supplies": True, "fan speeds": conditions.fan_pct, "rack power": conditions.rack_kw}
    inputs = [name for name, values in given.items() if values is not None]
    shape = {"cases": cases, "units": len(columns.cracs), "racks": len(columns.racks), "inlets": len(columns.inlets)}
    bound_k = round(float(np.median(model.predict(some.conditions).bound_k)), 3)
    if args.json:
        print(json.dumps({"kind": args.kind, **shape, "inputs": inputs, "median_bound_k": bound_k}))
    else:
        size = "{cases} cases of {units} units, {racks} racks and {inlets} inlets".format(**shape)
        print(f"{args.output}: {args.kind}, fitted on {size}, from {', '.join(inputs)}.")
        print(f"Its 95 % bound, measured on cases held back, is typically ±{bound_k:.2f} K.")
    return 0
