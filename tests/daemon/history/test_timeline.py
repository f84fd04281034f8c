from dataclasses import replace

import pytest

from coolward.daemon.events import Alarmed, Intervened, Steered, Writing
from coolward.daemon.history.timeline import Filter, read_timeline
from coolward.plugins import Kind
from support.history import record
from support.operator import ALARM, EPOCH

EVENTS = [
    Steered(EPOCH, "ada (command line)", "put crac-1 on hold for 4 h: filters"),
    Writing(EPOCH, "a", "crac-1", Kind.FAN, 60, 100, "release"),
    Writing(EPOCH, "b", "crac-10", Kind.FAN, 60, 55, "trim"),
    Alarmed(EPOCH + 10, replace(ALARM, subject="crac-1/supply"), True),
    Alarmed(EPOCH + 10, replace(ALARM, subject="crac-10"), True),
    Intervened(EPOCH + 20, "crac-1", Kind.FAN, 30, 55, "one step"),
    Steered(EPOCH + 30, "adam (signed in, HTTP from 127.0.0.1)", "resumed crac-10"),
    Steered(EPOCH + 40, "SIGHUP", "muted crac-1/return until unmuted: 100 % wrong"),
]
NAMES = [
    *("changes 1", "writes 1", "writes 2", "alarms 1", "alarms 2", "interventions 1", "changes 2", "changes 3"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timeline")
    record(folder, EVENTS)
    return folder


def places(timeline):
    return [NAMES.index(f"{entry['trail']} {entry['id']}") for entry in timeline.entries]


@pytest.mark.parametrize("limit", [1, 2, 3, 4, 8, 9])
def test_pages_hold_every_entry_once_and_the_last_is_never_empty(folder, limit):
    pages = [read_timeline(folder, Filter(), None, limit)]
    while pages[-1].older:
        pages.append(read_timeline(folder, Filter(), pages[-1].older, limit))
    assert [place for page in pages for place in places(page)] == [7, 6, 5, 4, 3, 2, 1, 0]
    assert pages[-1].entries


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        (Filter(about="crac-1"), [7, 5, 3, 1, 0]),
        (Filter(about="crac-10"), [6, 4, 2]),
        (Filter(about="%"), [7]),
        (Filter(who="Ada"), [0]),
        (Filter(who="SIGHUP", about="crac-1"), [7]),
        (Filter(since=EPOCH + 10, until=EPOCH + 20), [5, 4, 3]),
        (Filter(["writes", "alarms"], "crac-1"), [3, 1]),
    ],
)
def test_filters(folder, wanted, expected):
    timeline = read_timeline(folder, wanted, None, 100)
    assert places(timeline) == expected
    assert timeline.people == ["SIGHUP", "adam", "ada"]
