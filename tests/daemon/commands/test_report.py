import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.report.page import duration, number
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
    assert 0 < found["saving"]["kw"]["low"] < found["saving"]["kw"]["value"] < found["saving"]["kw"]["high"]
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
    record(tmp_path, [make_poll(SITE, 300 * step, supply_c=16, fan_pct=100, inlet_c=17) for step in range(12)])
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
    kw, money = found["overcooling"]["kw"], found["overcooling"]["per_year"]["money"]
    assert kw["value"] == 0 < kw["high"]  # nothing says that warmer air pays, or that the fans can slow
    assert money["high"] == pytest.approx(kw["high"] * 8766 * 2)
    assert "not overcooled" in report("t.csv", "--points", "map.csv", "--date-order", "dmy", "--redline-c", "22.5")


def fortnight(folder, **columns):
    columns = {"a01_inlet_c": 21, "crac1_supply_c": 18, "it_kw": 1000} | columns
    times = np.datetime64("2026-03-01T00:00") + np.arange(14 * 24) * 60
    rows = [",".join(["time", *columns]), *(",".join(map(str, [at, *columns.values()])) for at in times)]
    (folder / "t.csv").write_text("\n".join(rows))
    return "t.csv", "--json", "-o", "r.html"


@pytest.mark.parametrize("fans", [{}, {"crac1_fan_pct": 100}])
@pytest.mark.parametrize("cooling_kw", [30, 90, 900])
def test_an_estimate_stays_well_under_the_meter(report, tmp_path, fans, cooling_kw):
    found = report(*fortnight(tmp_path, cooling_kw=cooling_kw, **fans))["overcooling"]
    year = found["per_year"]["kwh"]
    assert 0 <= year["low"] <= year["value"] < year["high"] < 0.5 * cooling_kw * 8766
    assert (year["value"] > 0, found["less_air_pct"] > 0, found["warmer_k"]) == (bool(fans), bool(fans), 0)


def test_warmer_air_is_worth_what_the_site_says_less_the_servers_fans(report, tmp_path):
    def saved_kw(keys):
        (tmp_path / "site.yaml").write_text(f"{keys}\n{ONE_DEVICE}{ONE_CRAC}{ONE_RACK}")
        return report(*fortnight(tmp_path), "-c", "site.yaml")["overcooling"]["kw"]["value"]

    steep = "cop: [0, 0.2, 0]\n"
    gross_kw = (1000 + 0.95 * 7.5) * (1 / 3.6 - 1 / (0.2 * 23.7))
    assert saved_kw(steep + "server_fans: {pct_per_k: 0}") == pytest.approx(gross_kw)
    assert gross_kw - 25 < saved_kw(steep) < gross_kw - 15
    assert saved_kw("cooling: chilled-water") == saved_kw("") == 0


def test_each_period_keeps_its_label_when_a_meter_is_added(report, tmp_path):
    record(tmp_path, [make_poll(SITE, 300 * step, cooling_kw=30.0 if step >= 24 else np.nan) for step in range(36)])
    found = report("-c", "site.yaml", "--json")
    assert (found["energy"], found["cooling_metered_hours"], found["cooling_metered_kwh"]) == ("estimated", 1, 30)
    assert "metered for 1.0 hours, and otherwise estimated" in report("-c", "site.yaml")
    page = (tmp_path / "coolward-report.html").read_text(encoding="utf-8")
    assert "━ Metered" in page and "━ Estimated" in page


def test_each_policy_of_a_trial_has_its_own_figure(report, tmp_path):
    def polls():
        for first, second in zip(trial(12, 10), trial(12, 30), strict=True):
            swapped = first.snapshot.time_s > 300 * (6 * 48 + 12)  # in the middle of a block
            yield replace(second, policy="mpc") if swapped else replace(first, policy="trim-respond")

    record(tmp_path, polls())
    found = report("-c", "site.yaml", "--json", "-o", "r.html")
    saved_kw = {each["policy"]: each["saving"]["kw"]["value"] for each in found["by_policy"]}
    assert saved_kw == pytest.approx({"trim-respond": 10, "mpc": 30}, abs=1)
    assert found["saving"] == found["by_policy"][-1]["saving"]
    assert "trim-respond: The policy cut" in found["summary"] and "mpc: The policy cut" in found["summary"]
    assert "<h3>trim-respond</h3>" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("added_kw", "verdict"), [(4, "saves"), (16, "costs more")])
def test_a_trial_counts_what_the_policy_adds_to_the_it_power(report, tmp_path, added_kw, verdict):
    def polls(rng):
        for poll in trial(8, 0):
            steered = poll.arm == "policy"
            it_kw = rng.normal(200, 1) + added_kw * steered
            yield replace(poll, snapshot=replace(poll.snapshot, it_kw=it_kw, cooling_kw=it_kw / 4 - 12 * steered))

    record(tmp_path, polls(np.random.default_rng(0)))
    found = report("-c", "site.yaml", "--json", "-o", "r.html")
    assert found["verdict"] == verdict and "IT power changed by +" in found["summary"]
    assert found["it_change_kw"]["value"] == pytest.approx(added_kw, abs=0.3)
    assert found["saving"]["kw"]["value"] == pytest.approx(12 - added_kw / 4, abs=0.3)
    assert found["net_saving"]["kw"]["value"] == pytest.approx(12 - 1.25 * added_kw, abs=0.4)


def test_a_metered_load_is_not_called_unmetered_before_the_arms_have_changed_places(report, tmp_path):
    record(tmp_path, (poll for poll in trial(12, 25) if poll.block // 2 % 2 == 0))
    assert "IT power needs more pairs" in report("-c", "site.yaml", "--json")["summary"]


def test_where_the_load_hides_the_servers_fans_they_are_estimated(report, tmp_path):
    def warmed(poll):
        return replace(
            poll, snapshot=replace(poll.snapshot, inlet_c=poll.snapshot.inlet_c + 4 * (poll.arm == "policy"))
        )

    record(tmp_path, map(warmed, trial(8, 25)))
    [own] = report("-c", "site.yaml", "--json")["by_policy"]
    assert own["net_of"] == "estimated server fans"
    assert own["saving"]["kw"]["value"] - own["net_saving"]["kw"]["value"] == pytest.approx(2.7, abs=0.2)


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
