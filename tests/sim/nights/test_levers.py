"""Bad nights in halls with groups, run commands and chilled water."""

import math

import numpy as np
import pytest

from coolward.daemon.config.installation import PolicyChoice
from coolward.plugins import Kind
from coolward.sim.bench import case as cases
from coolward.sim.nights import verdict
from coolward.sim.nights.devices import Network
from coolward.sim.nights.draw import Plan, draw
from coolward.sim.nights.faults import people, service, units
from coolward.sim.nights.faults.chiller import ChillerTrip
from coolward.sim.nights.night import Night
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
from coolward.sim.workload import open_workload

FLOOR, WATER = 6, 7  # in `Site.owners`


def hall(traits="colocation"):
    return open_room(f"hall:12x6+{traits}", 1, cases.registry())


def night_with(*faults, seconds=3600, traits="colocation"):
    layout = hall(traits).layout
    site, workload = site_of(layout, "hall"), open_workload("synthetic-swing", layout, 1)
    return Night(
        Plan(Network(12, 6, True, len(site.owners) - 6), 0, faults), lambda: hall(traits), site, workload, 1, seconds, 0
    )


def at(room, time_s):
    room.clock.elapsed_s = time_s
    room.advance()
    return room


def test_the_draw_has_every_fault_of_the_levers():
    plant = hall()
    site = site_of(plant.layout, "hall")
    drawn = " ".join(str(fault) for seed in range(60) for fault in draw(seed, plant, site, 14_400).faults)
    for words in ("the chiller trips", "will not start", "of the floor", "every valve", " bms"):
        assert words in drawn


def test_a_unit_that_will_not_start_is_the_one_that_was_stopped():
    room = night_with(units.WillNotStart(100, 1000, [2, 5])).room
    room.deliver(5, Kind.RUN, 0)
    at(room, 200).deliver(5, Kind.RUN, 1)
    assert at(room, 990).running[[2, 5]].tolist() == [True, False]
    assert at(room, 1060).running[5]


@pytest.mark.parametrize(
    ("setpoint", "words"),
    [
        ((FLOOR, Kind.PRESSURE, 15), "the floor pressure 15"),
        ((WATER, Kind.WATER, 9), "the water water 9"),
        ((2, Kind.RUN, 0), "unit 3 run 0"),
    ],
)
def test_a_lever_that_is_not_handed_back_fails_the_night(setpoint, words):
    night = night_with()
    night.room.deliver(*setpoint)
    assert verdict.judge(night.room, night.twin, (), None)["abandoned"] == [words]


def test_every_lever_is_handed_back_after_a_rename_a_hold_and_a_kill():
    night = night_with(
        service.Reload(1500, 1500, renames=True), people.Hold(2000, math.inf, 0, False), service.Kill(3000, 3000)
    )
    assert night.play(PolicyChoice("trim-respond", {}), cases.registry())["reasons"] == []
    assert {Kind.PRESSURE, Kind.WATER} <= {kind for _, _, kind, _ in night.room.delivered}
    assert (night.room.setpoint(FLOOR, Kind.PRESSURE), night.room.setpoint(WATER, Kind.WATER)) == (20, 7)


def test_a_trip_is_ridden_through_for_less_time_than_on_the_fallbacks_and_no_worse_than_a_hand_back():
    night = night_with(ChillerTrip(5400, 7200), seconds=7200, traits="water-reset")
    result = night.play(PolicyChoice("trim-respond", {}), cases.registry())
    trip = result["trip"]
    assert result["reasons"] == [] and 1 < trip["ride_through_min"] < trip["twin_ride_through_min"] < 30
    assert trip["max_inlet_c"] == pytest.approx(trip["handed_back_max_inlet_c"], abs=2)


def test_a_trip_that_a_hand_back_would_have_eased_fails_the_night():
    night = night_with()
    for room, inlet_c in ((night.room, 33), (night.twin, 30)):
        room.trip.hottest_c = np.full((12, 3), inlet_c)
    assert verdict.with_trip({"reasons": []}, night.room, night.twin, night.twin)["verdict"] == "failed"
    assert verdict.with_trip({"reasons": []}, night.room, night.twin, night.room)["verdict"] == "passed"
