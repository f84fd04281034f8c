import asyncio

import numpy as np
import pytest

from coolward.plugins import DeviceError
from support.snmpd import AUTH_PASSWORD, BASE, COMMUNITY, PRIVACY_PASSWORD, SUITES, Snmpd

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


async def test_a_reading_takes_its_scale_from_another_object(agent, connect):
    scales = [{"scale_at": f"{BASE}.{at}", "scale_is": "decimals"} for at in ("2.1", "2.99", "3.1")]
    raw, faults = await connect(agent.v2c(), *(ONE | scale for scale in scales)).read()
    np.testing.assert_allclose(raw, [0.7, np.nan, np.nan])
    assert list(faults) == [1, 2]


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
        ({"user": "größe"}, "does not know this user"),
        ({"auth_password": "wrong one" * 1000}, "longer than 1024"),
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


def counting_boots(boots):
    return "engineID cloned", f"engineBoots {boots}"


async def test_a_rebooted_agent_costs_no_poll(tmp_path, connect):
    agent = Snmpd(tmp_path, MANY)
    link = connect(agent.v3(), ONE)
    for boots in 5, 6, 1:  # the last has lost its count
        agent.directives = counting_boots(boots)
        with agent:
            assert (await link.read()).raw.tolist() == [7]


async def test_agents_with_one_engine_id_and_one_user_name_are_not_mixed_up(tmp_path_factory, connect):
    def agent(boots, password):
        user = f'createUser ops SHA "{password}" AES "{password}"', "rouser ops priv"
        return Snmpd(tmp_path_factory.mktemp("snmpd"), {ONE["oid"]: boots}, *counting_boots(boots), *user)

    def link(agent, password):
        return connect(agent.v3(secrets={"user": "ops", "auth_password": password, "privacy_password": password}), ONE)

    with agent(1, "the first") as first, agent(9, "the first") as twin, agent(5, "the other") as other:
        links = link(first, "the first"), link(twin, "the first"), link(other, "the other")
        for _ in range(3):
            assert [raw[0] for raw, _ in await asyncio.gather(*(each.read() for each in links))] == [1, 9, 5]
        with pytest.raises(DeviceError, match="rejects auth_password"):
            await link(other, "the first").read()


async def test_a_renewed_password_needs_no_restart(tmp_path, connect):
    agent, path = Snmpd(tmp_path, MANY), tmp_path / "pdu"
    link = connect(agent.v3(credentials=path), ONE)
    # snmpd takes no short password, but one that repeats has the key of its half.
    for known, typed in ("the first", "the first"), ("größe 2größe 2", "größe 2"), ("abcdabcd", "abcd"):
        agent.directives = "engineID kept", f'createUser ops SHA "{known}" AES "{PRIVACY_PASSWORD}"', "rouser ops priv"
        with agent:
            with pytest.raises(DeviceError, match=r"no such file|rejects auth_password"):
                await link.read()
            path.write_text(f'user: ops\nauth_password: {typed}\nprivacy_password: "{PRIVACY_PASSWORD}"')
            assert (await link.read()).raw.tolist() == [7]


async def test_text_may_name_the_points_own_unit(tmp_path, connect):
    good = {"21.5 C": None, "21.5°C": None, "21.5 %RH": None, "21.5 kW": None, "21.5 F": "F", "21.5W": "W"}
    bad = ["70.7 F", "21,5 C", "1,200 W", "2 sensors lost", "21.5 A"]
    objects = {f"{BASE}.{n}": f'octet_str "{text}"' for n, text in enumerate([*good, *bad])}
    units = [*good.values(), *[None] * len(bad)]
    with Snmpd(tmp_path, objects) as agent:
        points = [{"oid": oid, "unit": unit} for oid, unit in zip(objects, units, strict=True)]
        raw, faults = await connect(agent.v2c(), *points).read()
    np.testing.assert_equal(raw, [21.5] * len(good) + [np.nan] * len(bad))
    assert faults[len(good)] == "it holds '70.7 F', which needs `unit: F`"
