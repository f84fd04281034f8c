from dataclasses import replace

import numpy as np
import pytest

from coolward.daemon.clock import VirtualClock
from coolward.plugins import CoolwardError, Registry, Signal
from coolward.plugins.physics import AIR_KJ_PER_M3K, PAPER_COP
from coolward.sim.bench.case import Case, play
from coolward.sim.checked_plant import CheckedPlant
from coolward.sim.hall.room import Hall
from coolward.sim.rooms import for_policy, open_room
from coolward.sim.simulation import Simulation, site_of
from coolward.sim.workload import open_workload
from support.plants import MixedRoom, layout, played


def inputs(hall, supply_c=18, fan_pct=100):
    units = hall.layout.cracs
    return np.full(units, supply_c, float), np.full(units, fan_pct, float), np.array(hall.layout.peak_kw)


def simulated(plant):
    clock = VirtualClock()
    return Simulation(plant, site_of(plant.layout, "test"), open_workload(None, plant.layout, 0), clock, 0), clock


def shown(room, signal):
    return room.read()[room.sensors.places[signal]]


def polls(plant, signal, count, every_s=10):
    room, clock = simulated(plant)
    for _ in range(count):
        clock.elapsed_s += every_s
        yield shown(room, signal)


@pytest.mark.parametrize("seed", range(4))
def test_warmer_air_saves_little_on_fixed_water_and_much_on_dx(seed):
    def gain(name):
        hall = Hall(seed, name)
        cool, warm = (np.sum(hall.steady(*inputs(hall, supply_c, 60)).cooling_kw) for supply_c in (18, 26))
        return 1 - warm / cool

    assert 0 < gain("20x4+chilled-water") < 0.03 < gain("20x4+half-water") < gain("20x4")


def test_a_valve_opens_for_colder_air_and_is_open_when_the_setpoint_is_missed():
    hall = Hall(1, "20x4+chilled-water")
    warm, cool, missed = (hall.steady(*inputs(hall, supply_c)) for supply_c in (24, 18, 5))
    assert (warm.valve_pct < cool.valve_pct).all() and (cool.valve_pct < 60).all()
    assert (missed.supply_c > missed.water_c).all()
    assert missed.valve_pct == pytest.approx(100, abs=1)


def test_the_units_take_the_heat_of_the_servers_fans_too_and_stepping_ends_where_steady_says():
    hall = Hall(2, "20x4+half-water+server-fans")
    given = inputs(hall, 24, 60)
    settled = hall.steady(*given)
    taken_kw = AIR_KJ_PER_M3K * hall.layout.airflow_m3s * 0.6 * (settled.return_c - settled.supply_c)
    assert taken_kw.sum() == pytest.approx(given[2].sum() + settled.server_fan_kw.sum(), rel=1e-5)
    assert hall.step(*given, 4 * 3600).inlet_c == pytest.approx(settled.inlet_c, abs=0.01)


def test_server_fans_follow_published_slopes_and_draw_more_air():
    slopes = []
    for seed in range(20):
        hall, plain = Hall(seed, "20x4+server-fans"), Hall(seed, "20x4")
        cool, warm = (hall.steady(*inputs(hall, supply_c)) for supply_c in (22, 29))
        gained_pct = 100 * (warm.server_fan_kw - cool.server_fan_kw).sum() / sum(hall.layout.peak_kw)
        slopes.append(gained_pct / (warm.inlet_c - cool.inlet_c).mean())
        given = inputs(hall, 29, 50)  # their added heat alone would warm the inlets by a few percent of the rise
        rise_k, plain_k = (each.steady(*given).inlet_c.mean() - 29 for each in (hall, plain))
        assert rise_k > 1.06 * plain_k
    assert 0.15 < min(slopes) < 0.35 < np.median(slopes) < 0.5 < max(slopes) < 0.75


@pytest.mark.parametrize("name", ["8x2+hunting", "8x2+hunting+chilled-water"])
def test_hunting_swings_the_supply_about_its_setpoint(name):
    hall = Hall(0, name)
    supply_c = np.array([hall.step(*inputs(hall, 20), 10).supply_c for _ in range(600)])[200:]
    assert supply_c.max(axis=0) == pytest.approx(20.7, abs=0.06)
    assert supply_c.min(axis=0) == pytest.approx(19.3, abs=0.06)


def test_slow_sensors_report_each_in_its_own_turn():
    changed = np.diff(list(polls(Hall(0, "8x2+slow-sensors+hunting"), Signal.INLET, 200)), axis=0) != 0
    turns = [set(np.flatnonzero(sensor) % 30) for sensor in changed.T]
    assert all(len(turn) == 1 for turn in turns)
    assert len(set.union(*turns)) > 10


def test_whole_degrees():
    [inlet_c] = polls(Hall(0, "8x2+whole-degrees"), Signal.INLET, 1)
    assert (inlet_c == inlet_c.round()).all()


def test_single_racks_jump_to_their_peak():
    hall = Hall(0, "20x4+jumps")
    room, _ = simulated(hall)
    at_peak = np.isclose([room.load_kw(time_s) for time_s in range(0, 86_400, 60)], hall.layout.peak_kw)
    assert np.flatnonzero(at_peak.any(axis=0)).tolist() == hall.layout.jumping_racks
    assert (at_peak.sum(axis=1) == 1).mean() > 0.2


def test_unsensed_racks_show_only_in_the_halls_meter():
    room, _ = simulated(Hall(0, "30x4+sparse+server-fans"))
    assert (len(room.site.racks), len(room.site.unsensed_racks)) == (10, 20)
    numbers = [int(rack.name.removeprefix("rack")) - 1 for rack in room.site.racks]
    assert shown(room, Signal.INLET) == pytest.approx(room.state.inlet_c[numbers].ravel(), abs=0.5)
    assert shown(room, Signal.IT_POWER) == pytest.approx(room.rack_kw.sum() + room.state.server_fan_kw.sum(), abs=0.1)


class FieldRoom(MixedRoom):
    """An outsider's, whose first rack has no sensor and is always too hot."""

    def __init__(self, **changes):
        super().__init__()
        self.layout = layout(**{"cooling": "chilled-water", "report_every_s": 120, "unsensed_racks": [0]} | changes)

    def step(self, *given):
        state = super().step(*given)
        state.inlet_c[0] = 28
        return replace(state, server_fan_kw=np.full(20, 0.5), water_c=7, valve_pct=np.full(4, 50), outdoor_c=-5)


def test_an_outside_plants_server_fans_are_metered_and_its_unsensed_heat_is_counted():
    room, _ = simulated(CheckedPlant(FieldRoom(), "outside"))
    assert shown(room, Signal.RACK_POWER) == pytest.approx(room.rack_kw[1:] + 0.5, abs=0.1)
    result = played(CheckedPlant(FieldRoom(), "outside"), "fixed", 1)
    assert result["server_fan_kwh"] == 10
    assert result["it_kwh"] == pytest.approx(played(MixedRoom(), "fixed", 1)["it_kwh"] + 10)
    assert result["total_kwh"] == pytest.approx(result["cooling_kwh"] + result["it_kwh"], abs=0.002)
    assert [result[f"{racks}minutes_over_redline"] for racks in ("", "sensed_", "unsensed_")] == [60, 0, 60]


@pytest.mark.parametrize(
    "slip", [{"cooling": "water"}, {"cooling": ["dx"]}, {"report_every_s": -1}, {"unsensed_racks": [20]}]
)
def test_a_slip_in_a_layout_is_named(slip):
    with pytest.raises(CoolwardError, match=next(iter(slip))):
        CheckedPlant(FieldRoom(**slip), "outside")


@pytest.mark.parametrize(
    ("suffix", "kinds"),
    [
        ("", {"dx"}),
        ("+field", {"chilled-water"}),
        ("+half-water", {"dx", "chilled-water"}),
        ("+declared-dx+field", {"dx"}),
        ("+declared-chilled-water", {"chilled-water"}),
        ("+field+undeclared", {None}),
    ],
)
def test_what_the_site_is_told(suffix, kinds):
    room, _ = simulated(open_room(f"hall:8x2{suffix}", 0, Registry()))
    assert {crac.cooling for crac in room.site.cracs} == kinds
    assert (room.site.cop == PAPER_COP) == ("dx" in kinds)
    assert room.site.server_fans.pct_per_k == (0.4 if "field" in suffix else 0)
    assert (room.state.water_c is not None) == ("field" in suffix or "half" in suffix)


def test_only_the_oracle_is_spared_poor_sensors():
    def sensors(policy):
        hall = for_policy(open_room("hall:9x2+field", 0, Registry()), policy, Registry()).layout
        return hall.report_every_s, hall.inlet_resolution_k, len(hall.unsensed_racks)

    assert (sensors("oracle"), sensors("mpc")) == ((None, 0.1, 0), (300, 1, 6))


def test_a_bad_night_can_be_played_where_racks_have_no_sensors():
    case = Case("fixed", "hall:9x2+sparse", "synthetic", 1, "random", hours=0.5, warm_up_hours=0)
    assert play(case, case.choice(), None)["verdict"] == "passed"
