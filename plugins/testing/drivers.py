"""What every driver must do, against a real device or server that the test can steer."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, Protocol

import pytest

from coolward.plugins import DeviceError, Link, Reading, Registry, Relinquishing
from coolward.plugins.testing.command import PATIENCE_S, coolward, daemon, wait_until

Keys = Mapping[str, Any]
P = ParamSpec("P")

_TIMEOUT_S = 1.0
_MOST_TIMEOUTS = 8  # the daemon gives up on a driver after ten


class Rig(Protocol):
    """A running device, in a thread or a process. Keys are as in a site file, and values are whole °C."""

    device: Keys  # the suite adds `timeout_s`
    sensors: Sequence[Keys]  # three, which read 21, 22 and 23
    bad: Keys  # a point that the device lacks, or marks as faulty

    def mute(self, muted: bool) -> None:
        """While muted, the device is there and never answers."""

    def stop(self) -> None: ...

    def start(self) -> None:
        """After `stop`, at the same address."""


class WritableRig(Rig, Protocol):
    setpoint: Keys  # it holds 20

    def held(self) -> float:
        """The setpoint's value in force."""

    def writes(self) -> int:
        """How many write requests have arrived."""

    def spoil_writes(self, how: str) -> None:
        """From now on, "ignore" acknowledges a write and drops it; "drop-ack" applies it and stays silent."""


def _in_a_loop(test: Callable[P, Awaitable[None]]) -> Callable[P, None]:
    """So that the suite needs no pytest plugin."""

    @wraps(test)
    def run(*args: P.args, **keys: P.kwargs) -> None:
        asyncio.run(asyncio.wait_for(test(*args, **keys), PATIENCE_S))

    return run


def _driver(rig: Rig) -> Any:
    return Registry().load("drivers", rig.device["driver"])


@asynccontextmanager
async def _linked(rig: Rig, points: Sequence[Keys], timeout_s: float = 20) -> AsyncIterator[Link]:
    driver = _driver(rig)()
    device = driver.Device(**{**rig.device, "timeout_s": timeout_s})
    link = driver.link(device, [driver.Point(**keys) for keys in points])
    try:
        yield link
    finally:
        await link.close()


async def _recovered(link: Link) -> Reading:
    while True:
        with suppress(DeviceError):
            return await link.read()
        await asyncio.sleep(0.05)


class DriverConformance:
    """Inherit from it, and add a fixture `rig` that gives a fresh `Rig`."""

    def test_keys_survive_the_record_of_held_units(self, rig: Rig) -> None:
        driver = _driver(rig)
        for model, keys in (driver.Device, rig.device), (driver.Point, rig.sensors[0]):
            config = model(**keys)
            assert model(**config.model_dump(mode="json", by_alias=True, exclude_unset=True)) == config
            with pytest.raises(ValueError, match="misspelt"):
                model(**keys, misspelt=1)
        assert len({driver.Point(**keys).location for keys in rig.sensors}) == len(rig.sensors)

    @_in_a_loop
    async def test_readings_keep_their_order_and_a_bad_point_spoils_only_itself(self, rig: Rig) -> None:
        first, second, third = rig.sensors
        async with _linked(rig, [third, rig.bad, first, second, first]) as link:
            for _ in range(2):
                raw, faults = await link.read()
                assert raw.tolist() == pytest.approx([23, math.nan, 21, 22, 21], nan_ok=True)
                assert list(faults) == [1]
                assert faults[1]

    @_in_a_loop
    async def test_a_silent_device_times_out_and_blocks_nothing(self, rig: Rig) -> None:
        async with _linked(rig, rig.sensors, _TIMEOUT_S) as link:
            await _recovered(link)
            rig.mute(True)
            read, turns = asyncio.create_task(asyncio.wait_for(link.read(), _MOST_TIMEOUTS * _TIMEOUT_S)), 0
            while not (await asyncio.wait([read], timeout=_TIMEOUT_S / 100))[0]:
                turns += 1
            with pytest.raises(DeviceError, match=r"\w"):
                read.result()
            assert turns >= 3, "the read blocked the event loop"
            rig.mute(False)
            assert (await _recovered(link)).raw.tolist() == [21, 22, 23]

    @_in_a_loop
    async def test_it_connects_late_and_again(self, rig: Rig) -> None:
        rig.stop()
        async with _linked(rig, rig.sensors, _TIMEOUT_S) as link:
            with pytest.raises(DeviceError):
                await link.read()
            rig.start()
            await _recovered(link)
            rig.stop()
            with pytest.raises(DeviceError):
                await link.read()
            rig.start()
            assert (await _recovered(link)).raw.tolist() == [21, 22, 23]

    @_in_a_loop
    async def test_it_closes_during_a_cancelled_read_and_leaves_no_task(self, rig: Rig) -> None:
        before = asyncio.all_tasks()
        async with _linked(rig, rig.sensors, _TIMEOUT_S) as link:
            await _recovered(link)
            rig.mute(True)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(link.read(), _TIMEOUT_S / 20)
        await link.close()
        if left := asyncio.all_tasks() - before:
            assert not (await asyncio.wait(left, timeout=_MOST_TIMEOUTS * _TIMEOUT_S))[1]

    @_in_a_loop
    async def test_a_write_to_a_bad_point_fails(self, rig: Rig) -> None:
        async with _linked(rig, rig.sensors) as link:
            with pytest.raises(DeviceError):
                await link.write(_driver(rig).Point(**rig.bad), 19)


class WritingDriverConformance(DriverConformance):
    """For a driver that writes. Its `rig` is a `WritableRig`."""

    @_in_a_loop
    async def test_a_write_is_sent_once_and_read_back_while_a_read_runs(self, rig: WritableRig) -> None:
        async with _linked(rig, rig.sensors) as link:
            reading, read_back = await asyncio.gather(link.read(), link.write(_driver(rig).Point(**rig.setpoint), 19))
        assert reading.raw.tolist() == [21, 22, 23]
        assert (read_back, rig.held(), rig.writes()) == (19, 19, 1)

    @_in_a_loop
    async def test_the_read_back_comes_from_the_device(self, rig: WritableRig) -> None:
        rig.spoil_writes("ignore")
        async with _linked(rig, rig.sensors) as link:
            assert await link.write(_driver(rig).Point(**rig.setpoint), 19) == 20

    @_in_a_loop
    async def test_an_unacknowledged_write_is_not_repeated(self, rig: WritableRig) -> None:
        async with _linked(rig, rig.sensors, _TIMEOUT_S) as link:
            await _recovered(link)
            rig.spoil_writes("drop-ack")
            with suppress(DeviceError):
                await link.write(_driver(rig).Point(**rig.setpoint), 19)
            await _recovered(link)
        assert (rig.held(), rig.writes()) == (19, 1)

    def test_shadow_mode_never_writes_and_release_undoes_a_crash(self, rig: WritableRig, tmp_path: Path) -> None:
        inlet, supply, returned = rig.sensors
        setpoint = {**rig.setpoint, "min_c": 16, "max_c": 24, "fallback_c": 18}
        site = {
            "name": "conformance",
            "mode": "shadow",
            "policy": {"name": "fixed", "supply_c": 21},  # any further, and the rig's inlet would pass for frozen
            "state_dir": tmp_path / "state",
            "poll_interval_s": 0.05,
            "control_interval_s": 0.1,
            "http": {"listen": "127.0.0.1:0"},
            "devices": {"rig": {**rig.device, "timeout_s": 20}},
            "cracs": {"unit": {"supply": supply, "return": returned, "supply_setpoint": setpoint}},
            "racks": {"rack": {"inlets": [inlet]}},
        }
        path = tmp_path / "site.yaml"
        with daemon(site, path) as wait_for_log:
            wait_for_log('"proposed"')
            coolward("check", "-c", path)
            assert rig.writes() == 0
            coolward("mode", "control", "-c", path)
            wait_until(lambda: rig.held() == 21, "the policy's setpoint")
        coolward("release", "-c", path)
        assert rig.held() == (20 if asyncio.run(_relinquishes(rig)) else 18)


async def _relinquishes(rig: WritableRig) -> bool:
    """It asks on the released point, and so must change nothing."""
    async with _linked(rig, []) as link:
        held = rig.held()
        withdrawn = isinstance(link, Relinquishing) and await link.relinquish(_driver(rig).Point(**rig.setpoint))
        assert rig.held() == held, "release left coolward's value in force"
        return withdrawn
