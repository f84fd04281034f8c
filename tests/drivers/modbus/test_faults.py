"""Each fault of a real bus, on real sockets and terminals."""

import asyncio
import contextlib
import gc
import os
import random

import numpy as np
import pytest

from coolward.daemon.field import bus
from coolward.drivers.modbus.config import ModbusDevice, ModbusPoint
from coolward.plugins import DeviceError, Registry
from support.modbus_server import FAULTS, wait_until

SETPOINT = ModbusPoint(holding=0)
TWO_BLOCKS = ({"input": 0}, {"input": 1}, {"input": 500}, {"input": 501})  # whose replies look alike
VALUES = [10, 11, 20, 21]
SHORT_S = 0.3


@pytest.fixture(params=["tcp", "tcp-without-ids", "rtu", "serial"])
def server(request, serve):
    server = serve(request.param.partition("-")[0], numbered=request.param == "tcp")
    for unit in (1, 2):
        server.set("input", 0, 10, 11, unit=unit)
        server.set("input", 500, 20, 21, unit=unit)
        server.set("holding", 0, 180, unit=unit)
    return server


async def first_reading(link):
    async with asyncio.timeout(30):
        while True:
            with contextlib.suppress(DeviceError):
                return (await link.read()).raw.tolist()
            await asyncio.sleep(0.02)


@pytest.mark.parametrize("server", ["tcp", "rtu"], indirect=True)
async def test_a_refused_connection_is_tried_again_at_the_next_poll(server, connect):
    server.stop()
    link = connect(server.device(), *TWO_BLOCKS)
    for _ in range(8):
        with pytest.raises(DeviceError, match=f"cannot connect to 127.0.0.1:{server.port}: connection refused"):
            await link.read()
    server.start()
    assert (await link.read()).raw.tolist() == VALUES


async def test_a_serial_port_that_is_unplugged_is_opened_again(serve, connect, tmp_path):
    server, port = serve("serial"), tmp_path / "ttyUSB0"
    server.set("input", 0, 10)
    link = connect(server.device(serial=port), {"input": 0})
    for _ in range(2):
        with pytest.raises(DeviceError, match="no such file"):
            await link.read()
        port.symlink_to(server.path)
        assert (await link.read()).raw == [10]
        port.unlink()
        server.stop()
        server.start()


@pytest.mark.parametrize("server", ["tcp", "rtu"], indirect=True)
async def test_a_reset_costs_no_poll_and_repeats_no_write(server, connect):
    link = connect(server.device(), *TWO_BLOCKS)
    server.fail("reset", times=1)
    assert (await link.read()).raw.tolist() == VALUES
    server.fail("reset", times=1)
    with pytest.raises(DeviceError, match="lost"):
        await link.write(SETPOINT, 200)
    assert len(server.writes) == 1


@pytest.mark.parametrize("server", ["tcp", "rtu"], indirect=True)
async def test_a_half_open_connection_costs_one_poll(server, connect):
    link = connect(server.device(timeout_s=1), *TWO_BLOCKS)
    server.fail("half-open", times=1)
    with pytest.raises(DeviceError, match="no reply in 1 s"):
        await link.read()
    assert (await link.read()).raw.tolist() == VALUES


async def test_a_slow_reply_is_waited_for(server, connect):
    server.fail("slow", unit=1, seconds=0.4, times=1)
    links = [connect(server.device(unit, timeout_s=30), *TWO_BLOCKS) for unit in (1, 2)]
    assert [raw.tolist() for raw, _ in await asyncio.gather(*(link.read() for link in links))] == [VALUES] * 2


@pytest.mark.parametrize("kind", ["late", "short", "cut", "garbage", "wrong", "wrong-unit", "silence"])
async def test_a_spoilt_reply_fails_its_poll_and_never_becomes_a_reading(server, connect, kind):
    link = connect(server.device(timeout_s=SHORT_S), *TWO_BLOCKS)
    server.fail(kind, times=2 if kind == "garbage" else 1)  # on TCP, that read is tried again on a new connection
    with pytest.raises(DeviceError):
        await link.read()
    server.set("input", 0, 12, 13)
    assert await first_reading(link) == [12, 13, 20, 21]


async def test_a_unit_that_is_always_one_reply_behind_gives_no_wrong_reading(server, connect):
    link = connect(server.device(timeout_s=0.05, baud=115_200), *TWO_BLOCKS)
    server.fail("slow", seconds=0.125)
    for _ in range(12):
        with contextlib.suppress(DeviceError):
            raw = (await link.read()).raw
            assert (np.isnan(raw) | (raw == VALUES)).all()
    server.mend()
    assert await first_reading(link) == VALUES


async def test_a_block_that_is_never_answered_fails_alone(server, connect):
    server.fail("silence", address=0)
    raw = await first_reading(connect(server.device(timeout_s=SHORT_S), *TWO_BLOCKS))
    np.testing.assert_equal(raw, [np.nan, np.nan, 20, 21])


async def test_a_device_that_falls_silent_at_a_hole_is_read_round_it(server, connect):
    server.set("input", 9, 19)
    server.fail("silence", address=5)
    assert await first_reading(connect(server.device(timeout_s=SHORT_S), *TWO_BLOCKS, {"input": 9})) == [*VALUES, 19]


async def test_a_device_that_was_merely_down_keeps_its_wide_blocks(serve, connect):
    server = serve(holes=False)
    link = connect(server.device(timeout_s=1), {"input": 0}, {"input": 9})
    with pytest.raises(DeviceError):
        await link.read()
    server.set("input", 0, 10)
    await first_reading(link)
    assert server.requests[-1].count == 10


@pytest.mark.parametrize(("code", "message"), [(0x0A, "no path"), (0x0B, "not answer the gateway"), (6, "busy")])
async def test_a_gateways_exception_means_that_the_unit_is_down(server, connect, code, message):
    server.fail("exception", code=code)
    with pytest.raises(DeviceError, match=message):
        await connect(server.device(), *TWO_BLOCKS).read()
    assert len(server.requests) == 1


@pytest.mark.parametrize("server", ["tcp", pytest.param("serial", marks=pytest.mark.slow)], indirect=True)
async def test_dead_units_cost_a_hot_reading_and_its_write_one_timeout_in_all(server, connect):
    """The dead are polled and written without a pause, as in an emergency."""

    async def pester(link):
        while True:
            await asyncio.gather(link.read(), link.write(SETPOINT, 160), return_exceptions=True)

    well, *dead = (connect(server.device(unit, timeout_s=SHORT_S), *TWO_BLOCKS) for unit in (1, 7, 8, 9))
    await asyncio.gather(well.read(), *(link.read() for link in dead), return_exceptions=True)
    server.requests.clear()
    pestering = [asyncio.create_task(pester(link)) for link in dead]
    await asyncio.to_thread(wait_until, lambda: server.requests)
    assert (await well.read()).raw.tolist() == VALUES
    await asyncio.sleep(0.02)  # the guard's turn
    assert await well.write(SETPOINT, 200) == 200
    assert [request.unit for request in server.requests][1:] == [1] * 4
    for task in pestering:
        task.cancel()


async def test_writes_to_many_dead_units_do_not_pile_up_and_each_unit_gets_its_turn(serve, connect):
    server = serve()
    links = [connect(server.device(unit, timeout_s=0.02), {"input": 0}) for unit in range(1, 7)]
    await asyncio.gather(*(link.read() for link in links), return_exceptions=True)
    for most in (2, 4, 6):
        await asyncio.gather(*(link.write(SETPOINT, 200) for link in links), return_exceptions=True)
        await asyncio.sleep(0.02)
        assert len(server.writes) <= most
    assert {request.unit for request in server.requests[6:]} == set(range(1, 7))


@pytest.mark.slow
async def test_a_line_that_is_never_idle_still_finds_a_unit_that_returns(serve, connect):
    async def keep_busy():
        while True:
            await well.read()

    server = serve()
    server.set("input", 0, 10)
    well, dead = (connect(server.device(unit, timeout_s=SHORT_S), {"input": 0}) for unit in (1, 2))
    with pytest.raises(DeviceError):
        await dead.read()
    busy = asyncio.create_task(keep_busy())
    server.set("input", 0, 11, unit=2)
    assert await first_reading(dead) == [11]
    busy.cancel()


async def test_the_wait_for_a_turn_does_not_count_as_a_stuck_driver(serve, monkeypatch):
    monkeypatch.setattr(bus, "_STUCK_AT_LEAST_S", 0)
    drivers, server = bus.Drivers(Registry()), serve()
    devices = [bus.Device(drivers, ModbusDevice(**server.device(n, timeout_s=0.01)), [SETPOINT]) for n in range(1, 9)]
    errors = await asyncio.gather(*(device.read() for device in devices), return_exceptions=True)
    for device in devices:
        await device.link.close()
    assert "its driver" not in str(errors)


async def test_units_wait_for_one_attempt_to_connect(serve, connect, monkeypatch):
    server, attempts, loop = serve(), [], asyncio.get_running_loop()
    server.stop()
    connect_really = loop.create_connection
    monkeypatch.setattr(loop, "create_connection", lambda *to: attempts.append(to) or connect_really(*to))
    reads = (connect(server.device(unit), {"input": 0}).read() for unit in range(1, 10))
    assert all("refused" in str(error) for error in await asyncio.gather(*reads, return_exceptions=True))
    assert len(attempts) == 1


async def test_a_silent_unit_is_asked_last_and_seldom_until_it_returns(server, connect):
    server.fail("silence", unit=1)
    dead, well = (connect(server.device(unit, timeout_s=SHORT_S), *TWO_BLOCKS) for unit in (1, 2))
    with pytest.raises(DeviceError):
        await dead.read()
    server.requests.clear()
    for _ in range(5):
        failure, reading = await asyncio.gather(dead.read(), well.read(), return_exceptions=True)
        assert isinstance(failure, DeviceError)
        assert reading.raw.tolist() == VALUES
    units = [request.unit for request in server.requests]
    assert units[:3] == [2, 2, 1]
    assert units.count(1) < 5
    server.mend()
    assert await first_reading(dead) == VALUES


async def test_a_write_goes_before_the_polls_that_wait(serve, connect):
    server = serve()
    for unit in range(1, 21):
        server.set("holding", 0, 180, unit=unit)
    links = [connect(server.device(unit), {"holding": 0}) for unit in range(1, 21)]
    await asyncio.gather(*(link.read() for link in links), links[-1].write(SETPOINT, 200))
    assert [request[:2] for request in server.requests[:3]] == [(1, 3), (20, 6), (20, 3)]
    assert server.connections == 1


async def test_a_pause_comes_before_each_request(server, connect):
    link, clock = connect(server.device(pause_s=0.2), *TWO_BLOCKS), asyncio.get_running_loop().time
    began = clock()
    await link.read()
    assert clock() - began >= 0.4


async def test_a_write_acknowledged_but_not_applied_returns_the_old_value(server, connect):
    server.fail("ignore-write")
    assert await connect(server.device()).write(SETPOINT, 200) == 180


@pytest.mark.parametrize("kind", ["drop-ack", "wrong", "late"])
async def test_a_write_applied_but_not_acknowledged_is_confirmed_and_not_repeated(server, connect, kind):
    server.fail(kind, functions=[6], times=1)
    assert await connect(server.device(timeout_s=0.6)).write(SETPOINT, 200) == 200
    assert len(server.writes) == 1


@pytest.mark.parametrize("kind", ["silence", "exception"])
async def test_a_write_that_is_lost_or_refused_is_an_error(server, connect, kind):
    server.fail(kind, functions=[6], times=1)
    with pytest.raises(DeviceError):
        await connect(server.device(timeout_s=SHORT_S)).write(SETPOINT, 200)
    assert len(server.writes) == 1


async def test_a_write_that_was_given_up_while_it_waited_is_never_sent(server, connect):
    link = connect(server.device(), *TWO_BLOCKS)
    write = asyncio.create_task(link.write(SETPOINT, 200))
    await asyncio.sleep(0)
    write.cancel()
    await link.read()
    assert not server.writes


async def test_random_faults_give_no_wrong_reading_and_leak_nothing(server, connect):
    def open_files():
        gc.collect()
        return len(os.listdir("/proc/self/fd"))  # noqa: PTH208

    dice = random.Random(1)
    kinds = sorted(FAULTS.keys() - {"wrong-unit"} - ({"reset", "half-open"} if server.path else set()))
    links = [connect(server.device(unit, timeout_s=0.03, baud=115_200), *TWO_BLOCKS) for unit in (1, 2)]
    before, good = open_files(), 0
    for _ in range(120):
        if dice.random() < 0.3:
            server.fail(dice.choice(kinds), unit=dice.choice([1, 2]), times=1, seconds=dice.uniform(0, 0.1))
        for result in await asyncio.gather(*(link.read() for link in links), return_exceptions=True):
            if not isinstance(result, DeviceError):
                assert (np.isnan(result.raw) | (result.raw == VALUES)).all()
                good += 1
        await asyncio.sleep(0.005)
    assert good
    for link in links:
        await link.close()
    await asyncio.to_thread(wait_until, lambda: open_files() <= before)
