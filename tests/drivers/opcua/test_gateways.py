"""A server that stands for other devices, which may be dead while it is well."""

import asyncio

import numpy as np
import pytest

from coolward.daemon.config.site_file.load import load_site
from coolward.drivers.opcua.config import OpcUaDevice, OpcUaPoint
from coolward.drivers.opcua.driver import OpcUaDriver
from coolward.plugins import DeviceError, Registry

DAYS_S = 3 * 86_400
TIMEOUT_S = 1
SITE = """
devices: {bms: {driver: opcua, url: "opc.tcp://127.0.0.1", security: none}}
racks: {a01: {inlets: [{node: s=inlet}]}}
cracs:
  c1:
    supply: {node: s=supply}
    running: {node: s=running}
    supply_setpoint: {node: s=setpoint, min_c: 16, max_c: 24, fallback_c: 18}
interlocks: {fire: {node: s=fire}}
"""


def plant(dead, well=20, **habits):
    """The dead controller's tags lie among the others."""
    tags = {f"plc1.t{n}": {"value": n} for n in range(well // 2)}
    tags |= {f"plc2.t{n}": {"value": 50, "status": "BadNoCommunication", **habits} for n in range(dead)}
    return tags | {f"plc3.t{n}": {"value": n} for n in range(well // 2, well)}


def live(reading):
    return reading.raw[~np.isnan(reading.raw)].tolist()


@pytest.mark.parametrize(
    ("dead", "habits"),
    [
        (3, {"waitMs": 400, "blocks": True}),
        pytest.param(3, {"waitMs": 400}, marks=pytest.mark.slow),
        pytest.param(3, {"waitMs": 60_000}, marks=pytest.mark.slow),
        pytest.param(100, {"waitMs": 400}, marks=pytest.mark.slow),
    ],
    ids=str,
)
async def test_a_dead_source_costs_only_its_own_points(peer, nodes, connect, dead, habits):
    points = nodes(**plant(dead, **habits))
    await connect(peer.device(), points[0]).read()  # a server's first session is slow to open
    link = connect(peer.device(timeout_s=TIMEOUT_S), *points)
    for _ in range(2):
        reading = await link.read()
        assert live(reading) == list(range(20))
        assert sorted(reading.faults) == list(range(10, 10 + dead))
    assert await link.write(OpcUaPoint(**points[0]), 18) == 18
    with pytest.raises(DeviceError, match="cannot write"):
        await link.write(OpcUaPoint(**points[10]), 18)


@pytest.mark.slow
async def test_a_source_that_returns_is_read_again_and_the_second_session_ends(peer, nodes, connect, uri):
    peer.start()
    peer.call("forget")
    link = connect(peer.device(timeout_s=TIMEOUT_S), *nodes(**plant(3, waitMs=400)))
    assert len((await link.read()).faults) == 3
    for n in range(3):
        peer.call("set", uri, f"plc2.t{n}", {"waitMs": 0, "status": "Good"})
    async with asyncio.timeout(30):
        while (await link.read()).faults or len(peer.call("sessions")) > 1:
            await asyncio.sleep(0.1)


@pytest.mark.slow
@pytest.mark.parametrize("habits", [{}, {"status": "Good", "serverAgeS": DAYS_S}], ids=["bad", "old"])
async def test_a_dead_tag_that_only_slows_a_read_is_set_aside_too(peer, nodes, connect, uri, habits):
    link = connect(peer.device(timeout_s=1.6), *nodes(**plant(1, waitMs=600, **habits)))
    await link.read()
    peer.call("set", uri, "plc2.t0", {"waitMs": 60_000})
    async with asyncio.timeout(1.5):  # it would take the timeout
        assert list((await link.read()).faults) == [10]


@pytest.mark.parametrize(
    ("habits", "keys", "fault"),
    [
        ({"status": "GoodLocalOverride"}, {}, "forced"),
        ({"status": "GoodEdited"}, {}, "forced"),
        ({"serverAgeS": DAYS_S}, {}, "72 h ago"),
        ({"serverAgeS": 1200}, {}, "20 min ago"),
        ({"serverAgeS": 1200}, {"report_every_s": 900}, None),
        ({"serverAgeS": DAYS_S}, {"max_age_s": None}, None),
        ({"serverAgeS": -DAYS_S}, {}, None),
        ({"sourceAgeS": DAYS_S}, {}, None),  # a healthy sensor can be flat for that long
    ],
    ids=str,
)
async def test_a_value_that_is_old_or_forced_is_not_live(peer, nodes, connect, habits, keys, fault):
    raw, faults = await connect(peer.device(**keys), *nodes(other={"value": 20}, inlet={"value": 21, **habits})).read()
    np.testing.assert_equal(raw, [20, np.nan if fault else 21])
    assert fault is None or fault in faults[1]


async def test_a_setpoint_or_status_may_be_old_and_a_forced_setpoint_shows_its_override(peer, nodes, connect, uri):
    [point] = nodes(setpoint={"value": 18, "serverAgeS": DAYS_S})
    setpoint = OpcUaPoint(**point).as_state()
    link = connect(peer.device(), setpoint.model_dump(exclude_unset=True))
    assert (await link.read()).raw == [18]
    await link.write(setpoint, 20)
    peer.call("set", uri, "setpoint", {"value": 17, "status": "GoodLocalOverride"})
    assert (await link.read()).raw == [17]


@pytest.mark.parametrize(("value", "read"), [(1, 1), (0, np.nan)])
async def test_an_interlock_counts_when_it_is_forced_on_but_not_when_it_is_forced_off(peer, nodes, value, read):
    [point] = nodes(fire={"value": value, "status": "GoodLocalOverride"})
    link = OpcUaDriver().link(OpcUaDevice(**peer.device()), [OpcUaPoint(**point).as_interlock()])
    np.testing.assert_equal((await link.read()).raw, [read])
    await link.close()


def test_the_site_file_exempts_setpoints_and_statuses_from_the_age_limit(tmp_path):
    (tmp_path / "site.yaml").write_text(SITE)
    inputs = load_site(tmp_path / "site.yaml", Registry()).wiring.inputs
    steady = {point.address.point.node: point.address.point.steady for point in inputs}
    assert steady == {"s=inlet": False, "s=supply": False, "s=setpoint": True, "s=running": True, "s=fire": True}


async def test_a_server_that_is_not_running_gives_no_readings(peer, nodes, connect):
    link = connect(peer.device(), *nodes(inlet={"value": 21}))
    await link.read()
    peer.call("state", "Test")
    try:
        with pytest.raises(DeviceError, match="its state is Test"):
            await link.read()
    finally:
        peer.call("state", "Running")
    assert (await link.read()).raw == [21]
