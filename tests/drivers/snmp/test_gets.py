import numpy as np
import pytest

from coolward.plugins import DeviceError
from support.snmpd import AUTH_PASSWORD, BASE, COMMUNITY, SUITES, Snmpd

KINDS = ["integer -40", "uinteger 4000000000", 'octet_str "23.5"', 'octet_str "n/a"', "object_id .1.3.6"]
MANY = {f"{BASE}.2.{n}": n for n in range(200)}
ONE = {"oid": f"{BASE}.2.7"}


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    objects = {f"{BASE}.1.{n}": kind for n, kind in enumerate(KINDS)}
    with Snmpd(tmp_path_factory.mktemp("snmpd"), objects | MANY) as agent:
        yield agent


async def test_numbers_text_and_missing_objects(agent, connect):
    points = [{"oid": f".{BASE}.1.{n}"} for n in range(6)]
    raw, faults = await connect(agent.v2c(), *points).read()
    np.testing.assert_equal(raw, [-40, 4e9, 23.5, np.nan, np.nan, np.nan])
    assert faults[3] == "it holds 'n/a', not a number"
    assert faults[5] == "the agent has no such object"


@pytest.mark.parametrize(("auth", "privacy"), SUITES)
async def test_version_3(agent, connect, auth, privacy):
    link = connect(agent.v3(auth, privacy), *({"oid": oid} for oid in MANY))
    assert (await link.read()).raw.tolist() == list(range(200))


async def test_an_agent_with_small_messages(tmp_path, connect):
    with Snmpd(tmp_path, MANY, "[snmp] sendMessageMaxSize 484") as agent:
        for device in agent.v2c(timeout_s=1), agent.v3(timeout_s=1):
            assert (await connect(device, *({"oid": oid} for oid in MANY)).read()).raw.tolist() == list(range(200))


async def test_only_if(agent, connect):
    conditions = [{f"{BASE}.2.1": 1}, {f"{BASE}.2.1": [0, 1]}, {f"{BASE}.2.1": [0, 2]}, {f"{BASE}.3.1": 1}]
    raw, faults = await connect(agent.v2c(), *(ONE | {"only_if": each} for each in conditions)).read()
    np.testing.assert_equal(raw, [7, 7, np.nan, np.nan])
    assert faults[2].endswith("is 1, where `only_if` needs 0 or 2")


@pytest.mark.parametrize(
    ("secrets", "message"),
    [
        ({"user": "nobody"}, "does not know this user"),
        ({"user": "x" * 33}, "longer than 32"),
        ({"auth_password": "wrong one"}, "rejects auth_password"),
        ({"privacy_password": "wrong one"}, "privacy_password"),
        ({"privacy_password": ""}, "should have"),
    ],
)
async def test_a_wrong_secret_is_named_and_never_shown(agent, connect, secrets, message):
    with pytest.raises(DeviceError, match=message) as caught:
        await connect(agent.v3(secrets=secrets, timeout_s=1), ONE).read()
    assert "wrong one" not in str(caught.value)
    assert AUTH_PASSWORD not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_mended_secret_needs_no_restart(agent, connect, tmp_path, encoding):
    path = tmp_path / "pdu"
    link = connect(agent.v2c(credentials=path, timeout_s=0.5), ONE)
    for text, message in (None, "no such file"), ("a: [secret", "should have"), ("community: x", "wrong community"):
        if text:
            path.write_text(text)
        with pytest.raises(DeviceError, match=message):
            await link.read()
    path.write_text(f"# hall A\r\ncommunity:  {COMMUNITY} \r\n\r\n", encoding)
    assert (await link.read()).raw.tolist() == [7]


async def test_a_replaced_agent_costs_no_poll(tmp_path, connect):
    with Snmpd(tmp_path, MANY) as agent:
        link = connect(agent.v3(), ONE)
        await link.read()
        agent.stop()
        agent.start()
        assert (await link.read()).raw.tolist() == [7]
