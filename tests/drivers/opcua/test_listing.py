import math

import pytest

from coolward.drivers.opcua.config import OpcUaPoint
from coolward.plugins import DeviceError

TREE = {
    "Hall/A01/Inlet": {"value": 70.5, "unit": "degree_fahrenheit", "description": "top", "readOnly": True},
    "Hall/A01/Humidity": {"value": 41, "type": "Int16", "unit": "%RH"},
    "Hall/A01/Label": {"value": "acme", "type": "String"},
    "Hall/CRAH-1/Mode": {"value": 1, "states": ["Off", "On", "Standby"]},
    "Hall/CRAH-1/Alarm": {"value": True, "type": "Boolean", "states": ["Alarm", "Normal"]},
}


def quietly(done, total):
    pass


async def test_each_kind_of_variable_is_listed_with_what_it_says(peer, uri, connect):
    peer.start()
    top = peer.call("tree", uri, TREE)
    link = connect(peer.device())
    found = {point.name: point for point in await link.browse(top, quietly)}
    assert {name: (point.value, point.unit, point.states) for name, point in found.items()} == {
        "Hall/A01/Inlet": (70.5, "F", {}),
        "Hall/A01/Humidity": (41, "%RH", {}),
        "Hall/CRAH-1/Mode": (1, "", {0: "Off", 1: "On", 2: "Standby"}),
        "Hall/CRAH-1/Alarm": (1, "", {0: "Alarm", 1: "Normal"}),
    }
    inlet, humidity = found["Hall/A01/Inlet"], found["Hall/A01/Humidity"]
    assert inlet.keys == {"node": f"nsu={uri};s=Hall/A01/Inlet", "unit": "F"}
    assert (inlet.description, inlet.writable, humidity.writable, humidity.keys["integer"]) == (
        "top",
        False,
        True,
        True,
    )
    [described, absent] = await link.describe([OpcUaPoint(**inlet.keys), OpcUaPoint(node=f"nsu={uri};s=gone")])
    assert (described.unit, described.writable, absent.unit, absent.writable) == ("F", False, "", None)


async def test_a_wide_folder_on_a_server_that_takes_little_at_once(peer, uri, connect):
    peer.start()
    top = peer.call("tree", uri, {f"Wide/P{n}": {"value": n} for n in range(1100)})
    peer.call("capBrowse", 30)
    try:
        found = await connect(peer.device()).browse(top, quietly)
    finally:
        peer.call("capBrowse", 0)
    assert {point.name: point.value for point in found} == {f"Wide/P{n}": n for n in range(1100)}


@pytest.mark.parametrize(("start", "message"), [("Hall", "not a node id"), ("ns=1;s=gone", "has no node")])
async def test_a_wrong_start_is_named(peer, connect, start, message):
    peer.start()
    with pytest.raises(DeviceError, match=message):
        await connect(peer.device()).browse(start, quietly)


@pytest.mark.slow
async def test_a_dead_source_costs_values_and_not_the_list(peer, nodes, connect):
    peer.stop()  # for a server with no other test's nodes
    nodes(dead={"value": 1, "waitMs": 3000})
    found = await connect(peer.device(timeout_s=2)).browse(None, quietly)
    assert [(point.name, math.isnan(point.value)) for point in found] == [("dead", True)]


@pytest.mark.parametrize(
    "habits",
    [{}, {"waitMs": 400}, pytest.param({"waitMs": 1200, "blocks": True}, marks=pytest.mark.slow)],
    ids=["bad", "slow", "blocking"],
)
async def test_dead_tags_cost_only_their_own_values(peer, nodes, connect, habits):
    peer.stop()
    dead = {"status": "BadNoCommunication", **habits}
    points = nodes(**{f"t{n}": {"value": n, **(dead if n in (1, 2, 3) else {})} for n in range(8)})
    await connect(peer.device(), points[0]).read()  # a server's first session is slow to open
    found = await connect(peer.device(timeout_s=1)).browse(None, quietly)
    assert [point.name for point in found] == [f"t{n}" for n in range(8)]
    assert [point.value for point in found if not math.isnan(point.value)] == [0, 4, 5, 6, 7]
