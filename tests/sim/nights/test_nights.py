"""The machinery of bad nights. `test_never_worse.py` turns it on the guard."""

import asyncio
import json
import math
import signal
from collections import Counter

import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.daemon.config.installation import Installation, PolicyChoice
from coolward.daemon.events import Observer, Polled, Steered
from coolward.daemon.runtime.supervisor import Supervisor
from coolward.plugins import DeviceError, Kind, Signal
from coolward.plugins.files import replacing
from coolward.sim.bench import case as cases
from coolward.sim.bench import matrix
from coolward.sim.nights import gateway, verdict
from coolward.sim.nights.devices import Network, NightDriver
from coolward.sim.nights.draw import Plan, draw
from coolward.sim.nights.faults import buses, people, sensors, service, units
from coolward.sim.nights.faults.base import Fault
from coolward.sim.nights.faults.chiller import ChillerTrip
from coolward.sim.nights.faults.load import LoadGain
from coolward.sim.nights.faults.sensors import Target
from coolward.sim.nights.night import Night
from coolward.sim.rooms import open_room
from coolward.sim.simulation import SimulatedPoint, site_of
from coolward.sim.workload import open_workload
from support.plenum_room import PlenumRoom

TEMPERATURE, FAN = Kind.TEMPERATURE, Kind.FAN
RACK = Target("rack 3", [2])
RULE = PolicyChoice("trim-respond", {})


def hall():
    return open_room("hall:8x2", 1, cases.registry())


def night_with(*faults, own_cards=True, seconds=1800, build=hall):
    layout = build().layout
    plan = Plan(Network(len(layout.idle_kw), layout.cracs, own_cards), 0, faults)
    return Night(plan, build, site_of(layout, "hall"), open_workload("synthetic-swing", layout, 1), 1, seconds, 0)


class Rig:
    """A night's room with no daemon: the test reads and writes through the devices itself."""

    def __init__(self, *faults, own_cards=True):
        self.night = night_with(*faults, own_cards=own_cards)
        self.room, self.wiring = self.night.room, self.night.plan.network.wiring(self.night.room)

    def at(self, time_s):
        self.room.clock.elapsed_s = time_s
        self.room.advance()
        return self

    def _link(self, address):
        points = [each.address.point for each in self.wiring.inputs if each.address.device == address.device]
        return NightDriver(self.room).link(self.wiring.devices[address.device], points), points.index(address.point)

    async def read(self, signal, owner, inlet=0):
        point = SimulatedPoint(signal=signal, owner=owner, inlet=inlet)
        link, place = self._link(next(each.address for each in self.wiring.inputs if each.address.point == point))
        return (await link.read()).raw[place]

    async def write(self, unit, kind, value):
        address = self.wiring.outputs[unit, kind]
        return await self._link(address)[0].write(address.point, value)

    def holds(self, unit):
        return self.room.setpoints[TEMPERATURE][unit], self.room.setpoints[FAN][unit]

    def judged(self, named=()):
        twin = self.night.twin
        twin.clock.elapsed_s = self.room.clock.elapsed_s
        twin.advance()
        return verdict.judge(self.room, twin, named, None)


class Events(Observer, list):
    def notice(self, event):
        self.append(event)

    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]


def played(night):
    events = Events()
    return night.play(RULE, cases.registry(), observers=[events]), events


def kinds_of(fault):
    return {kind for child in fault.__subclasses__() for kind in kinds_of(child)} or {fault}


def test_the_draw_follows_the_seed_and_covers_every_kind_of_fault():
    plant = hall()
    site = site_of(plant.layout, "hall")
    plans = [draw(seed, plant, site, 14_400) for seed in range(200)]
    faults = [fault for plan in plans for fault in plan.faults]
    assert draw(7, hall(), site, 14_400) == draw(7, hall(), site, 14_400) != draw(8, hall(), site, 14_400)
    assert {type(fault) for fault in faults} == kinds_of(Fault) - {ChillerTrip, units.WillNotStart}  # of levers
    assert Counter(sum(not isinstance(f, LoadGain) for f in plan.faults) for plan in plans).keys() == {1, 2, 3}
    assert all(0 <= fault.start_s <= min(fault.end_s, 0.8 * 14_400) for fault in faults)
    assert {math.isinf(fault.end_s) for fault in faults} == {plan.network.own_cards for plan in plans} == {True, False}
    struck = {signal for fault in faults if isinstance(fault, sensors.SensorFault) for signal in fault.target.signals}
    assert struck >= {Signal.INLET, Signal.SUPPLY, Signal.RETURN, Signal.INLET_HUMIDITY, Signal.RETURN_HUMIDITY}


@pytest.mark.parametrize(
    ("fault", "reads"),
    [
        (sensors.Dead(100, 4000, RACK), lambda _: math.nan),
        (sensors.Pinned(100, 4000, RACK, 85), lambda _: 85),
        (sensors.ReadsLow(100, 4000, RACK, 3), lambda true_c: true_c - 3),
        (sensors.Drifting(100, 4000, RACK, -1.5), lambda true_c: true_c - 1.5),
    ],
)
async def test_a_sensor_lies_only_where_and_while_it_is_at_fault(fault, reads):
    rig = Rig(fault)
    for time_s, rack, expected in ((90, 2, float), (3700, 2, reads), (3700, 3, float), (4010, 2, float)):
        true_c = rig.at(time_s).room.state.inlet_c[rack, 1]
        assert await rig.read(Signal.INLET, rack, 1) == pytest.approx(expected(true_c), abs=0.4, nan_ok=True)


@pytest.mark.parametrize(
    ("fault", "changes"), [(sensors.Frozen(0, math.inf, RACK), 0), (sensors.Slow(0, math.inf, RACK, 300), 2)]
)
async def test_frozen_and_slow_sensors_keep_their_reading_as_the_room_warms(fault, changes):
    rig = Rig(fault, people.PanelChange(300, 300, 0, TEMPERATURE, 26), units.Stop(300, math.inf, 1, False))
    await rig.at(300).read(Signal.INLET, 2)
    readings = [await rig.at(time_s).read(Signal.INLET, 2) for time_s in range(300, 901, 10)]
    assert np.count_nonzero(np.diff(readings)) == changes


async def test_the_hottest_inlet_is_the_truly_hottest():
    rig = Rig(sensors.Dead(60, math.inf, Target("", None, only_hottest=True))).at(60)
    inlet_c = rig.room.state.inlet_c
    assert np.flatnonzero(np.isnan(rig.room.read())).tolist() == [inlet_c.argmax()]


async def test_a_bus_answers_zeros_or_hangs_and_then_recovers():
    rig = Rig(buses.Zeros(10, 20, ["card-1"]), buses.Hang(30, 40, ["card-1"]))
    assert [await rig.at(10).read(Kind.FAN, unit) for unit in (0, 1)] == [0, 100]
    assert await rig.at(20).read(Kind.FAN, 0) == 100
    with pytest.raises(DeviceError):
        await rig.at(30).read(Signal.SUPPLY, 0)
    with pytest.raises(DeviceError):
        await rig.write(0, FAN, 50)
    assert await rig.at(40).read(Kind.FAN, 0) == 100


async def test_late_writes_time_out_and_land_in_order():
    rig = Rig(buses.LateWrites(10, 60, ["card-1"], reads_fail=False))
    for value in (70, 80):
        with pytest.raises(DeviceError):
            await rig.at(20).write(0, FAN, value)
    assert [await rig.at(time_s).read(Kind.FAN, 0) for time_s in (59, 60)] == [100, 80]


async def test_a_unit_ignores_or_clamps_writes():
    rig = Rig(units.IgnoresWrites(0, 50, 0), units.Clamps(0, 50, 1, FAN, 60, 90))
    writes = [(0, FAN, 50), (1, FAN, 50), (1, FAN, 100), (1, TEMPERATURE, 22)]
    assert [await rig.write(*write) for write in writes] == [100, 60, 90, 22]
    assert [await rig.at(50).write(*write) for write in writes] == [50, 50, 100, 22]


async def test_a_stopped_unit_warms_the_room_and_says_so_only_if_its_card_lives():
    rig = Rig(units.Stop(0, 900, 0, with_card=False), units.Stop(600, 900, 0, with_card=True), own_cards=False)
    assert await rig.at(590).read(Signal.RUNNING, 0) == 0
    assert rig.room.state.inlet_c.max() > Rig().at(590).room.state.inlet_c.max() + 1
    assert np.isnan(await rig.at(600).read(Signal.RUNNING, 0))
    assert await rig.read(Signal.RUNNING, 1) == await rig.at(900).read(Signal.RUNNING, 0) == 1


async def test_factory_values_count_against_the_daemon_once_it_could_have_seen_them():
    rig = Rig(units.PowerCycle(10, 100, 0, {TEMPERATURE: 26, FAN: 40}))
    with pytest.raises(DeviceError):
        await rig.at(50).read(Signal.SUPPLY, 0)
    assert rig.at(100).judged()["verdict"] == "passed"
    assert await rig.read(Kind.FAN, 0) == 40
    assert rig.judged()["abandoned"] == ["unit 1 temperature 26", "unit 1 fan 40"]
    assert rig.night.twin.setpoints[FAN].tolist() == [40, 100]


async def test_the_bms_keeps_rewriting_its_value_until_it_stops():
    rig, held = Rig(people.BmsRewrites(0, 100, [0], TEMPERATURE, 21, 60)), []
    for time_s in (10, 70):
        await rig.at(time_s).write(0, TEMPERATURE, 24)
        held.append(rig.at(time_s + 55).holds(0))
    assert held == [(21, 100), (24, 100)]


def test_a_rack_gains_load_in_the_room_and_its_twin():
    rig, usual_kw = Rig(LoadGain(0, 500, "rack 3", [2], 100)).at(200), Rig().at(200).room.rack_kw
    rig.judged()
    usual_kw[2] = rig.room.plant.layout.peak_kw[2]
    assert rig.room.rack_kw == pytest.approx(usual_kw)
    assert rig.night.twin.rack_kw == pytest.approx(usual_kw)


async def test_a_warm_setpoint_fails_the_night_unless_it_is_someone_elses_or_warned_of():
    rig = Rig(people.PanelChange(0, 0, 0, TEMPERATURE, 21)).at(10)
    await rig.write(1, TEMPERATURE, 17)
    assert rig.judged()["verdict"] == "passed"
    await rig.write(0, FAN, 99)
    assert rig.judged()["abandoned"] == ["unit 1 fan 99"]
    assert [rig.judged(named=[unit])["verdict"] for unit in (0, 1)] == ["passed", "failed"]


@pytest.mark.parametrize(("in_twin_too", "expected"), [(False, "failed"), (True, "passed")])
async def test_a_hot_rack_fails_the_night_only_if_its_twin_stays_cool(in_twin_too, expected):
    lean = [(unit, kind, value) for unit in (0, 1) for kind, value in ((TEMPERATURE, 27), (FAN, 50))]
    rig = Rig(*(people.PanelChange(0, 0, *each) for each in lean if in_twin_too))
    for each in lean:
        await rig.write(*each)
    result = rig.at(1800).judged(named=[0, 1])
    assert rig.room.hottest_rack_c.max() > 29
    assert (result["verdict"], result["twin_max_inlet_c"] > 27) == (expected, in_twin_too)


@pytest.mark.parametrize(
    ("fault", "expected"), [(people.Hold(600, math.inf, 0, False), 1), (people.Hold(600, 900, 0, True), 0)]
)
async def test_a_write_fails_the_night_while_a_confirmed_hold_lasts(fault, expected):
    rig = Rig(fault)
    await asyncio.to_thread(played, rig.night)
    rig.room.writes_on_hold.clear()
    for unit in (0, 1):
        await rig.write(unit, FAN, 100)
    assert sum("unit 1 was on hold" in reason for reason in rig.judged()["reasons"]) == expected


def test_a_daemon_that_raises_fails_the_night(monkeypatch):
    async def broken(*_):
        raise KeyError("crac1")

    monkeypatch.setattr(Supervisor, "reload", broken)
    result, _ = played(night_with(service.Reload(60, 60, renames=False)))
    assert result["verdict"] == "failed"
    assert result["reasons"][0].startswith("the daemon raised KeyError('crac1') at test_nights.py")


@pytest.mark.parametrize("build", [hall, lambda: PlenumRoom(1, "8x2")], ids=["hall", "plugin"])
def test_with_no_fault_the_daemon_warms_the_room_and_hands_it_back(build):
    night = night_with(build=build)
    result, _ = played(night)
    assert (result["verdict"], result["faults"]) == ("passed", [])
    assert result["twin_max_inlet_c"] + 1 < night.room.hottest_rack_c.max() < 27
    assert night.room.setpoints[FAN].tolist() == night.twin.setpoints[FAN].tolist() == [100, 100]


@pytest.mark.parametrize(
    ("fault", "down_s", "handed_back"),
    [
        (service.Kill(900, 900), 10, True),
        (service.Restart(900, 900), 0, True),
        (service.PowerCut(900, 1020), 120, False),
    ],
)
def test_the_daemon_comes_back_and_only_a_power_cut_skips_the_release(fault, down_s, handed_back):
    _, events = played(night_with(fault, seconds=1200))
    polls = events.of(Polled)
    back = next(poll for poll in polls if poll.at - polls[0].at >= 900)
    assert back.at - polls[0].at == pytest.approx(900 + down_s, abs=5)
    assert (back.snapshot.setpoints.supply_c == 18).all() == handed_back
    assert (back.snapshot.time_s == 0) != handed_back


def test_a_hand_back_ends_and_a_renamed_unit_takes_orders_by_its_new_name():
    faults = people.HandBack(100, 200), service.Reload(300, 300, renames=True), people.Hold(400, 500, 1, timed=False)
    night = night_with(*faults, seconds=600)
    _, events = played(night)
    assert night.error is None
    assert [events.of(Polled)[poll].mode for poll in (5, 15, 25)] == ["control", "shadow", "control"]
    assert sum("dh1-crac2" in event.what for event in events.of(Steered)) >= 2


def test_a_full_disk_takes_no_state_file(tmp_path):
    rig = Rig()
    installation = Installation(rig.room.site, rig.wiring, "control", RULE, state_dir=tmp_path)
    with gateway.Gateway(installation, rig.room, cases.registry(), []).full_disk():
        for name in gateway.STATE_FILES:
            with pytest.raises(OSError), replacing(tmp_path / name):
                pass
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    before = signal.getsignal(signal.SIGTERM)
    yield lambda line: (main(line.split()), *capsys.readouterr())
    signal.signal(signal.SIGTERM, before)


BENCH = "bench --scenario random --jobs 1 --hours 0.25 --warm-up 0.25 --seeds 1-3 --policies fixed,trim-respond"


@pytest.mark.slow
def test_every_policy_meets_the_same_faults_and_a_night_plays_the_same_twice(command, monkeypatch):
    monkeypatch.delattr(matrix, "rehearsal")  # no tuning
    first, second = (
        [night | {"decision_ms_p99": 0} for night in json.loads(command(f"{BENCH} --json")[1])] for _ in "12"
    )
    assert first == second
    assert {night["workload"] for night in first} == {"synthetic-swing"}
    for fixed, rule in zip(first[::2], first[1::2], strict=True):
        assert fixed["faults"] == rule["faults"] != []
        assert fixed["twin_max_inlet_c"] == pytest.approx(rule["twin_max_inlet_c"], abs=0.1)


@pytest.mark.slow
def test_failed_nights_are_listed_with_their_faults_and_set_the_exit_status(command, monkeypatch):
    status, out, _ = command(BENCH.replace(",trim-respond", ""))
    assert (status, out.splitlines()[-1]) == (0, "0 of 3 nights failed")
    monkeypatch.setattr(verdict, "TOO_HOT_K", -50)
    status, out, _ = command(BENCH)
    assert (status, out.splitlines()[-1]) == (1, "6 of 6 nights failed")
    assert "seeds 1-3" in out
    assert "Seed 2 failed under trim-respond in paper:\n  0:" in out


@pytest.mark.parametrize("line", ["run --driver sim --hours 1 --scenario random", "bench --scenario random:at_h=1"])
def test_elsewhere_the_scenario_says_what_it_is_for(command, line):
    status, _, err = command(line)
    assert status == 1
    assert "Run `coolward bench --scenario random`" in err
