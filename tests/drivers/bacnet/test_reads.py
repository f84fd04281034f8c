import numpy as np
import pytest

from coolward.drivers.bacnet.config import BacnetDevice, BacnetPoint
from coolward.drivers.bacnet.driver import BacnetDriver
from coolward.plugins import DeviceError
from support.bacnet_peer import (
    AMPERES,
    CELSIUS,
    FAHRENHEIT,
    FAULT,
    IN_ALARM,
    INCHES_OF_WATER,
    KELVIN,
    OUT_OF_SERVICE,
    OVERRIDDEN,
    PASCALS,
    WATTS,
)


async def test_reads_are_batched(peer, connect):
    link = connect(peer.device(), *peer.inputs(600))
    assert (await link.read()).raw.tolist() == [n / 4 for n in range(600)]
    assert len(peer.call("log")) < 25


@pytest.mark.parametrize(
    "habits",
    [
        {"multiple": "reject"},
        {"multiple": "error"},
        {"multiple": "ignore"},
        {"multiple": "all-or-nothing"},
        {"maxApdu": 50},
        {"maxApdu": 480, "dropLarge": True},
        {"noise": True},
        {"lose": 1},
    ],
    ids=str,
)
async def test_every_kind_of_device_gives_the_same_reading(peer, connect, habits):
    points = peer.inputs(40)
    points[7] = {"object": "analog-input:999"}
    peer.behave(**habits)
    link = connect(peer.device(timeout_s=0.6), *points)
    for _ in range(2):
        raw, faults = await link.read()
        np.testing.assert_equal(raw, [np.nan if n == 7 else n / 4 for n in range(40)])
        assert faults == {7: "the device reports unknown-object"}


async def test_a_device_without_batches_is_not_asked_at_each_poll_but_gets_another_chance(peer, connect):
    link = connect(peer.device(), *peer.inputs(1))
    peer.behave(multiple="reject")
    await link.read()
    tries = len(peer.requests("read-multiple"))
    await link.read()
    assert len(peer.requests("read-multiple")) == tries
    peer.behave()
    for _ in range(100):
        await link.read()
    assert len(peer.requests("read-multiple")) > tries


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"flags": FAULT}, "in fault"),
        ({"flags": OUT_OF_SERVICE}, "out of service"),
        ({"flags": OVERRIDDEN}, "overridden"),
        ({"reliability": 4}, "open-loop"),
        ({"units": AMPERES}, "it is in amperes"),
        ({"value": None}, "no finite number"),
        ({"value": "NaN"}, "no finite number"),
        ({"value": "22", "type": "CHARACTER_STRING"}, "no finite number"),
    ],
    ids=str,
)
async def test_what_spoils_a_reading(peer, connect, keys, fault):
    points = peer.inputs(2)
    peer.put("analog-input:0", **keys)
    raw, faults = await connect(peer.device(), *points).read()
    np.testing.assert_equal(raw, [np.nan, 0.25])
    assert fault in faults[0]


@pytest.mark.parametrize(
    ("flags", "value", "read"), [(OVERRIDDEN, 1, 1), (OUT_OF_SERVICE, 1, 1), (OVERRIDDEN, 0, np.nan)]
)
async def test_an_interlock_counts_when_it_is_forced_on_but_not_when_it_is_forced_off(peer, flags, value, read):
    peer.put("binary-input:1", type="ENUMERATED", value=value, flags=flags)
    link = BacnetDriver().link(BacnetDevice(**peer.device()), [BacnetPoint(object="BI1").as_interlock()])
    np.testing.assert_equal((await link.read()).raw, [read])
    await link.close()


async def test_an_inlet_in_alarm_is_still_read(peer, connect):
    point = peer.put("analog-input:0", value=35, flags=IN_ALARM)
    assert (await connect(peer.device(), point).read()).raw.tolist() == [35]


@pytest.mark.parametrize(
    ("held", "keys", "value"),
    [
        ({"value": 77, "units": FAHRENHEIT}, {}, 25),
        ({"value": 77, "units": FAHRENHEIT}, {"unit": "F"}, 25),
        ({"value": 760, "units": FAHRENHEIT}, {"scale": 0.1, "offset": 1}, 25),
        ({"value": 77, "units": CELSIUS}, {"unit": "F"}, 25),
        ({"value": 298.15, "units": KELVIN}, {}, 25),
        ({"value": 7500, "units": WATTS}, {}, 7.5),
        ({"value": 20, "units": PASCALS}, {}, 20),
        ({"value": 0.1, "units": INCHES_OF_WATER}, {}, 24.9089),
        ({"value": 7.5, "units": AMPERES}, {"unit": "kW"}, 7.5),
        ({"value": -3, "type": "SIGNED_INTEGER"}, {}, -3),
        ({"value": 1.1, "type": "DOUBLE"}, {}, 1.1),
        ({"value": 300, "type": "UNSIGNED_INTEGER"}, {}, 300),
        ({"value": 1, "type": "ENUMERATED"}, {}, 1),
        ({"value": True, "type": "BOOLEAN"}, {}, 1),
        ({"value": 999, "units": FAHRENHEIT}, {"invalid": [999]}, 999),
    ],
    ids=str,
)
async def test_units_and_types(peer, connect, held, keys, value):
    point = peer.put("analog-value:1", **held) | keys
    [raw] = (await connect(peer.device(), point).read()).raw
    assert raw * BacnetPoint(**point).gain + BacnetPoint(**point).zero == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize(("mac", "route"), [(12, "07d1010c"), ("00:00:1f:40", "07d10400001f40")])
async def test_a_device_behind_a_router(peer, connect, mac, route):
    points = peer.inputs(30)
    peer.behave(route=route, maxApdu=480, dropLarge=True)
    assert (await connect(peer.device(network=2001, mac=mac), *points).read()).raw[-1] == 29 / 4
    with pytest.raises(DeviceError, match="cannot reach 2002"):
        await connect(peer.device(network=2002, mac=mac), *points).read()
