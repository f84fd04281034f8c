"""What a reply may hold, and what a bad network or a careless agent does to it."""

import asyncio
import gc
import socket
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pysnmp.proto.api import v2c

from coolward.drivers.snmp.agent import plain
from coolward.plugins import DeviceError
from support.snmpd import BASE, Snmpd, relay_to

OBJECTS = {f"{BASE}.1": 215, f"{BASE}.2": "uinteger 30000", f"{BASE}.3": 7}
POINTS = [{"oid": oid} for oid in OBJECTS]
USM_STATS = bytes([0x2B, 6, 1, 6, 3, 15, 1, 1])
REALS = st.floats(width=32, allow_nan=False, allow_infinity=False)
VALUES = st.one_of(
    st.integers(-(2**31), 2**31 - 1).map(lambda n: (v2c.Integer(n), n)),
    st.integers(0, 2**32 - 1).map(lambda n: (v2c.Gauge32(n), n)),
    st.integers(0, 2**64 - 1).map(lambda n: (v2c.Counter64(n), float(n))),
    REALS.map(lambda real: (v2c.Opaque(b"\x9f\x78\x04" + struct.pack(">f", real)), real)),
    st.just((v2c.IpAddress("49.50.51.52"), "it holds no finite number")),
    st.just((v2c.NoSuchInstance(""), "the agent has no such object")),
)


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    with Snmpd(tmp_path_factory.mktemp("snmpd"), OBJECTS) as agent:
        yield agent


@pytest.fixture
async def relay(agent):
    async with relay_to(agent) as relay:
        yield relay


@pytest.fixture(params=[Snmpd.v2c, Snmpd.v3])
async def link(request, agent, relay, connect):
    link = connect(request.param(agent, port=relay.port, timeout_s=1), *POINTS)
    await link.read()
    relay.requests.clear()
    return link


@given(VALUES)
def test_each_type_of_value(pair):
    assert plain(pair[0]) == pair[1]


async def test_a_poll_is_one_request_and_an_unanswered_one_is_repeated_once(link, relay):
    await link.read()
    assert len(relay.requests) == 1
    relay.alter = lambda reply: []
    with pytest.raises(DeviceError, match="no answer in 1 s"):
        await link.read()
    await asyncio.sleep(0.6)
    _, first, second = relay.requests
    assert first == second


async def test_a_reply_may_come_from_another_port_but_not_from_another_host(link, relay):
    with socket.socket(type=socket.SOCK_DGRAM) as relay.answers_from:
        relay.answers_from.bind(("127.0.0.1", 0))
        assert (await link.read()).raw.tolist() == [215, 30000, 7]
    with socket.socket(type=socket.SOCK_DGRAM) as relay.answers_from:
        relay.answers_from.bind(("127.0.0.2", 0))
        with pytest.raises(DeviceError, match="no answer"):
            await link.read()


async def test_an_old_reply_gives_no_reading(link, relay):
    old = relay.replies[-1]
    relay.alter = lambda reply: [old]
    with pytest.raises(DeviceError, match="no answer"):
        await link.read()


async def test_doubled_replies_leave_nothing_behind(link, relay):
    relay.alter, counts = lambda reply: [reply, reply], []
    for _ in range(2):
        for _ in range(100):
            assert (await link.read()).raw.tolist() == [215, 30000, 7]
        gc.collect()
        counts.append(len(gc.get_objects()))
    assert counts[1] - counts[0] < 100


@pytest.mark.parametrize("wrong", [b"\x40\x02\x75\x30", b"\x42\x02\x9c\x40"], ids=["short address", "negative gauge"])
async def test_a_value_that_cannot_be_decoded_costs_only_itself(agent, relay, connect, wrong):
    relay.alter = lambda reply: [reply.replace(b"\x42\x02\x75\x30", wrong)]
    raw, faults = await connect(agent.v2c(port=relay.port), *POINTS).read()
    np.testing.assert_equal(raw, [215, np.nan, 7])
    assert faults == {1: "the agent's reply cannot be decoded"}


@pytest.mark.slow
async def test_no_changed_byte_of_a_version_3_reply_gives_a_value(agent, relay, connect):
    link = connect(agent.v3(port=relay.port, timeout_s=0.05), POINTS[0])

    async def read():
        with suppress(DeviceError):
            return (await link.read()).raw[0]
        return np.nan

    while await read() != 215:
        pass
    assert b"\x02\x02\x00\xd7" not in relay.replies[-1]
    for at in range(len(relay.replies[-1])):
        for damage in cut, flipped:
            # A reply's length varies with its ids. The reports of discovery pass, so that each get is answered.
            relay.alter = lambda reply, do=damage, at=at: [reply if USM_STATS in reply else do(reply, at % len(reply))]
            assert np.isnan(await read())


def cut(reply, at):
    return reply[:at]


def flipped(reply, at):
    return reply[:at] + bytes([reply[at] ^ 1]) + reply[at + 1 :]
