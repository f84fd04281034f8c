"""How often the report's 95 % interval holds the true saving.

From tests/: python -m benchmarks.report_coverage [model|daemon] [SEEDS]
"""

import sys

import numpy as np

from coolward.daemon.report.trial import estimate_saving, pair_blocks
from support.trials import daemon_trial, simulate_trial


def coverage(trials):
    results = []
    for periods, true_kw in trials:
        if found := estimate_saving(*pair_blocks(periods)):
            shares = np.array([true_kw, found.kw - true_kw, found.margin_kw]) / found.baseline_kw
            results.append(100 * shares)
    true_pct, error_pct, margin_pct = np.array(results).T
    held = np.abs(error_pct) <= margin_pct
    return (
        f"true {true_pct.mean():.1f} %: held by {held.sum()} of {held.size} ({100 * held.mean():.1f} %), "
        f"median ±{np.median(margin_pct):.1f}, bias {error_pct.mean():+.2f}"
    )


def model(seeds=2000):
    for pairs, metered in (4, True), (7, True), (14, True), (28, True), (14, False):
        for effort in 0, 0.03, 1:
            runs = (simulate_trial([n, pairs, round(100 * effort)], pairs, effort, metered) for n in range(seeds))
            print(f"{pairs} pairs, IT {'' if metered else 'not '}metered, {coverage(runs)}", flush=True)


def daemon(seeds=30):
    for policy in "fixed", "trim-respond":
        print(f"{policy}, {coverage(daemon_trial(seed, policy) for seed in range(seeds))}", flush=True)


if __name__ == "__main__":
    {"model": model, "daemon": daemon}[sys.argv[1]](*map(int, sys.argv[2:]))
