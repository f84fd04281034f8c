import csv
import json

import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.report.page import duration, number
from coolward.plugins.physics import cop
from support.operator import make_installation, make_poll, make_site
from support.shared import shared
from support.site_files import ONE_CRAC, ONE_DEVICE, ONE_RACK

SITE = make_site(racks=("<b>r0</b>", "r1"), poll_interval_s=300)
TARIFF = "tariff: {price_per_kwh: 0.2, currency: EUR, co2_kg_per_kwh: 0.5}\n"


@pytest.fixture
def report(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.yaml").write_text(f"state_dir: .\n{TARIFF}{ONE_DEVICE}{ONE_CRAC}{ONE_RACK}")

    def report(*words):
        status = main(["report", *words])
        out, err = capsys.readouterr()
        assert bool(status) == bool(err)
        return err or (json.loads(out) if "--json" in words else out)

    return report


def record(folder, polls):
    recorder = Recorder(folder, make_installation(folder, SITE))
    for poll in polls:
        recorder.add(poll)
    recorder.commit()
    recorder.close()


def trial(pairs, saving_kw):
    """Blocks of two hours."""
    rng = np.random.default_rng(1)
    for step in range(pairs * 48 + 1):
        block = step // 24
        arm = ("policy", "baseline")[(block + block // 2) % 2]
        it_kw = rng.normal(200, 20)
        cooling_kw = it_kw / 2 - saving_kw * (arm == "policy") + rng.normal(0, 1)
        inlet_c = [[28], [22]] if step == 30 else 22
        yield make_poll(SITE, 300 * step, arm=arm, block=block, it_kw=it_kw, cooling_kw=cooling_kw, inlet_c=inlet_c)


def test_the_sites_zone_is_named_and_sets_the_span_and_the_price(report, tmp_path):
    zone = "time_zone: Asia/Tokyo\ntariff: {price_per_kwh: 1, time_of_use: [{price_per_kwh: 5, hours: 18:00-19:00}]}\n"
    (tmp_path / "site.yaml").write_text(f"state_dir: .\n{zone}{ONE_DEVICE}{ONE_CRAC}{ONE_RACK}")
    record(tmp_path, [make_poll(SITE, 300 * step, cooling_kw=30.0) for step in range(1, 37)])  # from 17:00 in Tokyo
    for words, price in (((), 3), (("--price-per-kwh", "2"), 2)):
        found = report("-c", "site.yaml", "--json", "-o", "r.html", "--since", "2027-01-15T18:00", *words)
        so_far = found["saving"]["so_far"]
        assert so_far["money"]["value"] == pytest.approx(price * so_far["kwh"]["value"])
    page = " ".join((tmp_path / "r.html").read_text().split())
    assert "2027-01-15 18:00 to 2027-01-15 20:00 in Asia/Tokyo time" in page
    assert "<thead><tr><th>Rack</th>" in page  # which a browser repeats on each printed sheet


def test_a_trials_saving_in_energy_money_and_carbon(report, tmp_path):
    record(tmp_path, trial(8, 25))
    found = report("-c", "site.yaml", "--json", "-o", "r.html")
    saving = found["saving"]
    assert (found["verdict"], found["energy"]) == ("saves", "metered")
    assert found["trial"] == {"pairs": 8, "settle_minutes": 30, "adjusted_for_it_load": True}
    assert 24 < saving["kw"]["low"] < 25 < saving["kw"]["high"] < 26
    assert saving["pct"]["value"] == pytest.approx(25, abs=1)
    for figure, rate in ("kwh", 1), ("money", 0.2), ("co2_kg", 0.5):
        assert saving["so_far"][figure]["high"] == pytest.approx(saving["kw"]["high"] * 12 * rate)
    assert saving["per_year"]["kwh"]["value"] == pytest.approx(saving["kw"]["value"] * 8766)
    assert (found["worst_inlet_c"], found["minutes_over_redline"]) == (28, 5)
    assert found["rci_hi_pct"] == pytest.approx(100 * (1 - 0.5 / 385 / 5), abs=1e-3)
    assert [(rack["name"], rack["minutes_over"]) for rack in found["racks"]] == [("<b>r0</b>", 5), ("r1", 0)]
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;r0" in page
    assert not any(text in page for text in ("<script", "src=", "href=", "nan"))


@pytest.mark.parametrize(
    ("pairs", "saving_kw", "verdict"), [(2, 25, "cannot tell"), (8, 0, "cannot tell"), (8, -9, "costs more")]
)
def test_no_saving_is_claimed_without_proof(report, tmp_path, pairs, saving_kw, verdict):
    record(tmp_path, trial(pairs, saving_kw))
    assert report("-c", "site.yaml", "--json", "-o", "r.html")["verdict"] == verdict


def test_control_without_a_trial_is_only_an_estimate_and_gaps_show(report, tmp_path):
    record(tmp_path, [make_poll(SITE, 300 * step) for step in (*range(12), *range(24, 36))])
    found = report("-c", "site.yaml", "--json")
    assert (found["verdict"], found["energy"], found["saving"]["method"]) == ("no trial", "estimated", "model")
    assert found["saving"]["kw"]["value"] > 0 and found["saving"]["kw"]["low"] is None
    assert (found["gap_count"], found["gap_hours"]) == (1, pytest.approx(1, abs=0.1))
    assert found["saving"]["per_year"] is None
    assert "cannot yet tell" in report("-c", "site.yaml")
    assert "<b>estimated</b>" in (tmp_path / "coolward-report.html").read_text(encoding="utf-8")


def test_shadow_mode_shows_how_overcooled_the_hall_is(report, tmp_path):
    record(tmp_path, [make_poll(SITE, 300 * step, mode="shadow") for step in range(12)])
    assert "overcooled by about 4.7 K" in report("-c", "site.yaml")
    assert "nothing for that time" in report("-c", "site.yaml", "--until", "2020-01-01")


def test_overcooling_says_what_the_data_may_have_missed(report, tmp_path):
    record(tmp_path, [make_poll(SITE, 300 * step, mode="shadow", inlet_c=[[22], [np.nan]]) for step in range(12)])
    summary = report("-c", "site.yaml")
    assert "less than a day" in summary and "A year" not in summary and "1 of the 2 racks went mostly unread" in summary


def test_running_colder_than_the_fallback_is_not_called_a_saving(report, tmp_path):
    record(tmp_path, [make_poll(SITE, 300 * step, supply_c=16, fan_pct=100) for step in range(12)])
    summary = report("-c", "site.yaml")
    assert summary.startswith("site: ") and "% more than at the fallback" in summary and "would save" not in summary


def test_a_trend_export(report, tmp_path):
    hours = (*range(10), *range(15, 24))
    rows = [f"0{day}/02/2026 {hour}:00,59,68,{71.6 + hour % 2 * 1.8},100\n" for day in (1, 2) for hour in hours]
    (tmp_path / "t.csv").write_text("Time,SAT (°F),Low (°F),Top (°F),UPS\n" + "".join(rows), encoding="utf-8")
    assert "day or the month first" in report("t.csv", "--list-points")
    header, *points = csv.reader(report("t.csv", "--list-points", "--date-order", "dmy").splitlines())
    assert points[0][:8] == ["SAT (°F)", "", "", "", "F", "38", "2026-02-01 00:00:00", "2026-02-02 23:00:00"]
    meanings = [("", "c1", "supply"), ("a", "", "inlet"), ("a", "", "inlet"), ("", "", "it_power")]
    for point, meaning in zip(points, meanings, strict=True):
        point[1:4] = meaning
    (tmp_path / "map.csv").write_text("\n".join(map(",".join, [header, *points])), encoding="utf-8")
    found = report(
        "t.csv", "--points", "map.csv", "--date-order", "dmy", "--price-per-kwh", "2", "--json", "-o", "r.html"
    )
    assert (found["hours"], found["gap_hours"], found["worst_inlet_c"], found["energy"]) == (38, 10, 23, "unknown")
    assert found["overcooling"]["headroom_k"] == pytest.approx(3.7)
    saved_kw = 100 / cop(15) - 100 / cop(18.7)
    assert found["overcooling"]["per_year"]["money"]["value"] == pytest.approx(saved_kw * 8766 * 2)
    assert "not overcooled" in report("t.csv", "--points", "map.csv", "--date-order", "dmy", "--redline-c", "22.5")


def test_small_figures_do_not_read_as_none():
    assert [number(value) for value in (0, 0.0167, 1.26, 1234.5, np.nan)] == ["0", "0.017", "1.3", "1,234", "–"]
    assert [duration(seconds / 3600) for seconds in (6, 1200, 9000)] == ["6 s", "20 minutes", "2.5 hours"]


def test_listing_a_real_export(report):
    rows = list(csv.DictReader(report(str(shared("data/bms-exports/metasys.csv")), "--list-points").splitlines()))
    assert sum(int(row["readings"]) for row in rows) == 599


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Name a BMS trend export"),
        ("-c site.yaml", "no history"),
        ("-c site.yaml -o site.yaml", "ends in .html"),
        ("-c site.yaml --price-per-kwh nan", "--price-per-kwh: "),
        ("-c site.yaml --settle-minutes nan", "0 or more"),
        ("gone.csv", "gone.csv cannot be read"),
    ],
)
def test_refusals(report, words, message):
    assert message in report(*words.split())
