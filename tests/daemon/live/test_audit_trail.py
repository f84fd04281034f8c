from coolward.daemon.history.timeline import Filter, read_timeline
from support.live_site import WARM


def test_the_timeline_has_the_start_the_policys_reason_a_refusal_an_override_and_the_stop(live):
    live.start_warm()
    assert live.http("/api/policy", name="mcp", who="ada").status_code == 409
    assert "The worst rack, a0" in live.command("status").stdout
    live.units.set("holding", 0, WARM[0] - 15)
    live.alarm("override")
    assert live.stop() == 0

    def said(trail, key):
        return [entry[key] for entry in reversed(read_timeline(live.state_dir, Filter([trail]), None, 1000).entries)]

    started, refused, stopped = said("changes", "what")
    assert started == "started in control mode, with the policy reckless"
    assert refused.startswith("asked for the policy mcp, which was refused")
    assert stopped == "stopped, with no unit left held"
    assert {reason.partition(":")[0] for reason in said("writes", "reason")} == {"reckless", "release"}
    live.wait(lambda: live.logged(event="stopped"))
    assert {line["reason"] for line in live.logged(event="wrote")} == set(said("writes", "reason"))
    assert any(
        "It now has supply 19.5 °C (overridden; less cooling than" in happened
        for happened in said("alarms", "happened")
    )


def test_a_damaged_history_is_an_alarm_until_the_old_file_is_moved_away(live):
    live.state_dir.mkdir(exist_ok=True)
    (live.state_dir / "history.sqlite").write_bytes(b"not a database" * 100)
    live.start_warm()
    live.alarm("history-damaged")
    [damaged] = live.state_dir.glob("history-damaged-*.sqlite")
    assert damaged.name in live.command("status", "--json").stdout
    damaged.unlink()
    live.wait(lambda: "history-damaged" not in live.alarms())


def test_history_that_cannot_be_stored_is_an_alarm_until_it_is_and_nothing_is_lost(live):
    (blocked := live.state_dir / "history.sqlite").mkdir(parents=True)
    live.start_warm()
    live.alarm("history-unsaved")
    blocked.rmdir()
    live.wait(lambda: "history-unsaved" not in live.alarms())
    assert read_timeline(live.state_dir, Filter(["changes"]), None, 1000).entries[-1]["what"].startswith("started")
