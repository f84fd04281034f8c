"""Safety must not cost the saving, or cry wolf."""

import pytest

from support.instruments import KINDS, Instruments, flat_battery, play

HARDEST = "whole-degree and 15-minute"
MONTH = pytest.param(30 * 24, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])


@pytest.mark.parametrize("hours", [4, MONTH])
@pytest.mark.parametrize("policy", ["mpc", "trim-respond"])
@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[] if kind == HARDEST else pytest.mark.slow) for kind in KINDS]
)
def test_fault_free_days_raise_no_alarm(kind, policy, hours):
    summary, alarms = play(policy, hours, seed=7, spoil=Instruments(**KINDS[kind]))
    assert (alarms, summary["minutes_over_redline"]) == ([], 0)


@pytest.mark.slow
def test_a_flat_battery_costs_little_on_a_cool_rack_and_much_on_the_limiting_one():
    whole, cool, limiting = (
        play("mpc", 10, spoil=spoil)[0] for spoil in (Instruments(), flat_battery(), flat_battery(coolest=False))
    )
    assert cool["cooling_kwh"] < 1.02 * whole["cooling_kwh"] < limiting["cooling_kwh"] / 1.05
    assert cool["minutes_over_redline"] == limiting["minutes_over_redline"] == 0
