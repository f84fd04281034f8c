"""Whole halls under each naming scheme, without the wire. `tests/benchmarks/discovery.py` serves them."""

import random

import pytest

from coolward.daemon.discover.assign import assign
from coolward.drivers.serve.naming import SCHEMES
from coolward.drivers.serve.room import ServedRoom
from coolward.plugins import CoolwardError, FoundPoint, Registry
from coolward.sim.simulation.real_time import in_real_time
from support.shared import ROOT

OTHERS = sorted((ROOT / "tests/daemon/discover/names").glob("*.yaml"))


@pytest.fixture(scope="module")
def simulation():
    return in_real_time("hall:40x4+mixed", None, 0, Registry(), 1, None)


def found_in(room):
    labels = [(value.label, value.label.raw(number)) for value, number in zip(room.values, room.read(), strict=True)]
    for place, (label, number) in enumerate(labels + room.others):
        states = dict(enumerate(label.states, 1)) or ({} if label.unit else {0: "", 1: ""})
        writable = place < len(labels) and bool(room.values[place].knob)
        unit = label.unit * room.states_units
        yield FoundPoint({"at": place}, label.name, label.description, unit, number, states, writable=writable)


@pytest.mark.parametrize("scheme", [None, *SCHEMES, *OTHERS], ids=lambda scheme: getattr(scheme, "stem", scheme))
def test_nearly_all_is_right_and_nothing_is_wrong_unmarked(simulation, scheme):
    room = ServedRoom(simulation, scheme and str(scheme))
    points = list(found_in(room))
    random.Random(0).shuffle(points)
    right, owners = 0, set()
    for row in assign({"bms": points}):
        true = room.values[row.keys["at"]] if row.keys["at"] < len(room.values) else None
        if row.whose and true and row.point is true.signal:
            right += 1
            owners.add((row.whose, row.owner, true.owner))
        else:
            assert row.doubts or not row.whose, row
    assert right >= 0.95 * len(room.values)
    assert len(owners) == len({owner[:2] for owner in owners}) == len({owner[::2] for owner in owners})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("points: {inlet: 'T{rak}'}", "Did you mean rack"),
        ("points: {inlet: 'T{rack'}", "is no template"),
        ("points: {inlet: 'T{rack}'}", "gives several points the name 'T1'"),
        ("others: {x: warm}", "has the value 'warm'"),
        ("colour: red", "colour"),
    ],
)
def test_a_wrong_scheme_says_why(simulation, tmp_path, text, message):
    (tmp_path / "names.yaml").write_text(text)
    with pytest.raises(CoolwardError, match=message):
        ServedRoom(simulation, str(tmp_path / "names.yaml"))
