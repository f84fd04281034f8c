"""`coolward model compare`"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from coolward.plugins import CoolwardError
from coolward.plugins.files import require_plot_file
from coolward.sim.commands import model_data
from coolward.sim.models.comparison import TABLE_2, Trial, plot, splits, try_kind

_MOST_FOLDS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    model_data.add_arguments(parser)
    parser.add_argument("--kinds", help="with commas between (default: all that are installed)")
    parser.add_argument("--folds", type=int, default=10, help="of cross-validation; 0 for none (default: %(default)s)")
    parser.add_argument("--plot", type=Path, metavar="IMAGE", help="plot predicted against true, as PNG, SVG or PDF")
    parser.add_argument("--jobs", type=int, default=0, help="fits at a time (default: one for each core)")


def run(args: argparse.Namespace) -> int:
    installed = sorted(args.registry.offers("models"), key=lambda name: [*TABLE_2, "prelu", name].index(name))
    names = [name.strip() for name in args.kinds.split(",")] if args.kinds else installed
    kinds = {name: args.registry.load("models", name) for name in names}
    if args.folds == 1 or not 0 <= args.folds <= _MOST_FOLDS:
        raise CoolwardError(f"--folds {args.folds} is out of range. Give 2 to {_MOST_FOLDS}, or 0 for none.")
    if args.plot:
        require_plot_file(args.plot)
    samples, in_time = model_data.read(args)
    parts = splits(len(samples.inlet_c), args.folds, args.seed, in_time)

    jobs = [(name, rows) for name in kinds for rows in parts]
    work = Parallel(args.jobs if args.jobs > 0 else -1, return_as="generator")
    answers = work(delayed(_attempt)(kinds[name], samples, *rows, args.seed) for name, rows in jobs)
    trials: dict[str, list[Trial]] = {name: [] for name in kinds}
    refusals = {}
    shown = tqdm(answers, total=len(jobs), unit="fit", disable=None, leave=False)
    for answer, (name, _) in zip(shown, jobs, strict=True):
        if isinstance(answer, Trial):
            trials[name].append(answer)
        else:
            refusals[name] = answer
    if len(refusals) == len(kinds):
        raise CoolwardError(f"Nothing can be fitted on a part of this data. {refusals[names[0]]}")
    for name, reason in refusals.items():
        print(f"Left out {name}: {reason}", file=sys.stderr)
        del trials[name]

    results = [_result(name, own[0], own[1:]) for name, own in trials.items()]
    print(json.dumps(results) if args.json else _table(results, len(parts[0][0]), len(parts[0][1]), args.folds))
    if args.plot:
        plot([(name, own[0]) for name, own in trials.items()], args.plot)
    return 0


def _attempt(*arguments: Any) -> Trial | str:
    try:
        return try_kind(*arguments)
    except CoolwardError as error:
        return str(error)


def _result(name: str, test: Trial, folds: list[Trial]) -> dict[str, Any]:
    fold_rmse_k = [fold.errors.rmse_k for fold in folds]
    return {
        "kind": name,
        **test.errors._asdict(),
        "cv_rmse_k": float(np.mean(fold_rmse_k)) if folds else None,
        "cv_rmse_sd_k": float(np.std(fold_rmse_k, ddof=1)) if folds else None,
        "within_bound_pct": test.within_bound_pct,
        "fit_s": test.fit_s,
        "paper": TABLE_2[name]._asdict() if name in TABLE_2 else None,
    }


def _table(results: list[dict[str, Any]], training: int, test: int, folds: int) -> str:
    errors, heading = "{mape_pct:8.2f}{rmse_k:8.2f}{r2:7.2f}".format_map, "  MAPE %  RMSE K     R²"
    width = max(len(result["kind"]) for result in results) + 1
    lines = [
        f"Fitted on {training} cases and scored on {test} others."
        + (f" CV is {folds}-fold cross-validation within the {training}." if folds else ""),
        "",
        f"{'':{width}}  {'This data':<52}|  The DQN paper's table 2, on its own data",
        f"{'Kind':{width}}{heading}    CV RMSE K  In bound  Fit s |{heading}",
    ]
    for result in results:
        spread = "{cv_rmse_k:.2f} ± {cv_rmse_sd_k:.2f}".format_map(result) if folds else "-"
        ours = f"{errors(result)}{spread:>13}{result['within_bound_pct']:8.1f} %{result['fit_s']:7.1f}"
        lines.append(f"{result['kind']:{width}}{ours} |{errors(result['paper']) if result['paper'] else ''}")
    return "\n".join(lines)
