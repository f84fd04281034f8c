"""Screening readings, on made-up and on real sensors."""

import math

import numpy as np
import pytest

from coolward.daemon.sensors import Sensors
from coolward.daemon.wiring import Address, Input, Signal, Wiring
from coolward.plugins import PointConfig
from coolward.plugins.tables import read_table
from support.guard_rig import site
from support.shared import shared

NAN = math.nan


class Bench:
    def __init__(self, hall=None, **counts):
        self.site = hall or site(racks=2)
        address = Address("device", PointConfig())
        inputs = [Input("", Signal(name), owner, address) for name, count in counts.items() for owner in range(count)]
        self.sensors = Sensors(self.site, Wiring({}, inputs, {}))
        self.values = np.full(self.sensors.layout.size, NAN)

    def read(self, now=0, late=None, **signals):
        for name, values in signals.items():
            self.values[self.sensors.layout.slices[Signal(name)]] = values
        mask = np.zeros(self.values.size, bool)
        if late:
            mask[self.sensors.layout.slices[late]] = True
        return self.sensors.freeze(now, self.values, mask if late else None, np.ones(2, bool))


@pytest.mark.parametrize(
    ("reading", "good"), [(4, False), (5, True), (85, True), (120, True), (3276.7, False), (math.inf, False)]
)
def test_only_what_no_hall_can_be_is_implausible(reading, good):
    assert np.isfinite(Bench().read(inlet=[reading, 22, 22, 22]).inlet_c[0, 0]) == good


def test_a_lost_sensor_is_taken_to_be_warmer_than_it_was_and_to_follow_the_hall():
    bench = Bench()
    bench.read(inlet=[25, 21, 22, 22])
    assert list(bench.read(inlet=[NAN, 21, 22, 22]).rack_c) == [26, 22]
    assert list(bench.read(inlet=[NAN, 22, 23, 23]).rack_c) == [27, 23]
    assert np.isnan(bench.read(inlet=[NAN, NAN, 23, 23]).rack_c[0])
    assert list(bench.read(inlet=[24, 22, 23, 23]).rack_c) == [24, 23]


def test_a_sensors_last_gasp_is_hot_while_it_lasts_and_then_forgotten():
    bench = Bench()
    bench.read(inlet=[23, 21, 22, 22])
    assert list(bench.read(inlet=[85, 21, 22, 22]).rack_c) == [85, 22]
    assert list(bench.read(inlet=[0, 21, 22, 22]).rack_c) == [24, 22]


def test_a_sensor_that_sits_still_while_the_hall_warms_is_set_aside_until_it_moves():
    bench = Bench()
    bench.read(0, inlet=[20, 20, 20, 20])
    assert bench.read(1799, inlet=[20, 24.1, 24.1, 24.1]).inlet_c[0, 0] == 20
    assert np.isnan(bench.read(1800).inlet_c[0, 0])
    assert bench.read(1810, inlet=[20.1, 24, 24, 24]).inlet_c[0, 0] == 20.1


def test_a_steady_hall_and_a_stuck_hot_sensor_both_count():
    bench = Bench()
    bench.read(0, inlet=[28, 24, 24, 24])
    assert not np.isnan(bench.read(1e6).inlet_c).any()
    assert bench.read(2e6, inlet=[28, 18, 18, 18]).inlet_c[0, 0] == 28


def test_real_sensors_stuck_at_four_degrees_are_set_aside_and_healthy_ones_never():
    tables = [read_table(shared(f"data/sensors/server-{number}.csv")) for number in (121, 125, 133, 148, 166)]
    series = [
        dict(zip(table.times("Time"), table.column("Inlet_Temperature", missing=True), strict=True)) for table in tables
    ]
    hall = site(racks=5)
    bench = Bench(
        hall.model_copy(update={"racks": tuple(rack.model_copy(update={"inlets": 1}) for rack in hall.racks)})
    )
    times = sorted(set().union(*series))
    given = np.array([[readings.get(time, NAN) for readings in series] for time in times])
    kept = np.array([bench.read(time, inlet=row).inlet_c[:, 0] for time, row in zip(times, given, strict=True)])
    np.testing.assert_array_equal(kept[:, :2], given[:, :2])
    assert (given == 4).sum() > 1000 and np.isnan(kept[given == 4]).all()


def test_an_interlock_stays_on_until_it_reads_clear():
    bench = Bench(fire=2)
    seen = [bench.read(fire=values) for values in ([0, NAN], [1, 0], [NAN, 0], [0, 0])]
    assert [(snapshot.fire, snapshot.doubtful) for snapshot in seen] == [
        (False, True),
        (True, False),
        (True, True),
        (False, False),
    ]


def test_only_a_late_inlet_or_interlock_is_a_doubt():
    bench = Bench()
    assert bench.read(inlet=22, late=Signal.INLET).doubtful
    assert not bench.read(late=Signal.RACK_POWER).doubtful
    assert not bench.read(inlet=NAN, late=Signal.INLET).doubtful


def test_a_return_air_setpoint_shows_as_the_supply_that_it_leads_to():
    bench = Bench(site(racks=2, controls_on="return"))
    snapshot = bench.read(temperature_setpoint=26, supply=18, **{"return": 26.1})
    assert list(snapshot.setpoints.supply_c) == pytest.approx([17.9, 17.9])
    assert list(bench.read(supply=[18.3, 17]).setpoints.supply_c) == pytest.approx([17.9, 16.9])


def test_a_unit_keeps_its_last_known_run_state():
    bench = Bench()
    assert [list(bench.read(running=values).running) for values in ([0, NAN], [NAN, NAN])] == [[False, True]] * 2


def test_the_halls_meter_outranks_the_racks():
    assert Bench().read(rack_power=[5, 6]).it_kw == 11
    assert Bench(it_power=2).read(rack_power=[5, 6], it_power=[7, 8]).it_kw == 15
