import math
import sqlite3

import numpy as np
import pytest

from coolward.daemon.events import Alarm, Alarmed, Proposed, Steered, Writing, Written
from coolward.daemon.guard.reasons import Reason
from coolward.daemon.history import store
from coolward.daemon.history.reader import read_periods, read_racks
from coolward.daemon.history.recorder import Recorder
from coolward.plugins import CoolwardError, Kind, Setpoints
from support.history import polls, record
from support.operator import EPOCH, make_installation, make_site

YEAR_S = 365 * 86_400


def query(folder, sql):
    with store.reading(folder) as db:
        return db.execute(sql).fetchall()


def test_periods_are_cut_by_length_and_by_block(tmp_path):
    first = polls(0, 400, arm="policy", block=0, it_kw=100.0, cooling_kw=30.0)
    record(tmp_path, first + polls(400, 500, arm="baseline", block=1, it_kw=100.0))
    periods = read_periods(tmp_path)
    assert periods.seconds.tolist() == [300, 100, 100]
    assert (periods.at - EPOCH).tolist() == [0, 300, 400]
    assert periods.arm.tolist() == ["policy", "policy", "baseline"]
    assert periods.block.tolist() == [0, 0, 1]
    assert periods.cooling_metered.tolist() == [True, True, False]
    assert periods.cooling_kw[0] == 30
    assert not periods.gap_s.any()
    assert read_periods(tmp_path, EPOCH + 300, EPOCH + 400).seconds.tolist() == [100]
    assert read_periods(tmp_path, until=0).at.size == 0


def test_an_open_period_is_stored_once_however_often_it_is_committed(tmp_path):
    recorder = Recorder(tmp_path, make_installation(tmp_path))
    for poll in polls(0, 350):
        recorder.add(poll)
        recorder.commit()
    assert read_periods(tmp_path).seconds.tolist() == [300, 50]
    assert read_racks(tmp_path)[0].seen_s == 350
    recorder.close()


def test_racks_keep_their_worst_inlet_and_time_over_and_unread(tmp_path):
    hot = [[22, 29, np.nan], [22, 22, 22], [np.nan] * 3]
    record(tmp_path, polls(0, 100, arm="baseline") + polls(100, 130, arm="policy", inlet_c=hot))
    figures = [(rack.worst_c, rack.seen_s, rack.over_s, rack.recorded_s) for rack in read_racks(tmp_path)]
    assert figures == [(29, 130, 30, 130), (22, 130, 0, 130), (22, 100, 0, 130)]
    periods = read_periods(tmp_path)
    assert periods.excess_k.tolist() == pytest.approx([0, 2 / 5])
    assert periods.over_s.tolist() == periods.blind_s.tolist() == [0, 30]


def test_racks_are_followed_by_name_through_a_changed_site(tmp_path):
    changed = make_site(("new", "r1"), cracs=3)
    record(tmp_path, polls(0, 100))
    record(tmp_path, polls(100, 150, changed, inlet_c=[[23], [28]]), changed)
    figures = {rack.name: (rack.worst_c, rack.seen_s) for rack in read_racks(tmp_path)}
    assert figures == {"r0": (22, 100), "r1": (28, 150), "r2": (22, 100), "new": (23, 50)}


def test_a_silence_and_a_restart_are_gaps(tmp_path):
    record(tmp_path, polls(0, 100) + polls(700, 800))
    record(tmp_path, polls(0, 100, step_s=2000))
    assert read_periods(tmp_path).gap_s.tolist() == [0, 600, 1200]


@pytest.mark.parametrize("step_s", [50 * YEAR_S, -50 * YEAR_S])
def test_a_step_of_the_clock_is_no_gap_and_expires_nothing(tmp_path, step_s):
    record(tmp_path, [Steered(EPOCH, "me", "began"), *polls(0, 100), *polls(100, 200, step_s=step_s)])
    periods = read_periods(tmp_path)
    assert periods.seconds.tolist() == [100, 100]
    assert not periods.gap_s.any()
    record(tmp_path, polls(200, 300, step_s=step_s))
    assert query(tmp_path, "SELECT count(*) FROM readings") == [(30,)]
    assert query(tmp_path, "SELECT what FROM changes") == [("began",)]


def test_readings_expire_before_the_rest_and_across_restarts(tmp_path):
    retention = {"readings_days": 150 / 86_400, "keep_days": 350 / 86_400}
    for run in range(6):
        record(tmp_path, [Steered(EPOCH, "me", str(run)), *polls(run * 100, run * 100 + 100)], history=retention)
    assert query(tmp_path, "SELECT count(*) FROM readings") == [(20,)]
    assert query(tmp_path, "SELECT what FROM changes") == [("2",), ("3",), ("4",), ("5",)]


def test_a_write_is_completed_by_its_own_outcome(tmp_path):
    def writing(write_id):
        return Writing(EPOCH, write_id, "crac-1", Kind.FAN, math.nan, 55, "trim")

    record(tmp_path, [writing("a")])
    outcomes = [Written(EPOCH, "a", 55, None), Written(EPOCH, "b", math.nan, "timeout")]
    record(tmp_path, [writing("a"), writing("b"), *outcomes])
    assert query(tmp_path, "SELECT kind, old, outcome, read_back, error FROM writes") == [
        ("fan", None, "unknown", None, None),
        ("fan", None, "written", 55, None),
        ("fan", None, "failed", None, "timeout"),
    ]


def test_a_write_carries_the_reason_of_the_policy_that_asked_and_of_no_other(tmp_path):
    def proposed(policy, reason):
        return Proposed(EPOCH, policy, Setpoints(np.full(2, 20.0), reason=reason), 1, False)

    def writing(reason, kind=Kind.TEMPERATURE):
        return Writing(EPOCH, "a", "crac-1", kind, 19, 20, str(reason))

    events = [proposed("mpc", "limited by r1"), *map(writing, (Reason.POLICY, Reason.STEP, Reason.HOT))]
    events += [writing(Reason.STEP, Kind.HUMIDITY), proposed("fixed", ""), writing(Reason.POLICY)]
    record(tmp_path, events)
    assert [reason for [reason] in query(tmp_path, "SELECT reason FROM writes ORDER BY id")] == [
        "mpc: limited by r1",
        "mpc: limited by r1 (the guard's limit: one step a control interval)",
        "an inlet is at its redline",
        "one step a control interval",
        "fixed: no reason given",
    ]


def test_text_that_is_not_unicode_holds_nothing_up(tmp_path):
    record(tmp_path, [Steered(EPOCH, "me\ud800", "'); DROP TABLE changes; --")])
    assert query(tmp_path, "SELECT who, what FROM changes") == [("me?", "'); DROP TABLE changes; --")]


@pytest.mark.parametrize("intact_bytes", [0, 4096])
def test_a_damaged_file_is_set_aside_whole(tmp_path, intact_bytes):
    record(tmp_path, polls(0, 100))
    path = tmp_path / store.FILE_NAME
    damaged = path.read_bytes()[:intact_bytes].ljust(path.stat().st_size, b"\xa5")
    path.write_bytes(damaged)
    with pytest.raises(CoolwardError, match="backup"):
        read_periods(tmp_path)
    record(tmp_path, polls(100, 150))
    assert [aside.read_bytes() for aside in tmp_path.glob("history-damaged-*.sqlite")] == [damaged]
    assert read_periods(tmp_path).seconds.tolist() == [50]


def test_a_removed_file_is_begun_again(tmp_path):
    recorder = Recorder(tmp_path)
    recorder.commit()
    (tmp_path / store.FILE_NAME).unlink()
    recorder.add(Steered(EPOCH, "me", "later"))
    recorder.commit()
    assert query(tmp_path, "SELECT what FROM changes") == [("later",)]
    recorder.close()


def test_a_newer_format_is_left_alone(tmp_path):
    db = sqlite3.connect(tmp_path / store.FILE_NAME)
    db.execute("PRAGMA user_version = 99")
    db.close()
    for attempt in (lambda: record(tmp_path, []), lambda: read_periods(tmp_path)):
        with pytest.raises(CoolwardError, match="newer coolward"):
            attempt()


def test_absent_history_says_how_to_get_some(tmp_path):
    with pytest.raises(CoolwardError, match="coolward run"):
        read_racks(tmp_path)


def test_a_start_ends_the_alarms_that_the_last_daemon_left_on_and_a_reload_does_not(tmp_path):
    hot, fire = (Alarm(code, "a01", "critical", "", "", "") for code in ("hot", "fire"))
    record(tmp_path, [Alarmed(EPOCH, hot, True), Alarmed(EPOCH, fire, True), Alarmed(EPOCH, fire, False)])
    record(tmp_path, polls(0, 100))
    assert query(tmp_path, "SELECT count(*) FROM alarms") == [(3,)]
    recorder = Recorder(tmp_path, make_installation(tmp_path), starting=True)
    recorder.add(Alarmed(EPOCH + 500, fire, True))
    for _ in range(2):
        recorder.commit()
    recorder.close()
    [(last_read_at,)] = query(tmp_path, "SELECT max(at) FROM readings")
    added = query(tmp_path, "SELECT at, code, active FROM alarms WHERE id > 3")
    assert added == [(last_read_at, "hot", 0), (EPOCH + 500, "fire", 1)]
