import math

import numpy as np
import pytest

from coolward.daemon.clock import VirtualClock
from coolward.drivers.simulated import SimulatedDevice, SimulatedDriver
from coolward.plugins import CoolwardError, Kind, Signal
from coolward.sim.hall.room import Hall
from coolward.sim.paper.room import PaperRoom
from coolward.sim.scenarios import FAULTS, open_scenario
from coolward.sim.simulation import Score, SimulatedPoint, Simulation, site_of, wiring_of
from coolward.sim.workload import open_workload
from support.plants import MixedRoom, layout, played

any_room = pytest.mark.parametrize("build", [PaperRoom, MixedRoom, lambda: Hall(1, "20x4")])


class Rig:
    def __init__(self, plant, scenario=None, warm_up_s=0):
        self.clock = VirtualClock()
        site, workload = site_of(plant.layout, "test"), open_workload(None, plant.layout, 0)
        played = open_scenario(scenario, plant.layout, 3 * 3600)
        self.room = Simulation(plant, site, workload, self.clock, 0, played, warm_up_s)

    def read(self, signal, at_s):
        self.clock.elapsed_s = at_s
        return self.room.read()[self.room.sensors.places[signal]]

    def set_all(self, kind, value):
        for unit in range(4):
            self.room.write(unit, kind, value)


def test_sensors_have_a_tenth_of_noise_and_resolution():
    rig = Rig(PaperRoom())
    readings = np.array([rig.read(Signal.INLET, 0) for _ in range(50)])
    assert (readings - rig.room.state.inlet_c.ravel()).std() == pytest.approx(0.104, abs=0.005)
    assert (readings == readings.round(1)).all()


def test_the_room_lags_behind_a_write():
    rig = Rig(PaperRoom())
    rig.set_all(Kind.TEMPERATURE, 22)
    assert list(rig.read(Kind.TEMPERATURE, 0)) == [22] * 4
    assert 18.5 < rig.read(Signal.SUPPLY, 60).mean() < 21
    assert rig.read(Signal.SUPPLY, 1800) == pytest.approx(22, abs=0.4)


def test_the_wiring_has_only_what_the_site_has():
    room = Rig(Hall(1, "20x4+fixed")).room
    wiring = wiring_of(room, without={Signal.RACK_POWER})
    assert {kind for _, kind in wiring.outputs} == {Kind.TEMPERATURE, Kind.HUMIDITY}
    assert not {each.signal for each in wiring.inputs} & {Signal.RACK_POWER, Kind.FAN}
    assert wiring.inputs[4].name == "rack02 inlet 2"


def test_energy_counts_after_the_warm_up_and_heat_from_the_start():
    rig = Rig(MixedRoom(), warm_up_s=3600)
    score, cooling_kw = Score(rig.room), []
    for time_s in range(10, 7201, 10):
        rig.set_all(Kind.TEMPERATURE, 30 if time_s <= 600 else 18)
        rig.read(Signal.INLET, time_s)
        score.catch_up()
        cooling_kw.append(rig.room.state.cooling_kw)
    summary = score.summary("none")
    assert summary["cooling_kwh"] == pytest.approx(np.mean(cooling_kw[360:]), abs=0.001)
    assert (summary["hours"], summary["mean_supply_c"]) == (1, 18)
    assert 8 < summary["minutes_over_redline"] < 10
    assert summary["max_inlet_c"] > 31
    assert 2 < summary["degree_minutes_over_redline"] / summary["minutes_over_redline"] < 5


def test_a_plants_failure_ends_the_run():
    class Breaks(MixedRoom):
        def step(self, supply_c, fan_pct, rack_kw, seconds):
            if supply_c.max() > 19:
                raise CoolwardError("too warm for me")
            return super().step(supply_c, fan_pct, rack_kw, seconds)

    with pytest.raises(CoolwardError, match="too warm for me"):
        played(Breaks(), "trim-respond", 8000)


@any_room
@pytest.mark.parametrize("name", ["unit-fails:unit=2", "chilled-water-loss", "load-step:row=2"])
def test_a_fault_heats_any_room_and_passes(build, name):
    well, faulty = Rig(build()), Rig(build(), name)
    extra_k = [(faulty.read(Signal.INLET, at_s) - well.read(Signal.INLET, at_s)).max() for at_s in (3600, 4200, 10800)]
    assert extra_k[0] == 0
    assert extra_k[1] > 0.3
    assert extra_k[2] < 0.15


@any_room
def test_a_failed_unit_says_so(build):
    rig = Rig(build(), "unit-fails:unit=2:at_h=0:for_h=0.1")
    assert [list(rig.read(Signal.RUNNING, at_s)) for at_s in (10, 400)] == [[1, 0, 1, 1], [1, 1, 1, 1]]


@any_room
def test_a_deaf_unit_shows_its_setpoint_and_ignores_it(build):
    rig = Rig(build(), "setpoint-ignored:unit=1:at_h=0")
    rig.read(Signal.INLET, 10)
    rig.set_all(Kind.TEMPERATURE, 20)
    assert rig.read(Signal.SUPPLY, 1800) == pytest.approx([18, 20, 20, 20], abs=0.4)
    assert list(rig.read(Kind.TEMPERATURE, 1800)) == [20] * 4


@pytest.mark.parametrize(("name", "error_k"), [("dropout", math.nan), ("stuck", -4), ("drift", -0.5)])
def test_a_sensor_fault_takes_the_hottest_and_a_tenth_of_the_rest(name, error_k):
    well, faulty = Rig(MixedRoom()), Rig(MixedRoom(), f"sensor-{name}:at_h=0")
    hottest = well.room.state.inlet_c.round(1).argmax()
    for rig in (well, faulty):
        rig.set_all(Kind.TEMPERATURE, 22)
    errors_k = faulty.read(Signal.INLET, 3600) - well.read(Signal.INLET, 3600)
    assert errors_k[hottest] == pytest.approx(error_k, abs=0.35, nan_ok=True)
    assert np.count_nonzero(errors_k) in (6, 7)


@pytest.mark.parametrize("name", FAULTS)
def test_the_daemon_runs_through_every_scenario(name):
    result = played(MixedRoom(), "trim-respond", 1.5, scenario=name)
    assert (result["hours"], result["failure"]) == (1.5, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("unit-fail", "Did you mean unit-fails"),
        ("unit-fails:unit=5", "no unit 5. Choose from 1 to 4"),
        ("load-step:row=0", "row: Input should be greater"),
        ("load-step:when=3", "Its options are at_h"),
        ("load-step:at_h=1", "after the run ends"),
    ],
)
def test_a_bad_scenario_is_explained(text, message):
    with pytest.raises(CoolwardError, match=message):
        open_scenario(text, layout(), 3600)


async def test_the_registered_driver_serves_a_room_to_a_site_file():
    device = SimulatedDevice(driver="sim", room="hall:8x2")
    inlet, setpoint = SimulatedPoint(signal="inlet", owner=7, inlet=1), SimulatedPoint(signal="fan_setpoint", owner=1)
    link = SimulatedDriver().link(device, [inlet, setpoint])
    assert await link.write(setpoint, 70) == 70
    inlet_c, fan_pct = (await link.read()).raw
    assert (18 < inlet_c < 27, fan_pct) == (True, 70)
    with pytest.raises(CoolwardError, match="no inlet with owner 8"):
        SimulatedDriver().link(device, [SimulatedPoint(signal="inlet", owner=8)])
