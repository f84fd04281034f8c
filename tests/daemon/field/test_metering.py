"""Against a made-up plant with weather, a noisy meter and a square-law share in its fans."""

import json
from dataclasses import replace

import numpy as np
import pytest

from coolward.daemon.field.metering import Metering
from coolward.daemon.state import meter_memory
from coolward.plugins import Group, Kind, Knob, Signal
from coolward.plugins.cost import CostModel, Water
from support.operator import make_site, make_snapshot
from support.plants import papers_terms

UNSTATED = make_site()
DX = papers_terms(UNSTATED)


def true_kw(supply_c, fan_pct, it_kw, outdoor_c, gain_per_k):
    return 5 + 24 * (fan_pct / 100) ** 2.8 + it_kw / 4 * np.exp(0.02 * (outdoor_c - 15) - gain_per_k * (supply_c - 18))


def metered(site, gain_per_k, weather_read=True):
    """Two days in which the air is warmed as the day warms, and also for an hour in six."""
    metering, random = Metering(site), np.random.default_rng(1)
    for hour in np.arange(0, 48, 1 / 30):
        outdoor_c, it_kw = 15 + 8 * np.sin(hour / 3.82), 120 + 15 * np.sin(hour / 2)
        supply_c, fan_pct = 16 + outdoor_c / 5 + 2 * (hour % 6 > 5), max(100 - 40 * hour, 55)
        kw = true_kw(supply_c, fan_pct, it_kw, outdoor_c, gain_per_k) * random.normal(1, 0.02)
        snapshot = make_snapshot(
            site,
            time_s=3600 * hour,
            supply_c=supply_c,
            fan_pct=fan_pct,
            it_kw=it_kw,
            cooling_kw=kw * (0.2 if 30 < hour < 30.5 else 1),  # the chiller trips
            others={Signal.DRY_BULB: np.array([outdoor_c])} if weather_read else {},
        )
        metering.follow(snapshot)
    return metering


@pytest.mark.parametrize(("site", "gain_per_k"), [(DX, 0), (UNSTATED, 0), (UNSTATED, 0.04)])
@pytest.mark.parametrize("weather_read", [True, False])
def test_the_meter_puts_a_wrong_kind_and_wrong_fan_ratings_right(site, gain_per_k, weather_read):
    calibration = metered(site, gain_per_k, weather_read).calibration
    snapshot = make_snapshot(site, supply_c=21, fan_pct=55, it_kw=120.0, inlet_c=12, calibration=calibration)
    cost, before_kw = CostModel(site), true_kw(18, 100, 120, 15, gain_per_k)
    saved_kw = before_kw - true_kw(21, 55, 120, 15, gain_per_k)
    assert cost.saving(snapshot, cost.operation(snapshot)).kw == pytest.approx(saved_kw, abs=0.05 * before_kw)
    assert cost.gain_from_warmer_air(snapshot) == pytest.approx(gain_per_k / 4.5, abs=0.003)


def test_what_it_showed_outlasts_a_restart_but_not_new_ratings(tmp_path):
    before = metered(DX, 0, weather_read=False)
    meter_memory.prepare_store(before, tmp_path)()
    same, changed = Metering(DX), Metering(UNSTATED)
    for metering in (same, changed):
        meter_memory.recall_stored(metering, tmp_path)
    np.testing.assert_allclose(same.calibration.scales, before.calibration.scales)
    assert changed.calibration is None


@pytest.mark.parametrize("damage", [{"mean": {}}, {"mean": [None] * 18}, {"covariance": [[0] * 18] * 18}, {"error": 0}])
def test_a_damaged_file_leaves_the_ratings(tmp_path, damage):
    stored = json.loads(meter_memory.memory_of(Metering(DX)).model_dump_json())
    (tmp_path / meter_memory.FILE_NAME).write_text(json.dumps(stored | {"measurements": 5} | damage))
    meter_memory.recall_stored(metering := Metering(DX), tmp_path)
    assert metering.calibration is None


def test_the_heat_that_warming_water_stores_is_not_taken_for_its_gain():
    chilled = Knob(low=7, high=15, fallback=7)
    site = UNSTATED.model_copy(update={"water": Group(name="water", units=("crac-1", "crac-2"), water=chilled)})
    metering = Metering(site)
    for minute in np.arange(0, 180, 0.5):
        water_c = float(np.interp(minute, (60, 180), (7, 14.2)))
        snapshot = make_snapshot(
            site, time_s=60 * minute, it_kw=400.0, others={Signal.WATER_SUPPLY: np.array([water_c])}
        )
        snapshot.setpoints.others[Kind.WATER] = np.array([water_c])
        metering.follow(replace(snapshot, cooling_kw=110 - 10 * (minute > 60)))
    cost = CostModel(site)
    cold_kw, warm_kw = cost.cooling_kw(cost.operation(snapshot), metering.calibration, Water(np.array([0, 7])))
    assert abs(cold_kw - warm_kw) < 2.5


def test_a_gain_that_ends_once_the_water_is_warm_is_not_carried_further():
    chilled = Knob(low=7, high=15, fallback=7)
    site = UNSTATED.model_copy(update={"water": Group(name="water", units=("crac-1", "crac-2"), water=chilled)})
    metering, cost = Metering(site), CostModel(site)
    for hour in np.arange(0, 24, 1 / 60):
        water_c = 11 - 4 * np.cos(hour)
        snapshot = make_snapshot(site, time_s=3600 * hour, it_kw=400.0)
        snapshot.setpoints.others[Kind.WATER] = np.array([water_c])
        metering.follow(replace(snapshot, cooling_kw=110 - 4 * min(water_c - 7, 4)))
    kw = cost.cooling_kw(cost.operation(snapshot), metering.calibration, Water(np.array([0, 2, 6, 8])))
    assert kw[0] - kw[1] == pytest.approx(8, abs=1.5) and kw[2] - kw[3] < 1


def test_the_weather_shows_what_warmer_water_would_save_by_free_cooling():
    chilled = Knob(low=7, high=15, fallback=7)
    site = UNSTATED.model_copy(update={"water": Group(name="water", units=("crac-1", "crac-2"), water=chilled)})
    metering, cost = Metering(site), CostModel(site)
    for hour in np.arange(0, 72, 1 / 60):
        outdoor_c = 12 + 12 * np.sin(hour / 4)
        snapshot = make_snapshot(site, time_s=3600 * hour, it_kw=400.0, others={Signal.DRY_BULB: np.array([outdoor_c])})
        snapshot.setpoints.others[Kind.WATER] = np.array([13.0])
        metering.follow(replace(snapshot, cooling_kw=30 + 8 * np.clip(outdoor_c - 11, 0, 8)))
    waters = (Water(np.array([5.5, 6.5]), outdoor_c) for outdoor_c in (2, 15))
    cold, mild = (-np.diff(cost.cooling_kw(cost.operation(snapshot), metering.calibration, each))[0] for each in waters)
    assert abs(cold) < 1 and mild == pytest.approx(8, rel=0.25)
