import json

import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.plugins import Site
from support.history import polls, record
from support.operator import EPOCH, make_site
from support.released import released_site
from support.site_files import ONE_CRAC, ONE_DEVICE

TENANTS = {"r0": "<acme>", "r1": "<acme>", "r2": "globex"}


def rented(tenants):
    site = make_site(poll_interval_s=60)
    return Site(
        **dict(site) | {"racks": [rack.model_copy(update={"tenant": tenants.get(rack.name)}) for rack in site.racks]}
    )


def minutes(site, start, stop, inlet_c=(22, 22, 22), humidity_pct=(40, 40, np.nan)):
    humidity = np.repeat(np.array(humidity_pct, float)[:, None], 3, axis=1)
    return polls(60 * start, 60 * stop, site, inlet_c=np.array(inlet_c)[:, None], inlet_humidity_pct=humidity)


def a_bad_hour(site):
    """One rack is hot for 20 minutes and the other for 15, of which 10 are the same."""
    return [
        *minutes(site, 0, 40),
        *minutes(site, 40, 50, (28, 22, 22)),
        *minutes(site, 50, 60, (28, 31, 22)),
        *minutes(site, 60, 65, (22, 28, 22)),
        *minutes(site, 65, 68, (22, np.nan, 22), (5, 90, np.nan)),
        *minutes(site, 68, 120, (22, 22, 26.5)),
    ]


@pytest.fixture
def report(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    racks = "".join(f"  r{n}: {{inlets: [{{input: {20 + n}}}], tenant: '{TENANTS[f'r{n}']}'}}\n" for n in range(3))
    racks += "  bare: {inlets: [], tenant: '<acme>'}\n  empty: {inlets: [], tenant: initech}\n"
    (tmp_path / "site.yaml").write_text(f"state_dir: .\ntime_zone: UTC\n{ONE_DEVICE}{ONE_CRAC}racks:\n{racks}")

    def report(*words):
        main(["report", "-c", "site.yaml", *words])
        out, err = capsys.readouterr()
        return err or (json.loads(out) if "--json" in words else out)

    return report


def figures(sla):
    return [sla[f"minutes_{key}"] for key in ("over_redline", "outside_humidity", "unread")]


def test_a_minute_counts_once_and_the_page_holds_one_tenant_alone(tmp_path, report):
    site = rented(TENANTS)
    record(tmp_path, a_bad_hour(site), site)
    record(tmp_path, minutes(site, 127, 130), site)
    assert [figures(tenant) for tenant in report("--json")["tenants"]] == [[25, 3, 3 + 7], [0, None, 7]]
    sla = report("--json", "--tenant", "<ACME>")
    assert [tuple(one.values()) for one in sla["excursions"]] == [
        (EPOCH + 40 * 60, 25, "temperature", "r1", 31),
        (EPOCH + 65 * 60, 3, "humidity", "r1", 90),
        (EPOCH + 65 * 60, 3, "unread", "r1", None),
    ]
    assert [(rack["name"], rack["minutes_over"], rack["minutes_unread"]) for rack in sla["racks"]] == [
        ("r0", 20, 0),
        ("r1", 15, 3),
    ]

    assert "coolward-sla-acme.html" in report("--tenant", "<acme>")
    page = (tmp_path / "coolward-sla-acme.html").read_text()
    assert all(words in page for words in ("&lt;acme&gt;", "25.0 min", "in UTC time", "are in no figure: bare"))
    assert [words for words in ("<acme>", "globex", "initech", "r2", "26.5", "kWh") if words in page] == []
    report()
    assert "globex" in (tmp_path / "coolward-report.html").read_text()


def test_a_dead_humidity_sensor_is_not_a_clean_record(tmp_path, report):
    site = rented(TENANTS)
    record(tmp_path, minutes(site, 0, 5, humidity_pct=(40, 40, 40)) + minutes(site, 5, 30), site)
    [rack] = report("--json", "--tenant", "globex", "-o", "globex.html")["racks"]
    assert rack["minutes_humidity_unread"] == 25
    assert "not every rack was read throughout" in (tmp_path / "globex.html").read_text()


def test_a_span_cuts_an_excursion_and_time_before_the_record_is_unread(tmp_path, report):
    site = rented(TENANTS)
    record(tmp_path, a_bad_hour(site), site)
    span = "--since", "2027-01-15T07:30", "--until", "2027-01-15T08:44"
    assert figures(report("--json", "--tenant", "<acme>", *span)) == [4, 0, 30]


def test_a_rack_counts_for_the_tenant_that_had_it_at_the_time(tmp_path, report):
    before, after = rented(dict.fromkeys(TENANTS, "former")), rented(TENANTS)
    record(tmp_path, a_bad_hour(before), before)
    record(tmp_path, minutes(after, 120, 130), after)
    sla = report("--json", "--tenant", "<acme>")
    assert (figures(sla), sla["racks"][0]["worst_c"]) == ([0, 0, 0], 22)
    assert figures(report("--json", "--tenant", "former")) == [25, 3, 3]


def test_time_before_any_tenant_was_named_gives_an_upper_bound_and_says_so(tmp_path, report):
    site = rented({})
    record(tmp_path, a_bad_hour(site), site)
    sla = report("--json", "--tenant", "<acme>", "-o", "acme.html")
    assert (figures(sla), sla["hours_presumed"]) == ([35, 6, 3], 2)
    assert "may be too high" in (tmp_path / "acme.html").read_text()


def test_released_history_is_reported_by_todays_tenants(tmp_path, capsys):
    site_file = released_site(tmp_path)
    site_file.write_text(site_file.read_text().replace("    inlets:", "    tenant: acme\n    inlets:"))
    assert main(["report", "-c", str(site_file), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    [tenant] = found["tenants"]
    assert found["minutes_over_redline"] <= tenant["minutes_over_redline"] + 1e-3
    assert tenant["hours_presumed"] == pytest.approx(found["hours"], rel=0.01)


def test_a_tenant_with_no_record_is_explained(tmp_path, report):
    site = rented(TENANTS)
    record(tmp_path, minutes(site, 0, 2), site)
    assert "Did you mean globex?" in report("--tenant", "globx")
    assert "No rack of 'initech' was recorded" in report("--tenant", "initech")
    assert "history" in report("trends.csv", "--tenant", "globex")
