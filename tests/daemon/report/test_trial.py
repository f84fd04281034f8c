from dataclasses import replace

import numpy as np
import pytest

from coolward.daemon.report.trial import estimate_saving, pair_blocks
from support.trials import daemon_trial, simulate_trial


def exact(pairs=10):
    """Cooling is 0.4 of the load, and 20 kW less under the policy."""
    periods, _ = simulate_trial(0, pairs)
    return replace(periods, cooling_kw=0.4 * periods.it_kw - 20 * (periods.arm == "policy"))


@pytest.mark.parametrize(("effort", "it_metered"), [(0, True), (0.03, True), (0, False)])
def test_the_interval_holds_the_truth_19_times_in_20(effort, it_metered):
    held = []
    for seed in range(400):
        periods, true_kw = simulate_trial(seed, 8, effort, it_metered=it_metered)
        if found := estimate_saving(pair_blocks(periods)):
            held.append(abs(found.kw - true_kw) <= found.margin_kw)
    assert len(held) > 390
    assert 0.92 <= np.mean(held) <= 0.98  # three standard errors either side


def test_a_lighter_load_is_not_a_saving():
    periods = exact()
    lighter_kw = 15 * (periods.arm == "policy")
    periods = replace(periods, it_kw=periods.it_kw - lighter_kw, cooling_kw=periods.cooling_kw - 0.4 * lighter_kw)
    assert estimate_saving(pair_blocks(periods)).kw == pytest.approx(20)


def test_the_time_after_a_switch_or_a_restart_is_left_out():
    periods = exact()
    periods.cooling_kw[np.arange(len(periods.at)) % 144 < 24] += 500
    periods.gap_s[70], periods.cooling_kw[70:94] = 600, 900
    assert estimate_saving(pair_blocks(periods)).kw == pytest.approx(20)
    assert estimate_saving(pair_blocks(periods, settle_s=0)).kw != pytest.approx(20)


@pytest.mark.parametrize(("field", "value"), [("control", False), ("cooling_metered", False), ("cooling_kw", np.nan)])
def test_a_block_that_is_mostly_unusable_takes_its_pair_with_it(field, value):
    periods = exact()
    getattr(periods, field)[:100] = value
    pairs = pair_blocks(periods)
    assert (len(pairs.at), estimate_saving(pairs).kw) == (9, pytest.approx(20))


def test_a_trial_that_starts_again_makes_new_pairs():
    periods = exact()
    assert len(pair_blocks(replace(periods, block=periods.block % 2)).at) == 10


def test_too_little_to_tell():
    periods = exact(3)
    assert estimate_saving(pair_blocks(periods)) is None
    assert pair_blocks(replace(periods, control=~periods.control)) is None


@pytest.mark.parametrize("swing_kw", [0, 30])
def test_a_load_that_repeats_exactly(swing_kw):
    periods = exact()
    it_kw = 150 + swing_kw * (periods.block % 2) * (1 + (periods.arm == "policy"))
    periods = replace(periods, it_kw=it_kw, cooling_kw=0.4 * it_kw - 20 * (periods.arm == "policy"))
    found = estimate_saving(pair_blocks(periods))
    assert (found.kw, found.margin_kw) == pytest.approx((20, 0), abs=1e-6)


def test_arms_that_never_changed_places_cannot_be_told_from_the_time_of_day():
    periods = exact()
    periods = replace(
        periods, arm=np.where(periods.block % 2, "policy", "baseline"), it_kw=150 + 30 * (periods.block % 2)
    )
    assert estimate_saving(pair_blocks(periods)) is None


@pytest.mark.slow
async def test_a_trial_through_the_daemon_finds_the_true_saving():
    periods, true_kw = await daemon_trial(0, "trim-respond")
    assert estimate_saving(pair_blocks(periods)).kw == pytest.approx(true_kw, rel=0.03)
