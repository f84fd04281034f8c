import math
import re
import threading

import numpy as np
import pytest
import yaml

from coolward.daemon.events import Alarm, Alarmed, Steered, Writing, Written
from coolward.daemon.operator.status import Order
from coolward.daemon.operator.web import feed
from coolward.plugins import Kind, Quality
from support.modbus_server import wait_until
from support.operator import ALARM, EPOCH, make_installation, make_poll, make_site, make_snapshot, promtool
from support.served import served
from support.shared import ROOT

WHO = "HTTP from 127.0.0.1"


def test_unknown_figures_are_null(daemon, reader):
    daemon.hall.snapshot = make_snapshot(make_site(), inlet_c=[22, np.nan, 23], cooling_kw=40.0)
    daemon.hall.state.details = {"influence": {"r0": {"crac-1": 1}}, "model_error_k": math.nan}
    live = reader.get("/api/live").json()
    assert live["inlet_c"] == [22, None, 23] * 3
    assert live["status"]["details"] == {"model_error_k": None}
    assert (live["power"]["cooling_kw"], live["power"]["cooling_metered"]) == (40, True)
    assert not live["power"]["it_metered"]
    assert reader.get("/api/status").json()["details"]["influence"] == {"r0": {"crac-1": 1}}


def test_before_the_first_poll_it_answers_but_is_not_healthy(daemon, reader):
    daemon.hall.snapshot = daemon.hall.state.poll_age_s = None
    daemon.hall.sensed = daemon.hall.sensed[0], None
    assert reader.get("/api/live").json()["power"] is None
    assert "coolward_healthy 0.0" in reader.get("/metrics").text
    assert reader.get("/healthz").status_code == 503


def test_health_follows_the_polls_and_not_the_hall(daemon, reader):
    daemon.hall.state.safety = "emergency"
    assert reader.get("/healthz").status_code == 200
    daemon.hall.state.poll_age_s = 31
    wait_until(lambda: reader.get("/healthz").status_code == 503)


def test_a_stuck_control_loop_is_not_healthy(daemon, reader, monkeypatch):
    monkeypatch.setattr(feed, "_ANSWER_S", 0.05)
    freed = threading.Event()
    daemon.loop.call_soon_threadsafe(freed.wait)
    reply = reader.get("/healthz")
    freed.set()
    assert (reply.status_code, reply.json()["detail"]) == (503, "The control loop does not answer.")


def test_each_change_reaches_the_daemon_with_who_made_it(daemon, operator):
    daemon.hall.unconfirmed = {"crac-2": "timeout"}
    assert operator.post("/api/policy", json={"name": "mpc", "options": {"a": 1}}).json()["policy"] == "mpc"
    held = operator.post("/api/hold", json={"crac": "crac-1", "reason": " filters ", "hours": 2, "who": "night shift"})
    assert held.json()["cracs"][0]["state"] == "on hold"
    operator.post("/api/resume", json={})
    assert operator.post("/api/mode", json={"mode": "shadow"}).json() == {
        "units": {"crac-1": None, "crac-2": "timeout"},
        "setpoints": dict.fromkeys(["crac-1", "crac-2"], "supply 18 °C (the fallback)"),
        "states": {"crac-1": "free", "crac-2": "returning"},
    }
    assert daemon.hall.orders == [
        ("policy", "mpc", {"a": 1}, WHO),
        ("hold", "crac-1", "filters", 2, f"night shift ({WHO})"),
        ("resume", None, WHO),
        ("mode", "shadow", WHO),
    ]


@pytest.mark.parametrize(
    ("order", "ending", "subject"),
    [("hold", "resume", {"crac": "crac-1"}), ("mute", "unmute", {"sensor": "r1"})],
)
def test_an_order_that_the_client_has_not_seen_is_neither_replaced_nor_ended(daemon, operator, order, ending, subject):
    operator.post(f"/api/{order}", json=subject | {"reason": "filters", "who": "ada"})
    for path, body in ((order, subject | {"reason": "mine"}), (ending, subject)):
        refusal = operator.post(f"/api/{path}", json=body | {"seen": []})
        assert refusal.status_code == 409
        assert re.search("ada .* has .*: filters", refusal.json()["detail"])
    assert len(daemon.hall.orders) == 1
    seen = [{"who": f"ada ({WHO})", "reason": "filters", "until": None}]
    assert operator.post(f"/api/{ending}", json=subject | {"seen": seen}).status_code == 200


def test_a_racks_sensors_history_and_timeline_by_any_name(tmp_path):
    name = "hall 1/a?b&c #1"
    site = make_site((name, "r1"))
    with served(make_installation(tmp_path, site)) as daemon, daemon.client() as client:
        daemon.hall.doubt(f"{name}/2", Quality.BAD, math.nan)
        daemon.tell(make_poll(site, 10, inlet_c=math.nan), *(make_poll(site, 10 * n) for n in range(20, 22)))
        daemon.tell(*(Steered(EPOCH + 0.25 + n, "me", f"muted {name}/2") for n in (0, 1, 10**9)))
        sensors, series, first = (
            client.get(f"/api/{path}", params={"of": name, "limit": 1}).json()
            for path in ("sensors", "series", "timeline")
        )
        last = client.get("/api/timeline", params={"of": name, "before": first["older"]}).json()
        assert client.get("/api/energy").json()["year"]["recorded_s"] == 30
    assert [(sensor["value"], sensor["quality"]) for sensor in sensors] == [(22, "good"), (None, "bad"), (22, "good")]
    assert series["lines"] == {"inlet": {"unit": "°C", "highest": [None, 22], "mean": [None, 22]}}
    assert ([entry["id"] for entry in first["entries"] + last["entries"]], last["older"]) == ([2, 1], None)


def test_a_mute_is_in_the_status_until_it_is_lifted(daemon, reader, operator):
    assert reader.post("/api/mute", json={"sensor": "r1", "reason": "moved"}).status_code == 401
    mutes = operator.post("/api/mute", json={"sensor": "r1", "reason": " moved ", "hours": 2}).json()["mutes"]
    assert mutes == {f"r1/{n}": {"reason": "moved", "who": WHO, "until": EPOCH + 3 * 3600} for n in (1, 2, 3)}
    assert list(operator.post("/api/unmute", json={"sensor": "r1/2", "who": "me"}).json()["mutes"]) == ["r1/1", "r1/3"]
    assert daemon.hall.orders == [("mute", "r1", "moved", 2, WHO), ("unmute", "r1/2", f"me ({WHO})")]


@pytest.mark.parametrize("quality", [quality for quality in Quality if quality is not Quality.GOOD])
def test_live_names_each_sensor_that_is_not_good(daemon, reader, quality):
    daemon.hall.doubt("r1/2", quality, 85)
    daemon.hall.doubt("crac-2/return", quality, math.nan)
    assert reader.get("/api/live").json()["doubts"] == {
        "r1/2": {"quality": quality.name.lower(), "value": 85},
        "crac-2/return": {"quality": quality.name.lower(), "value": None},
    }


def test_bad_requests_are_refused_with_a_cause(daemon, operator):
    for path, body, status in [
        ("policy", '{"name": "mcp"}', 409),
        ("mode", '{"mode": "off"}', 422),
        ("mode", '{"mode": ', 422),
        ("mode", "[" * 50_000, 400),
        ("resume", '{"unit": "crac-1"}', 422),
        ("resume", '{"crac": ""}', 422),
        ("hold", '{"crac": "crac-1", "reason": " "}', 422),
        ("hold", '{"crac": "crac-1", "reason": "\\ud800"}', 422),
        ("hold", '{"crac": "crac-1", "reason": "x", "hours": NaN}', 422),
        ("hold", '{"crac": "crac-1", "reason": "x", "\\ud800": 1}', 422),
        ("mute", '{"sensor": "r1"}', 422),
        ("mute", '{"sensor": "r1", "reason": " "}', 422),
        ("mute", '{"sensor": "", "reason": "x"}', 422),
        ("mute", '{"sensor": "r1", "reason": "x", "hours": 0}', 422),
        ("mute", '{"sensor": "r1", "reason": "x", "hours": 1e9}', 422),
        ("mute", '{"sensor": "r1/0", "reason": "x"}', 409),
        ("mute", '{"sensor": "crac-1", "reason": "x"}', 409),
        ("unmute", "{}", 422),
        ("unmute", '{"sensor": "\\ud800"}', 422),
        ("unmute", '{"sensor": "r9"}', 409),
    ]:
        reply = operator.post(f"/api/{path}", content=body, headers={"Content-Type": "application/json"})
        assert (reply.status_code, bool(reply.json()["detail"])) == (status, True), body[:60]
    for path in (
        *("trend?hours=0", "trend?hours=nan", "history/layouts", f"history/writes?before={10**30}", "series"),
        *("series?of=r1&until=nan", "timeline?before=1_2", "timeline?trail=layouts", "timeline?since=inf", "sensors"),
    ):
        assert operator.get(f"/api/{path}").status_code == 422
    assert daemon.hall.orders == []


@pytest.mark.parametrize(("later_h", "steps"), [(0, 180), (12, 12)])
def test_a_trend_counts_a_saving_in_control_mode_only(daemon, reader, later_h, steps):
    site = make_site()
    daemon.hall.state.at += later_h * 3600
    daemon.tell(
        *(make_poll(site, 20 * n, mode="control" if n <= 90 else "shadow", cooling_kw=20.0) for n in range(1, 181))
    )
    trend = reader.get("/api/trend").json()
    assert len(trend) == steps
    assert {point["cooling_kw"] for point in trend} == {20}
    saved_kw = trend[0]["fallback_kw"] - 20
    assert saved_kw > 5
    assert sum(point["saved_kwh"] for point in trend) == pytest.approx(saved_kw / 2, rel=0.01)


def test_the_audit_trail_is_read_newest_first_a_page_at_a_time(daemon, reader):
    daemon.tell(*(Steered(EPOCH, "me", str(n)) for n in range(5)), Alarmed(EPOCH, ALARM, True))
    first = reader.get("/api/history/changes?limit=3").json()
    rest = reader.get(f"/api/history/changes?before={first[-1]['id']}").json()
    assert [entry["what"] for entry in first + rest] == list("43210")
    assert reader.get("/api/history/alarms").json()[0]["to_do"] == ALARM.to_do


def test_a_trials_baseline_is_no_failure_of_the_policy(daemon, reader):
    state = daemon.hall.state
    state.chosen_policy, state.arm = "mpc", "baseline"
    assert "coolward_policy_failed 0.0" in reader.get("/metrics").text
    state.alarms = [Alarm("policy-failed", "mpc", "warning", "", "", "")]
    wait_until(lambda: "coolward_policy_failed 1.0" in reader.get("/metrics").text)


def test_metrics_pass_promtool_and_hold_what_the_alert_rules_use(tmp_path):
    site = make_site(('a"b\\', "ü\n", "r2"))
    with served(make_installation(tmp_path, site)) as daemon, daemon.client() as client:
        humidity_pct = np.array([[40, np.nan, 75], [np.nan] * 3, [np.nan] * 3])
        inlet_c = [[25], [np.nan], [np.nan]]
        daemon.hall.snapshot = make_snapshot(site, inlet_c=inlet_c, it_kw=100.0, inlet_humidity_pct=humidity_pct)
        daemon.hall.state.mutes = {"ü\n/1": Order(reason="moved", who="me", until=None)}
        daemon.hall.state.racks_watched, daemon.hall.state.racks_read, daemon.hall.state.can_steer = 2, 1, 1
        daemon.hall.state.alarms = [ALARM]
        daemon.tell(Writing(EPOCH, "a", "crac-1", Kind.FAN, 60, 55, ""), Written(EPOCH, "a", math.nan, "timeout"))
        text = client.get("/metrics").text
    promtool("check", "metrics", text=text)
    samples = [line for line in text.splitlines() if not line.startswith("#")]
    assert all(sample.startswith("coolward_") for sample in samples)
    assert 'rack_inlet_celsius{rack="r2"}' not in text
    assert {
        'coolward_rack_inlet_celsius{rack="a\\"b\\\\"} 25.0',
        'coolward_it_power_watts{source="metered"} 100000.0',
        'coolward_writes_total{outcome="failed"} 1.0',
        'coolward_alarm{code="hot",severity="critical",subject="r1"} 1.0',
        "coolward_blind_racks 1.0",
        "coolward_steerable_cracs 1.0",
        'coolward_muted{sensor="ü\\n/1"} 1.0',
    } <= set(samples)
    assert [sample.replace('a\\"b\\\\', "a") for sample in samples if "rack_humidity" in sample] == [
        'coolward_rack_humidity_ratio{end="min",rack="a"} 0.4',
        'coolward_rack_humidity_ratio{end="max",rack="a"} 0.75',
        'coolward_rack_humidity_limit_ratio{end="min",rack="a"} 0.08',
        'coolward_rack_humidity_limit_ratio{end="max",rack="a"} 0.7',
    ]
    names = set(re.findall(r"^# TYPE (\w+)", text, re.MULTILINE))
    rules = yaml.safe_load((ROOT / "etc/alerts.yaml").read_text())["groups"][0]["rules"]
    assert {name for rule in rules for name in re.findall(r"coolward_\w+", rule["expr"])} <= names
    manual = (ROOT / "docs/reference/monitoring.md").read_text()
    assert [name for name in names if f"`{name.removeprefix('coolward_')}" not in manual] == []


def test_every_route_is_described_and_documented(reader):
    paths = reader.get("/openapi.json").json()["paths"]
    manual = (ROOT / "docs/reference/api.md").read_text()
    for path, methods in paths.items():
        for method, operation in methods.items():
            assert f"`{method.upper()} {path}" in manual
            assert operation["description"]
            assert ("security" in operation) == (method == "post")
