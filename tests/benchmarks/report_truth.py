"""The report's figures beside the true ones, in simulated rooms.

From tests/: python -m benchmarks.report_truth [estimates|trials] [SEED ...]
"""

import sys

from coolward.daemon.config.operator_settings import Trial
from coolward.plugins import Signal
from support.reported import reported

METERS = (Signal.COOLING_POWER, Signal.CRAC_POWER)
WATER = "hall:40x4+chilled-water+server-fans"


def shown(amount):
    return f"{amount.value:5.1f} ({amount.low:.1f} to {amount.high:.1f})"


def estimates(seed):
    """A day of `mpc`, and a day in shadow mode, with and without a cooling meter."""
    for room in ("hall:40x4", WATER, f"{WATER}+fixed", f"{WATER}+undeclared", "hall:40x4+field", "energyplus:hot"):
        shadow, _, fixed_kw = reported(room, "fixed", 24, seed, mode="shadow")
        print(f"{room}, seed {seed}\n  shadow     {shown(shadow.overcooling.pct)}")
        for label, without in (("metered", ()), ("unmetered", METERS)):
            found, _, kw = reported(room, "mpc", 24, seed, without=without, learn_hours=6)
            print(f"  {label:10} {shown(found.saving.pct)}, truly {100 * (1 - kw / fixed_kw):.1f}", flush=True)


def trials(seed):
    """Eight days in a building that stores heat. The truth is a run of each arm alone, in one that stores none."""
    for room, block_hours in (("hall:12x2", 12), ("hall:12x2", 6), ("energyplus:12x2", 12), ("energyplus:12x2", 6)):
        fixed_kw, kw = (reported(room, policy, 24, seed, poll_s=150)[2] for policy in ("fixed", "oracle"))
        trial = Trial(block_hours=block_hours, seed=seed)
        found, _, _ = reported(f"{room}+slab", "oracle", 192, seed, poll_s=150, trial=trial)
        [own] = found.by_policy
        print(
            f"{room}, {block_hours} h, seed {seed}: truly {fixed_kw - kw:.2f} kW, net {shown(own.net_saving.kw)}, "
            f"after {own.stored_heat_kw:.2f} for stored heat, of {fixed_kw:.1f}; {own.net_of}",
            flush=True,
        )


if __name__ == "__main__":
    for seed in map(int, sys.argv[2:] or [1]):
        {"estimates": estimates, "trials": trials}[sys.argv[1]](seed)
