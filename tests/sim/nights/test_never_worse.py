"""Whatever breaks in a night, coolward leaves the hall no worse than its fallbacks would have."""

import math

import pytest

from coolward.daemon.field import suspects
from coolward.daemon.field.gateways import Gateways
from coolward.daemon.field.inlets import InletWatch
from coolward.daemon.guard import ownership, ruling
from coolward.daemon.guard.ownership import Owner
from coolward.daemon.state.orders import TimedOrders
from coolward.plugins import Kind
from coolward.sim.bench.case import Case, play
from coolward.sim.nights.night import HOURS, WARM_UP_HOURS, WORKLOAD

# Every (policy, seed) that has ever failed, followed by its room unless that was the paper's.
# `python tests/benchmarks/night.py SEED --policy NAME` shows one. A change to the draw gives a seed other faults.
ONCE_FAILED = [
    ("mpc", 158),
    ("trim-respond", 158),
    ("mpc", 452),
    ("trim-respond", 158, "hall:24x3+mixed"),
    ("trim-respond", 176, "hall:24x3+mixed"),
]

# The generated hall has humidity sensors, and less room under its redline.
SAMPLE = [
    (policy, seed, room)
    for room in ("paper", "hall:20x4")
    for policy, seeds in (("mpc", range(1, 3)), ("trim-respond", range(6, 12)))
    for seed in seeds
]


def played(policy, seed, room="paper"):
    case = Case(policy, room, WORKLOAD, seed, "random", hours=HOURS, warm_up_hours=WARM_UP_HOURS)
    return play(case, case.choice(), None)


@pytest.mark.parametrize("night", SAMPLE + ONCE_FAILED, ids=lambda night: "-".join(map(str, night)))
def test_a_bad_night_is_no_worse_than_its_twin(night):
    result = played(*night)
    assert result["reasons"] == [], result["faults"]
    assert result["failure"] is None


def believe_frozen_sensors(patch):
    patch.setattr(InletWatch, "_note_frozen", lambda *_: False)
    patch.setattr(InletWatch, "_quiet_allowance_k", lambda *_: 0)
    patch.setattr(Gateways, "unseen_k", 0)


def let_one_humidity_sensor_block_cooling(patch):
    def held_back(hall, case, current, wanted, reason):
        floors_c[case.setpoint] = hall.room.dew_floors_c[0] if case.setpoint.kind is Kind.TEMPERATURE else -math.inf
        return max(wanted, floors_c[case.setpoint]), reason

    def is_safe(setpoint, value):
        return value <= floors_c.get(setpoint, -math.inf) or real(setpoint, value)

    floors_c, real = {}, ownership.Setpoint.is_safe
    patch.setattr(suspects, "odd_humidities", lambda humidity_pct, _: humidity_pct > 100)
    patch.setattr(ruling, "_held_back", held_back)
    patch.setattr(ownership.Setpoint, "is_safe", is_safe)


def leave_a_unit_on_hold_as_it_was(patch):
    def hold(self, identity, *order):
        give(self, identity, *order)
        forgetful.append(True)

    def steered(track, steering):
        return track._replace(owner=Owner.LOCAL) if forgetful and not steering else real(track, steering)

    give, real, forgetful = TimedOrders.give, ownership.steered, []
    patch.setattr(TimedOrders, "give", hold)
    patch.setattr(ownership, "steered", steered)


@pytest.mark.parametrize(
    ("put_back", "night", "reason"),
    [
        (believe_frozen_sensors, ("trim-respond", 983, "hall:20x4"), "in the twin"),
        (let_one_humidity_sensor_block_cooling, ("trim-respond", 8, "hall:20x4"), "left warm"),
        (leave_a_unit_on_hold_as_it_was, ("trim-respond", 10, "hall:20x4"), "left warm"),
    ],
)
def test_the_check_fails_when_an_old_fault_is_put_back(monkeypatch, put_back, night, reason):
    assert night in SAMPLE or played(*night)["reasons"] == []
    put_back(monkeypatch)
    assert reason in " ".join(played(*night)["reasons"])
