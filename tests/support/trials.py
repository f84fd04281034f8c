"""Trials in a simulated hall whose true saving is known, because both arms are worked out for every moment."""

from functools import partial

import numpy as np
from scipy.signal import lfilter

from coolward.daemon.config.operator_settings import Trial
from coolward.daemon.history.reader import Periods
from coolward.plugins.physics import cooling_power_kw
from coolward.sim.workload.trace import Series
from support.reported import reported

STEP_S = 300.0
UNITS = 4


def _wander(rng, steps, hours):
    """Noise of size 1 that remembers for this long."""
    keep = np.exp(-STEP_S / (3600 * hours))
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=steps), zi=[keep * rng.normal()])[0]


def simulate_trial(seed, pairs, effort=1.0, it_metered=True):
    """Returns the periods and the true saving in kW. The policy ramps up for 90 minutes; `effort` 0 is the baseline."""
    rng = np.random.default_rng(seed)
    per_block = round(12 * 3600 / STEP_S)
    steps = np.arange(2 * pairs * per_block)
    days = steps * STEP_S / 86400 + rng.random()
    block = steps // per_block
    is_policy = (block + rng.integers(2, size=pairs)[block // 2]) % 2 == 1
    weekend = (days + rng.integers(7)) % 7 >= 5
    it_kw = 150 * (1 + 0.15 * np.sin(2 * np.pi * days) - 0.1 * weekend + 0.06 * _wander(rng, len(steps), 6))
    weather = 1 + 0.08 * np.sin(2 * np.pi * days - 1) + 0.1 * _wander(rng, len(steps), 48)  # nobody measures it

    def cooling_kw(share):
        return weather * UNITS * cooling_power_kw(it_kw / UNITS, 18 + 5 * share, 100 - 35 * share)

    ramp = np.minimum((steps - np.maximum.accumulate(np.where(is_policy, 0, steps))) * STEP_S / 5400, 1)
    true_kw = float(np.mean(cooling_kw(0) - cooling_kw(effort)))
    yes, zeros = np.ones(len(steps), bool), np.zeros(len(steps))
    periods = Periods(
        at=1.8e9 + steps * STEP_S,
        seconds=zeros + STEP_S,
        control=yes,
        policy=np.full(len(steps), "mpc"),
        arm=np.where(is_policy, "policy", "baseline"),
        block=block.astype(float),
        it_kw=it_kw * rng.normal(1, 0.01, len(steps)),
        it_metered=yes & it_metered,
        cooling_kw=cooling_kw(effort * ramp) * rng.normal(1, 0.02, len(steps)),
        cooling_metered=yes.copy(),
        fallback_kw=cooling_kw(0),
        supply_c=18 + 5 * effort * ramp,
        fan_pct=100 - 35 * effort * ramp,
        mean_inlet_c=19 + 5 * effort * ramp,
        max_inlet_c=21 + 5 * effort * ramp,
        **{
            name: zeros.copy() for name in ("gap_s", "saving_margin_kw", "excess_k", "shortfall_k", "over_s", "blind_s")
        },
    )
    return periods, true_kw


def daemon_trial(seed, policy, days=6):
    """The same through the daemon, its guard and its history. The truth is a run of each arm alone on the same load."""
    times_s = np.arange(0, (days + 1) * 86400, STEP_S)
    wander = _wander(np.random.default_rng(seed), len(times_s), 6)
    share = np.clip(0.5 + 0.15 * np.sin(2 * np.pi * times_s / 86400) + 0.12 * wander, 0.05, 1)
    play = partial(
        reported,
        "hall:8x2",
        hours=24 * days,
        seed=seed,
        trace=Series("wandering", times_s, share[:, None]),
        poll_s=STEP_S,
    )
    return play(policy, trial=Trial(seed=seed))[1], 0 if policy == "fixed" else play("fixed")[2] - play(policy)[2]
