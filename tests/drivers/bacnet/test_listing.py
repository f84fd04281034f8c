import pytest

from coolward.drivers.bacnet.config import BacnetPoint
from coolward.plugins import DeviceError, FoundPoint
from support.bacnet_peer import AMPERES, CELSIUS, FAHRENHEIT


def quietly(done, total):
    pass


async def test_each_kind_of_object_is_listed_with_what_it_says(peer, connect):
    peer.put("analog-input:1", name="Zuluft Küche", description="top", value=70.5, units=FAHRENHEIT)
    peer.put("schedule:1", name="weekdays")
    peer.put("analog-output:2", name="Current", value=3, units=AMPERES)
    peer.put("binary-input:3", name="Fan", type="ENUMERATED", value=1, states=["Off", "On"])
    peer.put("multi-state-value:4", name="Mode", type="UNSIGNED_INTEGER", value=2, states=["Off", "On", "Standby"])
    assert await connect(peer.device()).browse(None, quietly) == [
        FoundPoint({"object": "analog-input:1"}, "Zuluft Küche", "top", "F", 70.5, writable=False),
        FoundPoint({"object": "analog-output:2"}, "Current", "", "amperes", 3, writable=True),
        FoundPoint({"object": "binary-input:3"}, "Fan", "", "", 1, {0: "Off", 1: "On"}, writable=False),
        FoundPoint({"object": "multi-state-value:4"}, "Mode", "", "", 2, {1: "Off", 2: "On", 3: "Standby"}, True),
    ]
    assert peer.requests("write") == []


@pytest.mark.parametrize(
    ("habits", "keys"),
    [
        ({"maxApdu": 206}, {}),
        ({"multiple": "reject"}, {}),
        ({"maxApdu": 480, "route": "00050109"}, {"network": 5, "mac": 9}),
        ({"maxApdu": 480, "dropLarge": True, "route": "00050109"}, {"timeout_s": 0.3, "network": 5, "mac": 9}),
    ],
    ids=["small frames", "one property at a time", "behind a router", "drops what is too large"],
)
async def test_a_device_that_cannot_segment_is_listed_whole(peer, connect, habits, keys):
    names = [f"inlet {n}" + " of a rack with a long name" * (n // 35) for n in range(100)]  # the list is over 480 bytes
    peer.call(
        "set", {f"analog-input:{n}": {"name": name, "value": n, "units": CELSIUS} for n, name in enumerate(names)}
    )
    peer.behave(**habits)
    steps = []
    found = await connect(peer.device(**keys)).browse(None, lambda *step: steps.append(step))
    assert [(point.name, point.value, point.unit) for point in found] == [
        (name, n, "C") for n, name in enumerate(names)
    ]
    assert steps == [(0, 101), (64, 101), (101, 101)]


async def test_an_old_device_is_asked_for_its_instance_or_given_it(peer, connect):
    peer.put("analog-input:1", name="SAT", value=18)
    peer.behave(old=True)
    assert [point.name for point in await connect(peer.device()).browse(None, quietly)] == ["SAT"]
    peer.behave(old="deaf")
    link = connect(peer.device(timeout_s=0.3))
    with pytest.raises(DeviceError, match="instance number with --start"):
        await link.browse(None, quietly)
    assert [point.name for point in await link.browse("7", quietly)] == ["SAT"]


async def test_a_device_that_dies_half_way_gives_no_half_list(peer, connect):
    peer.inputs(200)
    with pytest.raises(DeviceError, match="no answer"):
        await connect(peer.device(timeout_s=0.2)).browse(None, lambda done, _: peer.behave(mute=done > 0))


async def test_an_absent_object_is_described_as_nothing(peer, connect):
    [found] = await connect(peer.device()).describe([BacnetPoint(object="AV9")])
    assert (found.unit, found.states, found.writable) == ("", {}, None)
