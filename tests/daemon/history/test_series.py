import numpy as np
import pytest

from coolward.daemon.history import series
from coolward.daemon.history.reader import read_racks
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.series import read_series
from coolward.daemon.history.views import read_trend
from support.history import polls, record
from support.operator import EPOCH, make_site
from support.released import released_site

SLOW = make_site(poll_interval_s=60)
SPIKE = [[22, 22, 22], [22, 31, np.nan], [22, 22, 22]]


def test_a_rack_has_its_hottest_inlet_and_a_unit_its_own_setpoint(tmp_path):
    offset = {"return_offset_k": np.array([0.0, 9.0])}
    record(tmp_path, polls(0, 110, **offset) + polls(110, 120, inlet_c=SPIKE, **offset))
    rack, unit = (read_series(tmp_path, name, EPOCH, EPOCH + 120) for name in ("r1", "crac-2"))
    assert (rack.at, rack.seconds) == ([EPOCH, EPOCH + 60], [60, 60])
    assert {name: (line.highest, line.mean) for name, line in rack.lines.items()} == {"inlet": ([22, 31], [22, 23.5])}
    means = {name: line.mean[0] for name, line in unit.lines.items()}
    assert means.items() >= {"supply": 20, "return": 30, "temperature": 29, "fan": 60}.items()
    assert read_series(tmp_path, "r9", EPOCH, EPOCH + 120).lines == {}
    assert read_series(tmp_path, "r1", 0, 1).at == []


@pytest.mark.parametrize("fine_rows", [10, 10_000])
def test_one_hot_poll_shows_in_a_long_span(tmp_path, monkeypatch, fine_rows):
    monkeypatch.setattr(series, "_MOST_FINE_ROWS", fine_rows)
    monkeypatch.setattr(series, "_STEPS", 4)
    hot = polls(18_000, 18_060, SLOW, inlet_c=SPIKE)
    record(tmp_path, polls(0, 18_000, SLOW) + hot + polls(18_060, 28_800, SLOW), SLOW)
    found = read_series(tmp_path, "r1", EPOCH, EPOCH + 28_800)
    assert found.lines["inlet"].highest == [22, 22, 31, 22]
    assert sum(found.seconds) == 28_800


def test_hours_stand_in_for_the_fine_rows_that_have_expired(tmp_path):
    for hour in range(3):
        events = polls(3600 * hour, 3600 * (hour + 1), SLOW, inlet_c=21 + hour)
        record(tmp_path, events, SLOW, history={"readings_days": 0.5 / 24})
    found = read_series(tmp_path, "r0", EPOCH, EPOCH + 3 * 3600)
    assert found.lines["inlet"].mean == [21, 22, *[23] * 10]
    assert len(read_trend(tmp_path, EPOCH, EPOCH + 1799)) == 6


def test_a_rack_is_followed_by_name_and_an_unread_time_is_unknown(tmp_path):
    changed = make_site(("r1", "new"), cracs=3)
    record(tmp_path, polls(0, 60, inlet_c=[[21], [22], [23]]) + polls(60, 120, inlet_c=np.nan))
    record(tmp_path, polls(120, 180, changed, inlet_c=[[25], [26]]), changed)
    for name, expected in (("r1", [22, np.nan, 25]), ("new", [np.nan, np.nan, 26])):
        np.testing.assert_equal(read_series(tmp_path, name, EPOCH, EPOCH + 180).lines["inlet"].mean, expected)


def test_released_history_gives_each_racks_worst_inlet(tmp_path):
    state_dir = released_site(tmp_path).with_name("state")
    recorder = Recorder(state_dir)
    recorder.commit()
    recorder.close()
    for rack in read_racks(state_dir):
        highest = read_series(state_dir, rack.name, 0, 1e10).lines["inlet"].highest
        assert np.nanmax(highest) == pytest.approx(rack.worst_c, abs=0.01)


def test_the_halls_headroom_is_to_each_racks_own_redline(tmp_path):
    site = make_site()
    racks = (site.racks[0].model_copy(update={"redline_c": 32}), *site.racks[1:])
    site = site.model_copy(update={"racks": racks})
    record(tmp_path, polls(0, 600, site, inlet_c=[[30], [22], [26]]), site)
    for until in (600, 86_400):
        trend = read_trend(tmp_path, EPOCH, EPOCH + until)
        assert {(point.max_inlet_c, point.headroom_k) for point in trend} == {(30, 1)}


@pytest.mark.parametrize("until", [600, 86_400])
def test_a_trend_is_metered_only_since_there_was_a_meter(tmp_path, until):
    record(tmp_path, polls(0, 360) + polls(360, 600, cooling_kw=30.0))
    trend = read_trend(tmp_path, EPOCH, EPOCH + until)
    assert [point.cooling_metered for point in trend] == [point.cooling_kw == 30 for point in trend]
    assert (trend[0].cooling_metered, any(point.it_metered for point in trend)) == (False, False)
