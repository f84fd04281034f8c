"""The framing against pyasn1's, and what a damaged reply can do."""

import socket
import struct
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from pyasn1.codec.ber import decoder, encoder
from pysnmp.error import PySnmpError
from pysnmp.proto.api import v2c

from coolward.drivers.snmp import ber
from coolward.drivers.snmp.agent import number
from coolward.drivers.snmp.config import SnmpDevice
from coolward.drivers.snmp.user import OutOfStepError, User
from support.snmpd import BASE, Snmpd

OIDS = st.lists(st.integers(0, 2**32 - 1), min_size=1, max_size=8).map(lambda arcs: ".".join(map(str, [1, 3, *arcs])))
REALS = st.floats(width=32, allow_nan=False, allow_infinity=False)
VALUES = st.one_of(
    st.integers(-(2**31), 2**31 - 1).map(lambda n: (v2c.Integer(n), n)),
    st.integers(0, 2**32 - 1).map(lambda n: (v2c.Gauge32(n), n)),
    st.integers(0, 2**64 - 1).map(lambda n: (v2c.Counter64(n), float(n))),
    REALS.map(lambda real: (v2c.Opaque(b"\x9f\x78\x04" + struct.pack(">f", real)), real)),
    st.just((v2c.IpAddress("49.50.51.52"), "it holds no finite number")),
    st.just((v2c.NoSuchInstance(""), "the agent has no such object")),
)


@given(st.lists(st.tuples(OIDS, VALUES), max_size=12))
def test_a_request_and_its_reply_agree_with_pyasn1(objects):
    request = ber.get(tuple(oid for oid, _ in objects))
    asked = decoder.decode(bytes(request.pdu), v2c.GetRequestPDU())[0]
    assert [str(oid) for oid, _ in v2c.apiPDU.get_varbinds(asked)] == [oid for oid, _ in objects]
    answer = v2c.apiPDU.get_response(asked)
    v2c.apiPDU.set_varbinds(answer, [(oid, value) for oid, (value, _) in objects])
    reply = ber.reply(*ber.unpack(encoder.encode(answer)))
    assert (reply.kind, reply.request_id) == (ber.RESPONSE, request.request_id)
    assert [number(value) for _, value in reply.values] == [expected for _, (_, expected) in objects]


def test_no_changed_byte_of_a_version_3_reply_gives_a_value(tmp_path):
    with Snmpd(tmp_path, {f"{BASE}.1": 215}) as agent, socket.socket(type=socket.SOCK_DGRAM) as channel:
        channel.connect(("127.0.0.1", agent.port))
        channel.settimeout(20)
        user, request, reply = User(SnmpDevice(**agent.v3())), ber.get((f"{BASE}.1",)), None
        while not reply:
            channel.send(user.wrap(request))
            with suppress(OutOfStepError):
                reply = user.unwrap(datagram := channel.recv(2000), request)
    assert int(reply.values[0][1]) == 215
    assert b"\x02\x02\x00\xd7" not in datagram
    assert user.unwrap(datagram, ber.get(())) is None
    for at in range(len(datagram)):
        for damaged in datagram[:at], datagram[:at] + bytes([datagram[at] ^ 1]) + datagram[at + 1 :]:
            with suppress(ValueError, PySnmpError):
                assert user.unwrap(damaged, request) is None
    unsigned = ber.pack(3, *ber.parts(datagram)[1:3], ber.pack(b"", b"", request.pdu._replace(tag=ber.RESPONSE)))
    assert user.unwrap(bytes(unsigned), request) is None
