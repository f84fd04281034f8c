import math
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from coolward.daemon.config.operator_settings import Tariff
from coolward.daemon.history.energy import EnergyTotals
from coolward.daemon.history.reader import read_periods
from coolward.daemon.history.store import open_to_write
from coolward.daemon.report.saving import modelled_saving
from support.history import polls, record
from support.operator import EPOCH, make_site

SITE = make_site(poll_interval_s=300)
ZONE = ZoneInfo("America/New_York")
TARIFF = Tariff(price_per_kwh=0.1, co2_kg_per_kwh=0.5, time_of_use=[{"price_per_kwh": 0.3, "hours": "07:00-21:00"}])


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZONE).timestamp()


def run(folder, start, end, **keys):
    record(folder, polls(int(at(start) - EPOCH), int(at(end) - EPOCH), SITE, it_kw=100.0, **keys), SITE)


def test_each_span_starts_at_the_sites_midnight_and_keeps_its_label(tmp_path):
    run(tmp_path, "2026-12-31 23:00", "2027-01-01 01:00")
    run(tmp_path, "2027-03-07 23:00", "2027-03-08 01:00", cooling_kw=10.0)  # into a Monday
    run(tmp_path, "2027-03-13 23:00", "2027-03-14 08:00", cooling_kw=20.0)  # the clocks go forward at two
    spans = EnergyTotals(TARIFF, ZONE).read(tmp_path, at("2027-03-14 08:00"))
    assert [span.it.kwh for span in spans.values()] == pytest.approx([700, 900, 1000, 1100])
    assert [span.cooling.metered_kwh for span in spans.values()] == pytest.approx([140, 170, 180, 180])
    assert [span.cooling.source for span in spans.values()] == ["metered"] * 3 + ["partly metered"]
    today = spans["today"]
    assert (today.since, today.recorded_s) == (at("2027-03-14"), 7 * 3600)
    assert (today.cooling.money, today.cooling.co2_kg) == pytest.approx((20 * (6 * 0.1 + 0.3), 70))


def test_a_saving_is_an_estimate_and_none_in_shadow_mode(tmp_path):
    run(tmp_path, "2027-03-10 01:00", "2027-03-10 02:00", cooling_kw=20.0)
    run(tmp_path, "2027-03-10 02:00", "2027-03-10 04:00", cooling_kw=20.0, mode="shadow")
    saved = EnergyTotals(Tariff(), ZONE).read(tmp_path, at("2027-03-10 12:00"))["today"].saved
    assert saved.kwh == pytest.approx(read_periods(tmp_path).fallback_kw[0] - 20)
    assert saved.kwh > 1
    assert (saved.source, saved.money, saved.co2_kg) == ("estimated", None, None)


def test_a_saving_has_the_reports_range_also_where_none_was_stored(tmp_path):
    def totals():
        today = EnergyTotals(TARIFF, ZONE).read(tmp_path, at("2027-03-10 12:00"))["today"]
        reported = modelled_saving(read_periods(tmp_path), TARIFF).so_far.kwh
        assert today.saved.range_kwh == pytest.approx((reported.low, reported.high))
        assert today.cooling.range_kwh is None
        return today.saved

    run(tmp_path, "2027-03-10 01:00", "2027-03-10 03:00", cooling_kw=20.0)
    run(tmp_path, "2027-03-10 03:00", "2027-03-10 04:00", cooling_kw=20.0, mode="shadow")
    saved = totals()
    assert saved.range_kwh[0] < saved.kwh < saved.range_kwh[1]
    with closing(open_to_write(tmp_path)) as db, db:
        db.execute("UPDATE periods SET saving_margin_kw = NULL WHERE at < ?", [at("2027-03-10 02:00")])
    assert totals().range_kwh[0] < saved.range_kwh[0]


def test_totals_grow_from_one_request_to_the_next_and_start_again_at_midnight(tmp_path):
    totals = EnergyTotals(TARIFF, ZONE)
    for start, end, kwh in (("20:00", "22:10", 130), ("22:10", "22:40", 160), ("22:40", "23:55", 235)):
        run(tmp_path, f"2027-03-10 {start}", f"2027-03-10 {end}", cooling_kw=60.0)
        assert totals.read(tmp_path, at(f"2027-03-10 {end}"))["today"].cooling.kwh == pytest.approx(kwh)
    spans = totals.read(tmp_path, at("2027-03-11 00:05"))
    assert (spans["today"].cooling, spans["week"].cooling.kwh) == (None, pytest.approx(235))


def test_what_cannot_be_estimated_is_unknown_and_not_nothing(tmp_path):
    run(tmp_path, "2027-03-10 01:00", "2027-03-10 02:00", supply_c=math.nan)
    today = EnergyTotals(TARIFF, ZONE).read(tmp_path, at("2027-03-10 12:00"))["today"]
    assert (today.it.kwh, today.cooling, today.saved) == (pytest.approx(100), None, None)
