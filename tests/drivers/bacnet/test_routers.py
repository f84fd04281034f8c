import asyncio
import socket

import pytest

from coolward.drivers.bacnet.config import BacnetPoint
from coolward.plugins import DeviceError
from support.bacnet_router import BacnetRouter

FAST = 10_000_000
OWN_PORT = 47823  # a rehearsal beside these tests may have 47808


async def poll(links):
    outcomes = await asyncio.gather(*(link.read() for link in links), return_exceptions=True)
    return [None if isinstance(outcome, DeviceError) else outcome.raw[-1] for outcome in outcomes]


@pytest.mark.parametrize("baud", [FAST, pytest.param(38_400, marks=pytest.mark.slow)])
async def test_every_station_of_a_trunk_is_read_in_one_poll(peer, connect, baud):
    points = peer.inputs(10)
    async with BacnetRouter(peer, baud=baud) as router:
        assert await poll([connect(router.device(mac, timeout_s=2), *points) for mac in range(24)]) == [9 / 4] * 24
    assert not router.dropped


async def test_a_dead_station_holds_up_no_other_trunk(peer, connect):
    async with BacnetRouter(peer, baud=FAST) as router:
        router.dead = {9}
        dead = asyncio.create_task(connect(router.device(9), *peer.inputs(1)).read())
        assert await poll([connect(router.device(1, network=2002), *peer.inputs(2))]) == [1 / 4]
        assert not dead.done()
        dead.cancel()


async def test_a_reading_and_its_write_go_before_dead_stations(peer, connect):
    points, setpoint = peer.inputs(2), BacnetPoint(**peer.put("analog-value:1", value=20, commandable=True))
    async with BacnetRouter(peer, baud=FAST) as router:
        router.dead = {8, 9}
        *dead, well = (connect(router.device(mac, timeout_s=0.3 if mac > 1 else 20), *points) for mac in (8, 9, 1))
        assert await poll([*dead, well]) == [None, None, 1 / 4]
        router.asked.clear()
        probes = asyncio.create_task(poll(dead))
        await well.read()
        assert await well.write(setpoint, 18) == 18
        await probes
    assert router.asked == sorted(router.asked)


@pytest.mark.parametrize(("theirs", "ours"), [(OWN_PORT, OWN_PORT), pytest.param(0, 47808, marks=pytest.mark.slow)])
async def test_a_device_that_answers_only_to_bacnets_port_is_read_and_written(peer, connect, theirs, ours):
    points, setpoint = peer.inputs(2), BacnetPoint(**peer.put("analog-value:1", value=20, commandable=True))
    async with BacnetRouter(peer, baud=FAST, port=theirs, only_from_port=ours) as router:
        places = [(None, None), (1, 2001), (2, 2001), (1, 2002)]
        links = [connect(router.device(*place, timeout_s=1), *points) for place in places]
        assert await poll(links) == [1 / 4] * 4
        router.ports.clear()
        assert await links[1].write(setpoint, 18) == 18
    assert router.ports == {ours}
    with socket.socket(type=socket.SOCK_DGRAM) as other_program:
        other_program.bind(("127.0.0.1", ours))


@pytest.mark.slow
async def test_a_device_that_answers_any_port_never_makes_coolward_take_47808(peer, connect):
    async with BacnetRouter(peer, baud=FAST) as router:
        link = connect(router.device(1, timeout_s=0.4), *peer.inputs(1))
        await link.read()
        router.dead = {1}
        assert await poll([link]) == [None]
    assert 47808 not in router.ports


async def test_another_program_on_that_port_is_left_alone_and_named(peer, connect):
    with socket.socket(type=socket.SOCK_DGRAM) as other_program:
        other_program.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        other_program.bind(("127.0.0.1", OWN_PORT))
        async with BacnetRouter(peer, port=OWN_PORT, only_from_port=OWN_PORT) as router:
            with pytest.raises(DeviceError, match=f"port {OWN_PORT}, which cannot be opened: address already in use"):
                await connect(router.device(timeout_s=0.2), *peer.inputs(1)).read()
