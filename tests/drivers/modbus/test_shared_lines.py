"""Lines, adapters and gateways with habits of their own."""

import asyncio
import contextlib

import pytest

from coolward.drivers.modbus.config import ModbusPoint
from coolward.plugins import DeviceError
from support.modbus_bus import ModbusBus
from support.modbus_server import wait_until

SETPOINT = ModbusPoint(holding=0)
TWO_BLOCKS = ({"input": 0}, {"holding": 0})
FULL_BLOCK = [{"input": at} for at in range(120)]


@pytest.fixture
def bus():
    with contextlib.ExitStack() as stack:

        def bus(*args, **habits):
            server = stack.enter_context(ModbusBus(*args, **habits))
            for unit in (1, 2, 3):
                server.set("input", 0, *[unit] * 120, unit=unit)
                server.set("holding", 0, 180, 90, unit=unit)
            return server

        yield bus


async def poll(*links):
    outcomes = await asyncio.gather(*(link.read() for link in links), return_exceptions=True)
    return [None if isinstance(outcome, DeviceError) else outcome.raw[0] for outcome in outcomes]


@pytest.mark.parametrize("framing", ["tcp", pytest.param("serial", marks=pytest.mark.slow)])
async def test_a_slow_unit_has_the_line_to_itself(bus, connect, framing):
    server = bus(framing, answer_s=0.4)
    assert await poll(*(connect(server.device(unit, timeout_s=20), {"input": 0}) for unit in (1, 2))) == [1, 2]
    assert not server.collisions


@pytest.mark.parametrize("framing", ["tcp", pytest.param("serial", marks=pytest.mark.slow)])
async def test_the_time_on_the_wire_is_added_to_the_timeout(bus, connect, framing):
    server = bus(framing, baud=9600)  # 0.29 s for each read; the driver allows eight times as much
    links = [connect(server.device(unit, baud=1200, timeout_s=0.05), *FULL_BLOCK) for unit in (1, 2)]
    assert await poll(*links) == [1, 2]
    assert not server.collisions


async def test_a_reply_that_outlasts_its_timeout_is_not_talked_over(bus, connect):
    server = bus("serial", baud=9600, answer_s=0.15)
    hasty = connect(server.device(1, timeout_s=0.01), *FULL_BLOCK)
    assert await poll(hasty, connect(server.device(2, timeout_s=20), {"input": 0})) == [None, 2]
    assert not server.collisions


@pytest.mark.parametrize(("baud", "gap_s"), [(115_200, 0.00175), (9600, 0.004)])
async def test_frames_are_kept_apart(bus, connect, baud, gap_s):
    server = bus("serial")
    link = connect(server.device(baud=baud), *TWO_BLOCKS)
    for _ in range(10):
        await link.read()
    assert min(server.gaps_s) >= gap_s


@pytest.mark.parametrize(("framing", "noise"), [("rtu", b""), ("serial", b"\0")])
async def test_an_adapters_echo_is_never_taken_for_a_reply(bus, connect, framing, noise):
    server = bus(framing, echo=noise, answer_s=0.02)
    server.set("holding", 0x2B0, 215, unit=4)  # the start of this read's echo is a sound reply, of 45,056
    link = connect(server.device(4), {"holding": 0x2B0})
    assert await link.write(ModbusPoint(holding=0x2B0), 216) == 216
    assert await link.write(ModbusPoint(holding=0x2B0, write_function=16), 217) == 217
    assert await poll(link) == [217]
    server.fail("exception", functions=[6], code=3)
    with pytest.raises(DeviceError, match="refuses the value"):
        await link.write(ModbusPoint(holding=0x2B0), 218)
    assert not server.collisions


@pytest.mark.parametrize(
    ("framing", "lasts", "points"), [("tcp", 1, TWO_BLOCKS[:1]), ("rtu", 1, TWO_BLOCKS), ("tcp", 3, TWO_BLOCKS)]
)
async def test_a_device_that_hangs_up_after_its_replies_loses_no_write(bus, connect, framing, lasts, points):
    server = bus(framing, lasts=lasts)
    links = [connect(server.device(unit), *points) for unit in (1, 2)[: len(points)]]
    for value in (200, 210):
        assert await poll(*links) == [1, 2][: len(links)]
        writes = (links[0].write(ModbusPoint(holding=at), value) for at in (0, 1))
        assert await asyncio.gather(*writes) == [value, value]
    assert len(server.writes) == 4


async def test_one_reset_does_not_pass_for_a_habit(serve, connect):
    server = serve()
    server.set("holding", 0, 180)
    link = connect(server.device(), {"holding": 0})
    await link.read()
    server.fail("reset", times=1)
    for value in range(5):
        await link.read()
        await link.read()
        await link.write(SETPOINT, value)
    assert server.connections == 2


@pytest.mark.parametrize("unit", [0, 255])
async def test_a_tcp_device_may_answer_as_unit_0_or_255(bus, connect, unit):
    link = connect(bus(answers_as=unit).device(), *TWO_BLOCKS)
    assert await poll(link) == [1]
    assert await link.write(SETPOINT, 200) == 200


@pytest.mark.parametrize(("framing", "numbered", "unit"), [("tcp", True, 7), ("tcp", False, 255), ("serial", True, 7)])
async def test_a_reply_from_another_unit_is_named(bus, connect, framing, numbered, unit):
    link = connect(bus(framing, numbered=numbered, answers_as=unit).device(timeout_s=0.3), *TWO_BLOCKS)
    with pytest.raises(DeviceError, match=f"unit {unit} answered"):
        await link.read()


async def units_that_have_answered(server, connect, count, timeout_s):
    for unit in range(1, count + 1):
        server.set("input", 0, unit, unit=unit)
        server.set("holding", 0, 180, unit=unit)
    links = [connect(server.device(unit, timeout_s=timeout_s), {"input": 0}) for unit in range(1, count + 1)]
    assert await poll(*links) == list(range(1, count + 1))
    return links


@pytest.mark.parametrize("framing", ["tcp", "rtu", "serial"])
async def test_units_that_die_together_cost_one_timeout_between_them(bus, connect, framing):
    server = bus(framing)
    *dead, sensors, live = await units_that_have_answered(server, connect, 7, timeout_s=1.5)
    for unit in range(1, 6):
        server.fail("silence", unit=unit)
    waiting = [asyncio.create_task(link.read()) for link in dead]
    await asyncio.sleep(0)
    async with asyncio.timeout(2 * 1.5):
        assert await poll(sensors) == [6]
        waiting += [asyncio.create_task(link.write(SETPOINT, 160)) for link in dead]
        assert await live.write(SETPOINT, 160) == 160
    assert not server.collisions
    for task in waiting:
        task.cancel()
    await asyncio.gather(*waiting, return_exceptions=True)


@pytest.mark.parametrize("framing", ["tcp", "rtu"])
async def test_a_unit_that_slows_as_its_neighbour_dies_loses_no_poll(serve, connect, framing):
    server = serve(framing)
    links = await units_that_have_answered(server, connect, 3, timeout_s=1.5)
    server.fail("silence", unit=1)
    server.fail("slow", unit=2, seconds=0.4)
    assert await poll(*links) == [None, 2, 3]


async def test_a_live_unit_whose_probe_met_a_busy_gateway_is_written_before_the_dead_are_polled(serve, connect):
    server = serve()
    *dead, live = await units_that_have_answered(server, connect, 6, timeout_s=1)
    for unit in range(1, 6):
        server.fail("silence", unit=unit)
    server.fail("silence", unit=6, times=1)
    server.requests.clear()
    polls = [asyncio.create_task(link.read()) for link in (*dead, live)]
    await asyncio.to_thread(wait_until, lambda: len(server.requests) > 6)
    assert await live.write(SETPOINT, 160) == 160
    assert [request.unit for request in server.requests[:8]] == [1, 2, 3, 4, 5, 6, 2, 6]
    assert (await polls[-1]).raw == [6]
    for task in polls:
        task.cancel()
    await asyncio.gather(*polls, return_exceptions=True)
