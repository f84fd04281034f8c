import asyncio
import math

import numpy as np
import pytest

from coolward.drivers.opcua.config import OpcUaPoint
from coolward.plugins import DeviceError
from support.peers import free_port
from support.relay import Relay


async def test_numbers_of_each_type_are_read(peer, nodes, connect):
    values = {"Double": 0.1, "Float": 22.5, "Int16": -55, "UInt32": 70000, "Boolean": True}
    points = nodes(**{kind: {"type": kind, "value": value} for kind, value in values.items()})
    raw, faults = await connect(peer.device(), *points).read()
    assert (raw.tolist(), faults) == (list(values.values()), {})


async def test_a_bad_status_code_is_never_a_reading(peer, nodes, connect, uri):
    points = nodes(
        failed={"value": 21, "status": "BadSensorFailure"},
        doubtful={"value": 21, "status": "UncertainLastUsableValue"},
        text={"type": "String", "value": "21"},
        busy={"value": 21, "status": "GoodOverload"},
    )
    raw, faults = await connect(peer.device(), *points, {"node": f"nsu={uri};i=9"}, {"node": "nsu=urn:no;i=9"}).read()
    np.testing.assert_equal(raw, [np.nan, np.nan, np.nan, 21, np.nan, np.nan])
    causes = ["BadSensorFailure", "UncertainLastUsableValue", "not a number", "BadNodeIdUnknown", "namespace urn:no"]
    assert all(cause in faults[index] for index, cause in zip([0, 1, 2, 4, 5], causes, strict=True))


@pytest.mark.parametrize(
    ("keys", "raw", "held"),
    [
        ({"type": "Float"}, 20.4, float(np.float32(20.4))),
        ({"type": "Double"}, 20.4, 20.4),
        ({"type": "Int16"}, 20.4 / 0.1, 204),
        ({"type": "Boolean", "value": False}, 1.0, True),
        ({"type": "UInt16", "declared": "Number"}, 80.0, 80),
    ],
)
async def test_a_write_is_a_bare_value_of_the_nodes_type(peer, nodes, connect, uri, keys, raw, held):
    [point] = nodes(setpoint=keys)
    assert await connect(peer.device()).write(OpcUaPoint(**point), raw) == held
    assert peer.call("writes") == [
        {"uri": uri, "name": "setpoint", "type": keys["type"], "value": held, "stamped": False}
    ]


@pytest.mark.parametrize(("kind", "raw"), [("Float", math.nan), ("Byte", 256), ("UInt16", -1)])
async def test_what_a_node_cannot_hold_is_never_sent(peer, nodes, connect, kind, raw):
    [point] = nodes(setpoint={"type": kind})
    with pytest.raises(DeviceError, match="does not fit"):
        await connect(peer.device()).write(OpcUaPoint(**point), raw)
    assert not peer.call("writes")


async def test_a_refused_write_names_the_status(peer, nodes, connect, uri):
    [point] = nodes(setpoint={"write": "BadOutOfRange"})
    link = connect(peer.device())
    with pytest.raises(DeviceError, match="BadOutOfRange"):
        await link.write(OpcUaPoint(**point), 20)
    with pytest.raises(DeviceError, match="BadNodeIdUnknown"):
        await link.write(OpcUaPoint(node=f"nsu={uri};s=absent"), 20)


async def test_a_write_acknowledged_but_not_applied_returns_the_old_value(peer, nodes, connect):
    [point] = nodes(setpoint={"value": 18, "write": "ignore"})
    assert await connect(peer.device()).write(OpcUaPoint(**point), 20) == 18


async def test_a_write_applied_but_not_acknowledged_is_confirmed_and_not_repeated(peer, nodes, connect):
    [point] = nodes(setpoint={"value": 18})
    async with Relay(peer.port) as relay:
        relay.mute_after = np.float64(20.4).tobytes()
        assert await connect(peer.device(relay.port, timeout_s=2)).write(OpcUaPoint(**point), 20.4) == 20.4
    assert len(peer.call("writes")) == 1


@pytest.mark.parametrize("announced", [True, False])
async def test_a_cap_on_nodes_per_read_is_kept(peer, nodes, connect, announced):
    link = connect(peer.device(), *nodes(**{f"n{n}": {"value": n} for n in range(50)}))
    if not announced:
        await link.read()
    peer.call("cap", 7)
    try:
        assert (await link.read()).raw.tolist() == list(range(50))
    finally:
        peer.call("cap", 0)


async def test_a_refused_connection_names_the_server(connect):
    port = free_port()
    with pytest.raises(DeviceError, match=f"cannot connect to opc.tcp://127.0.0.1:{port}: connection refused"):
        await connect({"driver": "opcua", "url": f"opc.tcp://127.0.0.1:{port}", "security": "none"}).read()


async def test_many_writes_to_a_deaf_server_wait_for_one_attempt(peer, nodes, connect):
    [point] = nodes(setpoint={})
    async with Relay(peer.port) as relay:
        relay.mute_after = b"HEL"
        link = connect(peer.device(relay.port, timeout_s=0.3))
        results = await asyncio.gather(*(link.write(OpcUaPoint(**point), 18) for _ in range(9)), return_exceptions=True)
        assert all(isinstance(result, DeviceError) for result in results)
        assert relay.connections <= 1


async def test_a_reset_or_a_forgotten_session_costs_no_poll(peer, nodes, connect):
    points = nodes(inlet={"value": 21})
    async with Relay(peer.port) as relay:
        link = connect(peer.device(relay.port), *points)
        for fault in (relay.reset, lambda: peer.call("forget")):
            await link.read()
            fault()
            assert (await link.read()).raw == [21]


async def test_a_half_open_connection_costs_one_poll(peer, nodes, connect):
    points = nodes(inlet={"value": 21})
    async with Relay(peer.port) as relay:
        link = connect(peer.device(relay.port, timeout_s=2), *points)
        await link.read()
        relay.half_open()
        with pytest.raises(DeviceError, match="no answer in time"):
            await link.read()
        assert (await link.read()).raw == [21]


async def test_a_slow_server_keeps_its_one_short_session(peer, nodes, connect):
    points = nodes(inlet={"value": 21})
    peer.call("forget")
    async with Relay(peer.port) as relay:
        first, second = (connect(peer.device(relay.port), *points) for _ in range(2))
        await asyncio.gather(first.read(), second.read())
        relay.delay_s = 1.2
        assert [(await link.read()).raw for link in (first, second)] == [21, 21]
        assert (relay.connections, peer.call("sessions")) == (1, [30_000])
        relay.delay_s = 0
        await first.close()
        await second.close()
    assert peer.call("sessions") == []


async def test_nodes_are_followed_when_a_restart_moves_their_namespace(peer, nodes, connect, uri):
    [by_uri] = nodes(setpoint={"value": 21})
    index = peer.call("add", uri, {})
    by_index = {"node": f"ns={index};s=setpoint"}
    link = connect(peer.device(), by_uri, by_index)
    assert (await link.read()).raw.tolist() == [21, 21]
    peer.stop()
    with pytest.raises(DeviceError):
        await link.read()
    peer.start()
    for other in range(2, index + 1):
        peer.call("add", f"urn:other{other}", {"setpoint": {"value": 99}})
    assert len((await link.read()).faults) == 2
    assert peer.call("add", uri, {"setpoint": {"value": 22}}) == index + 1
    assert (await link.read()).raw.tolist() == [22, 22]
    assert (await connect(peer.device(timeout_s=9), by_index).read()).raw == [22]  # as after a reload
    await link.write(OpcUaPoint(**by_index), 23)
    assert [write["uri"] for write in peer.call("writes")] == [uri]


@pytest.mark.slow
async def test_a_session_outlives_a_long_wait_between_polls(peer, nodes, connect):
    points = nodes(inlet={"value": 21})
    async with Relay(peer.port) as relay:
        link = connect(peer.device(relay.port), *points)
        await link.read()
        await asyncio.sleep(45)
        assert ((await link.read()).raw, relay.connections) == (21, 1)
