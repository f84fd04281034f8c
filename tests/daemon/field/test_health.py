"""What readings are worth, on made-up and on real sensors."""

import math
from itertools import count

import numpy as np
import pytest

from coolward.daemon.config.wiring import Address, Input, Wiring
from coolward.daemon.field.health import Health
from coolward.daemon.field.layout import Layout
from coolward.daemon.field.snapshots import Snapshots
from coolward.daemon.state import sensor_memory
from coolward.plugins import CoolwardError, DeviceConfig, Kind, PointConfig, Signal
from coolward.plugins.catalogue import POINTS, Quality
from coolward.plugins.tables import read_table
from support.guard_rig import site
from support.shared import shared

NAN = math.nan
INTERVAL_S = 300
NAMED = {f"{point}_setpoint" if isinstance(point, Kind) else str(point): point for point in POINTS}


class Point(PointConfig):
    number: int


class Bench:
    """Racks of two inlets. `counts` wires further signals, and `devices` gives each rack's."""

    def __init__(self, hall=None, devices=None, report_every_s=None, **counts):
        self.site, numbers = hall or site(racks=2), count()
        devices = devices or ["gateway"] * len(self.site.racks)
        inputs = [
            Input("", NAMED[name], owner, Address(devices[owner % len(devices)], Point(number=next(numbers))), inlet)
            for name, owners in ({"inlet": len(self.site.racks)} | counts).items()
            for owner in range(owners)
            for inlet in range(self.site.racks[owner].inlets if NAMED[name].spec.per_inlet else 1)
        ]
        wiring = Wiring(dict.fromkeys(devices, DeviceConfig(driver="any", report_every_s=report_every_s)), inputs, {})
        self.layout = Layout(self.site, wiring)
        self.health, self.snapshots = Health(self.site, wiring, self.layout), Snapshots(self.site, wiring, self.layout)
        self.values, self.now = np.full(self.layout.size, NAN), 0.0
        self.random = np.random.default_rng(0)

    def read(self, after_s=10, late=None, **signals):
        self.now += after_s
        for name, values in signals.items():
            self.values[self.layout.slices[NAMED[name]]] = values
        mask = np.zeros(self.values.size, bool)
        if late:
            mask[self.layout.slices[late]] = True
        self.readings = self.health.screen(self.now, self.values, mask if late else None)
        return self.snapshots.freeze(self.now, self.readings, self.health.watched, np.ones(2, bool))

    def flicker(self, inlet_c, seconds, still=(), **signals):
        """Polls for a while, with a count of noise on every inlet but the still ones."""
        for _ in range(seconds // 10):
            noise_k = 0.1 * self.random.integers(-1, 2, len(inlet_c))
            noise_k[list(still)] = 0
            snapshot = self.read(inlet=(inlet_c + noise_k).round(1), **signals)
        return snapshot

    def quality(self, signal=Signal.INLET):
        return " ".join(Quality(each).name.lower() for each in self.readings.quality[self.layout.slices[signal]])


def near(expected):
    return pytest.approx(expected, abs=0.25, nan_ok=True)


@pytest.mark.parametrize(
    ("reading", "counts"), [(4, False), (5, True), (85, True), (120, True), (3276.7, False), (math.inf, False)]
)
def test_only_what_no_hall_can_be_is_implausible(reading, counts):
    assert np.isfinite(Bench().read(inlet=[reading, 22, 22, 22]).inlet_c[0, 0]) == counts


class TestLost:
    def test_the_limiting_inlet_follows_the_hall_with_an_allowance_that_grows_to_five_kelvin(self):
        bench = Bench()
        bench.read(inlet=[25, 21, 22, 22])
        assert list(bench.read(inlet=[NAN, 21, 22, 22]).rack_c) == [26, 22]
        assert bench.read(inlet=[NAN, 22, 23, 23]).rack_c == near([27, 23])
        assert bench.flicker([NAN, 22, 23, 23], 10 * INTERVAL_S).rack_c == near([29, 23])
        assert bench.flicker([NAN, NAN, 23, 23], 15 * INTERVAL_S).rack_c == near([31, 23])
        assert list(bench.read(inlet=[24, 22, 23.2, 23.2]).rack_c) == [24, 23.2]

    def test_the_allowance_of_a_cooler_rack_grows_less(self):
        bench = Bench(site(racks=4))
        bench.read(inlet=[26, 20, 24, 20, 22, 20, 25, 20])
        assert bench.flicker([26, 20, NAN, NAN, NAN, NAN, 25, 20], 25 * INTERVAL_S).rack_c == near([26, 27, 23, 25])

    @pytest.mark.parametrize(
        ("rack_kw", "added_k"), [([6, 6, 6, 6], 0), ([9, 9, 9, 9], 0), ([3, 7, 7, 7], 0), ([12, 4, 4, 4], 7.5)]
    )
    def test_a_rack_that_its_meter_shows_busier_than_the_others_have_become_may_be_short_of_air(self, rack_kw, added_k):
        bench, inlet_c = Bench(site(racks=4), rack_power=4), np.array([19.0] * 2 + [23.0] * 6)
        bench.flicker(inlet_c, 600, rack_power=6)
        inlet_c[:2] = NAN
        before_c = bench.flicker(inlet_c, 60).rack_c[0]
        assert bench.flicker(inlet_c, 60, rack_power=rack_kw).rack_c[0] == near(before_c + added_k)

    def test_one_that_was_never_read_is_taken_for_the_limiting_one(self):
        assert list(Bench().read(inlet=[NAN, 20, 24, 22]).rack_c) == [25, 24]

    @pytest.mark.parametrize(("inlet_c", "lost"), [([NAN, 22, 19, 22], True), ([25, 22, NAN, 22], False)])
    def test_the_snapshot_says_when_the_tightest_inlet_is_among_them(self, inlet_c, lost):
        bench = Bench()
        assert not bench.flicker([25, 22, 19, 22], 100).tightest_lost
        assert bench.flicker(inlet_c, 30 * INTERVAL_S).tightest_lost == lost

    def test_with_no_reading_at_all_there_is_no_estimate(self):
        bench = Bench()
        bench.read(inlet=22)
        assert np.isnan(bench.read(inlet=NAN).rack_c).all()

    def test_the_estimate_and_a_frozen_verdict_outlast_a_restart_and_a_rename(self):
        before = Bench(site(racks=3))
        before.flicker([25, 19, 20, 20, 21, 20], 300, still=[4], temperature_setpoint=18)
        before.flicker([NAN, 21, 22, 22, 21, 22], 10 * INTERVAL_S, still=[4], temperature_setpoint=20)
        racks = tuple(rack.model_copy(update={"name": f"new {rack.name}"}) for rack in before.site.racks)
        after = Bench(site(racks=3).model_copy(update={"racks": racks}))
        stored = sensor_memory.memory_of(before.health)().model_dump_json()
        sensor_memory.recall(after.health, sensor_memory.SensorMemory.model_validate_json(stored))
        assert after.read(inlet=[NAN, 20, 21, 21, 21, 21]).rack_c[0] == pytest.approx(29, abs=0.5)
        assert after.quality() == "bad good good good frozen good"


class TestFrozen:
    def test_a_gateway_that_does_not_answer_our_moves_stops_warming_and_is_then_frozen(self):
        bench = Bench()
        bench.read(inlet=22, temperature_setpoint=18, fan_setpoint=100)
        snapshot = bench.read(temperature_setpoint=19, fan_setpoint=91)
        assert not snapshot.doubtful and snapshot.unseen_k == pytest.approx(2.8)
        assert bench.read(0, fan_setpoint=90).doubtful
        assert not np.isnan(bench.read(4 * INTERVAL_S).inlet_c).any()
        assert np.isnan(bench.read(1).inlet_c).all()
        assert bench.read(inlet=[22, 22.1, 22, 22]) and bench.quality() == "frozen good frozen frozen"

    def test_one_inlet_is_frozen_when_our_moves_and_the_others_agree_and_is_followed_before_that(self):
        bench = Bench(site(racks=4))
        bench.flicker([25, *[21] * 7], 300, temperature_setpoint=18)
        bench.flicker([25, *[21] * 7], 100, still=[0])
        assert bench.flicker([25, *[23] * 7], 400, still=[0]).rack_c[0] == pytest.approx(
            27.9, abs=0.4
        )  # it has stalled
        assert bench.quality().startswith("good")  # the load may have warmed the others alone
        bench.flicker([25, *[23] * 7], 400, still=[0], temperature_setpoint=20)
        assert bench.quality() == "frozen" + " good" * 7

    def test_a_warm_half_degree_inlet_has_to_answer_the_fans_alone(self):
        bench = Bench(site(racks=2))
        bench.read(inlet=[22, 20, 21, 20], fan_setpoint=90)
        bench.flicker([22.5, 20, 21, 20], 100, still=[0])
        for step in range(1, 9):
            inlet_c = np.array([22.5, 20, 21, 20]) + np.array([0, 0.3, 0.4, 0.3]) * step
            bench.flicker(inlet_c, 2 * INTERVAL_S, still=[0], fan_setpoint=90 - 5 * step)
        assert bench.flicker(inlet_c, 3 * INTERVAL_S, still=[0]) and bench.quality() == "frozen good good good"

    def test_a_gateway_that_flickered_and_stands_still_is_frozen_with_no_move_of_ours(self):
        bench = Bench(site(racks=4), devices=["left", "left", "right", "right"])
        bench.flicker([22] * 8, 600)
        bench.flicker([22] * 8, 50, still=range(4))
        assert "frozen" not in bench.quality()
        bench.flicker([22] * 8, 100, still=range(4))
        assert bench.quality() == "frozen frozen frozen frozen good good good good"

    def test_it_is_known_to_have_flickered_after_a_restart(self):
        before, after = (Bench(site(racks=4), devices=["left", "left", "right", "right"]) for _ in range(2))
        before.flicker([22] * 8, 600)
        stored = sensor_memory.memory_of(before.health)().model_dump_json()
        sensor_memory.recall(after.health, sensor_memory.SensorMemory.model_validate_json(stored))
        after.flicker([22] * 8, 150, still=range(4))
        assert after.quality() == "frozen frozen frozen frozen good good good good"

    def test_sensors_that_report_each_quarter_of_an_hour_are_not(self):
        bench = Bench()
        for report in range(40):
            bench.read(0, inlet=22 + 0.1 * (report % 2))
            snapshot = [bench.read(100) for _ in range(9)][-1]
            assert bench.quality() == "good good good good"
        assert snapshot.rack_c == pytest.approx([23.1, 23.1])
        bench.read(2700), bench.read(10)
        assert bench.quality() == "frozen frozen frozen frozen"

    @pytest.mark.parametrize(("report_every_s", "frozen"), [(10, True), (None, False)])
    def test_a_stated_period_shortens_the_wait(self, report_every_s, frozen):
        bench = Bench(report_every_s=report_every_s)
        bench.read(inlet=22, temperature_setpoint=18)
        bench.read(temperature_setpoint=20)
        assert np.isnan(bench.read(INTERVAL_S + 10).inlet_c).all() == frozen

    def test_a_quiet_sensor_in_a_steady_hall_stays_good_and_near_the_redline_is_put_to_the_test(self):
        bench = Bench()
        bench.flicker([26, 22, 22, 22], 600)
        snapshot = bench.flicker([26, 22, 22, 22], 86_400, still=[0])
        assert bench.quality() == "good good good good" and snapshot.rack_c == near([30.9, 22])

    def test_its_estimate_falls_neither_for_cooling_that_it_does_not_answer_nor_once_it_counts_as_frozen(self):
        bench = Bench()
        bench.flicker([24, 22, 22, 22], 600, temperature_setpoint=22)
        bench.flicker([24, 22, 22, 22], 30 * INTERVAL_S, still=[0])
        assert bench.flicker([24, 21, 21, 21], 600, still=[0], temperature_setpoint=21).rack_c[0] == near(28.9)
        snapshot = bench.flicker([24, 20, 20, 20], 600, still=[0], temperature_setpoint=20)
        assert bench.quality().startswith("frozen") and snapshot.rack_c[0] == near(24 - 2 + 5)

    @pytest.mark.parametrize(("flickered", "doubt_k"), [(True, 1), (False, 0)])
    def test_one_that_flickered_and_stalls_is_doubted_within_minutes(self, flickered, doubt_k):
        bench, inlet_c = Bench(site(racks=4)), np.array([26.2] + [23.0] * 7)
        bench.flicker(inlet_c, 1800, still=() if flickered else [0])
        assert bench.flicker(inlet_c, 200, still=[0]).rack_c[0] == near(26.2)
        assert bench.flicker(inlet_c, 130, still=[0]).rack_c[0] == near(26.2 + doubt_k)
        assert bench.quality().startswith("good")

    def test_a_whole_degree_sensor_may_sit_still_while_its_neighbours_flicker(self):
        bench = Bench()
        bench.read(inlet=[25, 22, 22, 22])
        assert bench.flicker([26, 22, 22, 22], 30_000, still=[0]).rack_c[0] == 26

    def test_a_frozen_reading_that_is_hot_still_counts(self):
        bench = Bench()
        bench.flicker([28, 24, 24, 24], 100, still=[0], temperature_setpoint=22)
        snapshot = bench.flicker([28, 18, 18, 18], 5 * INTERVAL_S, still=[0], temperature_setpoint=16)
        assert bench.quality().startswith("frozen") and snapshot.inlet_c[0, 0] == 28

    @pytest.mark.parametrize(
        ("signal", "values", "quality"),
        [
            ("inlet_age", [2700, 2701, NAN, 0], "good stale good good"),
            ("inlet_link", [1, 0, NAN, 1], "good stale good good"),
        ],
    )
    def test_an_age_or_link_point_is_believed(self, signal, values, quality):
        bench = Bench(**{signal: 2})
        bench.read(inlet=22, **{signal: values})
        assert bench.quality() == quality

    @pytest.mark.parametrize(("readings_c", "counts"), [((25, 26, 27.5, 31), True), ((85, 85, 85, 85), False)])
    def test_a_hot_reading_that_goes_on_changing_counts_though_its_link_is_down(self, readings_c, counts):
        bench = Bench(inlet_link=2)
        bench.read(inlet=22, inlet_link=1)
        for inlet_c in readings_c:
            snapshot = bench.read(inlet=[inlet_c, 22, 22, 22], inlet_link=[0, 1, 1, 1])
        assert bench.quality().startswith("stale") and (snapshot.inlet_c[0, 0] == inlet_c) == counts

    def test_reports_that_an_age_point_shows_keep_doubt_away(self):
        bench = Bench(inlet_age=2)
        for poll in range(300):
            snapshot = bench.read(100, inlet=26.1, inlet_age=100 * (poll % 3))
        assert list(snapshot.rack_c) == [26.1, 26.1]

    @pytest.mark.slow
    def test_real_sensors_stuck_at_four_degrees_are_set_aside_and_healthy_ones_never(self):
        tables = [read_table(shared(f"data/sensors/server-{number}.csv")) for number in (121, 125, 133, 148, 166)]
        series = [
            dict(zip(table.times("Time"), table.column("Inlet_Temperature", missing=True), strict=True))
            for table in tables
        ]
        hall = site(racks=5)
        racks = tuple(rack.model_copy(update={"inlets": 1}) for rack in hall.racks)
        bench, times = Bench(hall.model_copy(update={"racks": racks})), sorted(set().union(*series))
        given = np.array([[readings.get(time, NAN) for readings in series] for time in times])
        gaps_s = np.diff(times, prepend=times[0])
        kept = np.array([bench.read(gap_s, inlet=row).inlet_c[:, 0] for gap_s, row in zip(gaps_s, given, strict=True)])
        np.testing.assert_array_equal(kept[:, :2], given[:, :2])
        assert (given == 4).sum() > 1000 and np.isnan(kept[given == 4]).all()


class TestSuspect:
    def test_a_last_gasp_is_hot_and_suspect_while_it_lasts_and_then_forgotten(self):
        bench = Bench()
        bench.read(inlet=[23, 21, 22, 22])
        assert list(bench.read(inlet=[85, 21, 22, 22]).inlet_c[:, 0]) == [85, 22]
        assert bench.quality() == "suspect good good good"
        assert bench.read(inlet=[0, 21, 22, 22]).rack_c == near([24, 22])

    def test_a_hall_that_is_hot_all_over_is_not_suspect(self):
        bench = Bench()
        bench.read(inlet=[55, 50, 45, 45])
        assert "suspect" not in bench.quality()

    @pytest.mark.parametrize(("inlet_c", "suspects"), [([17, 23, 23, 23], 1), ([19, 19, 19, 19], 0), (12, 4)])
    def test_an_inlet_cannot_be_colder_than_the_supply(self, inlet_c, suspects):
        bench = Bench()
        snapshot = bench.read(inlet=inlet_c, supply=[22.5, 85], temperature_setpoint=23)
        assert bench.quality().count("suspect") == np.isnan(snapshot.inlet_c).sum() == suspects

    @pytest.mark.parametrize("ended_by", ["its return", "a person"])
    def test_one_that_drops_alone_is_suspect(self, ended_by):
        bench = Bench()
        bench.flicker([26, 22, 22, 22], 100)
        assert bench.flicker([21, 22, 22, 22], 100).rack_c[0] == near(27.1)
        assert bench.quality() == "suspect good good good"
        if ended_by == "a person":
            bench.health.believe(["rack0/1"])
        bench.read(inlet=[21 if ended_by == "a person" else 26, 22, 22, 22])
        assert bench.quality() == "good good good good"

    @pytest.mark.parametrize(("before_c", "after_c"), [([26, 25, 25, 25], [20] * 4), ([40, 22, 22, 22], [22] * 4)])
    def test_a_drop_of_the_whole_hall_or_from_a_hot_reading_is_believed(self, before_c, after_c):
        bench = Bench()
        bench.flicker(before_c, 100)
        bench.read(inlet=after_c)
        assert bench.quality() == "good good good good"

    @pytest.mark.parametrize(("gap_polls", "quality"), [(1, "suspect"), (90, "suspect"), (92, "good")])
    def test_one_that_comes_back_low_from_a_short_gap_is_suspect(self, gap_polls, quality):
        bench = Bench()
        bench.flicker([26, 22, 22, 22], 100)
        bench.flicker([NAN, 22, 22, 22], 10 * gap_polls)
        bench.flicker([21, 22, 22, 22], 100)
        assert bench.quality() == f"{quality} good good good"

    @pytest.mark.parametrize(
        ("after_c", "seconds", "suspects"),
        [
            ([22, 21, 20, 19, 22, 22, 22, 22], 10, 4),
            ([22, 21, 20, 19, 22, 22, 22, 22], 30, 0),
            ([22, 21, 20, 19, 21, 21, 21, 21], 10, 0),
            ([21.3, 20.3, 20.7, 19.7, 22, 22, 22, 22], 10, 0),
            ([23.5, 22.5, 21.5, 20.5, 22, 22, 22, 22], 10, 0),
        ],
    )
    def test_a_gateway_that_falls_as_one_while_the_others_stay_is_suspect(self, after_c, seconds, suspects):
        bench = Bench(site(racks=4), devices=["left", "left", "right", "right"])
        bench.flicker([25, 24, 23, 22, 22, 22, 22, 22], 100)
        bench.read(seconds, inlet=after_c)
        assert bench.quality().count("suspect") == suspects

    def slide(self, bench, inlet_c, to_c, which=(0,), **signals):
        """With a time constant of two minutes."""
        for _ in range(90):
            inlet_c[list(which)] += (to_c - inlet_c[list(which)]) / 12
            snapshot = bench.flicker(inlet_c, 10, **signals)
        return snapshot

    def settled(self):
        bench, inlet_c = Bench(site(racks=4), rack_power=4), np.array([26.0, 25] + [22.0] * 6)
        bench.flicker(inlet_c, 600, rack_power=8)
        return bench, inlet_c

    @pytest.mark.parametrize("ended_by", ["its return", "unmute"])
    def test_a_probe_that_slides_into_the_cold_air_is_suspect(self, ended_by):
        bench, inlet_c = self.settled()
        assert self.slide(bench, inlet_c, 18).rack_c[0] > 26.5 and bench.quality().startswith("suspect good")
        if ended_by == "unmute":
            bench.health.believe(["rack0/1"])
        self.slide(bench, inlet_c, 18 if ended_by == "unmute" else 26)
        assert "suspect" not in bench.quality()

    def test_so_is_one_that_slides_while_more_air_cools_the_others_less(self):
        bench, inlet_c = self.settled()
        self.slide(bench, inlet_c, np.r_[18, inlet_c[1:] - 3], which=range(8))
        assert bench.quality().startswith("suspect good")

    @pytest.mark.parametrize("cause", [{"which": (0, 1)}, {"rack_power": [4, 8, 8, 8]}])
    def test_a_slide_with_another_inlet_or_with_the_racks_load_is_the_airs_own(self, cause):
        bench, inlet_c = self.settled()
        self.slide(bench, inlet_c, 18, **cause)
        assert "suspect" not in bench.quality()

    def test_so_is_one_back_to_where_the_inlet_was_before_a_job(self):
        bench, inlet_c = Bench(site(racks=4)), np.array([19.0] + [22.0] * 7)
        for to_c in (19, *[26] * 16, 19):
            self.slide(bench, inlet_c, to_c)
        assert "suspect" not in bench.quality()

    def test_a_spike_that_passes_leaves_no_suspect(self):
        bench = Bench()
        for inlet_c in (22, 26.5, 22):
            bench.flicker([inlet_c, 22, 22, 22], 50)
        assert bench.quality() == "good good good good"

    @pytest.mark.parametrize(("air_c", "qualities"), [((85, 30), ("suspect", "good")), ((20, 8), ("good", "suspect"))])
    def test_a_unit_does_not_heat_its_air(self, air_c, qualities):
        bench = Bench()
        bench.read(inlet=22, supply=air_c[0], **{"return": air_c[1]})
        assert tuple(bench.quality(signal).split()[0] for signal in (Signal.SUPPLY, Signal.RETURN)) == qualities

    @pytest.mark.parametrize(
        ("humidity_pct", "suspects", "dew_points_c"),
        [
            ([100, NAN, NAN, NAN], 1, [NAN, NAN]),
            ([90, 40, 41, 39], 1, [8.2, 7.8]),
            ([90, 40, NAN, NAN], 0, [20.3, 7.8]),
        ],
    )
    def test_a_humidity_far_from_the_others_gives_no_dew_point(self, humidity_pct, suspects, dew_points_c):
        bench = Bench(inlet_humidity=2)
        snapshot = bench.read(inlet=22, inlet_humidity=humidity_pct)
        assert bench.quality(Signal.INLET_HUMIDITY).count("suspect") == suspects
        assert [snapshot.dew_point_c, snapshot.agreed_dew_point_c] == near(dew_points_c)

    def test_zeros_for_all_of_a_units_setpoints_are_no_fan_speed(self):
        snapshot = Bench().read(temperature_setpoint=[0, 20], fan_setpoint=0)
        np.testing.assert_array_equal(snapshot.setpoints.fan_pct, [NAN, 0])


class TestMuted:
    def test_it_is_neither_hot_nor_lost_and_its_rack_has_the_usual_headroom(self):
        bench = Bench(site(racks=3))
        bench.health.mute(frozenset({"rack0/1", "rack1/1", "rack1/2"}))
        snapshot = bench.read(inlet=[85, 21, NAN, 40, 23, 22])
        assert (list(snapshot.rack_c), snapshot.muted_racks) == ([21, 22, 23], (1,))
        assert np.nanmax(snapshot.inlet_c) == 23

    @pytest.mark.parametrize(
        ("typed", "names"),
        [
            ("rack1/2", "rack1/2"),
            ("rack0", "rack0/1 rack0/2 rack0/humidity-1 rack0/humidity-2"),
            ("rack0/humidity", "rack0/humidity-1 rack0/humidity-2"),
            ("crac1/supply", "crac1/supply"),
        ],
    )
    def test_what_a_name_stands_for(self, typed, names):
        assert Bench(inlet_humidity=1, supply=2).health.sensors.meant_by(typed) == names.split()

    @pytest.mark.parametrize(("typed", "hint"), [("rack0/3", "rack0/2"), ("crac0", "crac0/supply"), ("Rack1", "rack1")])
    def test_an_unknown_name_is_answered_with_the_choices(self, typed, hint):
        with pytest.raises(CoolwardError, match=hint):
            Bench(supply=2).health.sensors.meant_by(typed)


class TestSnapshot:
    def test_an_interlock_stays_on_until_it_reads_clear(self):
        bench = Bench(fire=2)
        seen = [bench.read(fire=values) for values in ([0, NAN], [1, 0], [NAN, 0], [0, 0])]
        assert [(each.fire, each.doubtful) for each in seen] == [
            (False, True),
            (True, False),
            (True, True),
            (False, False),
        ]

    def test_only_a_late_inlet_or_interlock_is_a_doubt(self):
        bench = Bench()
        assert bench.read(inlet=22, late=Signal.INLET).doubtful
        assert not bench.read(late=Signal.RACK_POWER).doubtful
        assert not bench.read(inlet=NAN, late=Signal.INLET).doubtful

    def test_a_return_air_setpoint_shows_as_the_supply_that_it_leads_to(self):
        bench = Bench(site(racks=2, controls_on="return"))
        snapshot = bench.read(temperature_setpoint=26, supply=18, **{"return": 26.1})
        assert list(snapshot.setpoints.supply_c) == pytest.approx([17.9, 17.9])
        assert list(bench.read(supply=[18.3, 17]).setpoints.supply_c) == pytest.approx([17.9, 16.9])

    def test_a_unit_keeps_its_last_run_state_and_is_silent_when_that_is_not_known(self):
        bench = Bench(running=2)
        assert bench.read(running=[0, 1], supply=[20, NAN]).silent_units == (1,)
        assert bench.read(temperature_setpoint=20, late=Kind.TEMPERATURE).silent_units == (0, 1)
        snapshot = bench.read(running=[NAN, 1])
        assert (list(snapshot.running), snapshot.silent_units) == ([False, True], (0,))
        bench.health.mute(frozenset({"crac0/running"}))
        snapshot = bench.read()
        assert (list(snapshot.running), snapshot.silent_units) == ([True, True], ())

    def test_the_halls_meter_outranks_the_racks(self):
        assert Bench().read(rack_power=[5, 6]).it_kw == 11
        assert Bench(it_power=2).read(rack_power=[5, 6], it_power=[7, 8]).it_kw == 15


@pytest.mark.parametrize(("read_kw", "total_kw"), [([0, 0], NAN), ([0, 30], 30)])
def test_meters_that_all_read_zero_give_no_total(read_kw, total_kw):
    snapshot = Bench(cooling_power=2).read(inlet=22, cooling_power=read_kw)
    assert snapshot.cooling_kw == near(total_kw)
