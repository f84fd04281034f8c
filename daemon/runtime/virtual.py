"""The daemon in virtual time, for dry runs and the benchmark."""

import asyncio
import math
import tempfile
import time
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from coolward.daemon.clock import VirtualClock
from coolward.daemon.config.installation import Installation
from coolward.daemon.events import Observer
from coolward.daemon.operator.delivery.dispatch import Dispatch
from coolward.daemon.policy.failover import Failover
from coolward.daemon.runtime.supervisor import Supervisor
from coolward.plugins import Driver, Registry


async def run_virtual(
    installation: Installation,
    driver: Driver,
    clock: VirtualClock,
    *,
    seconds: float,
    speed: float = math.inf,
    observers: Iterable[Observer] = (),
    truth: Any = None,
    isolated: bool = False,
    serve: bool = False,
    registry: Registry | None = None,
) -> None:
    """Polls from now until `seconds` later, both included. Nothing is released at the end: the room ends too.

    `isolated` gives a policy a process of its own, so that it may hang or crash as it could live.
    `serve` adds history and the page, in a temporary folder.
    """
    async with AsyncExitStack() as stack:
        state_dir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="coolward-"))) if serve else None
        installation = replace(installation, state_dir=state_dir)
        registry = registry or Registry()
        failover = Failover(
            installation, registry, isolates=lambda name: isolated and _runs_apart(registry, name), truth=truth
        )
        stack.push_async_callback(failover.close)
        await failover.start()
        supervisor = Supervisor(installation, registry, failover, clock, observers, driver=driver)
        if serve:
            from coolward.daemon.runtime.services import serving

            supervisor.subscribers.attach(
                await stack.enter_async_context(serving(installation, supervisor, Dispatch()))
            )
        stack.push_async_callback(supervisor.close)
        await _poll(supervisor, clock, seconds, speed)


def _runs_apart(registry: Registry, name: str) -> bool:
    """One that sees the simulation itself has to stay beside it."""
    policy = registry.load("policies", name)
    return not (getattr(policy, "in_process", False) or getattr(policy, "sees_truth", False))


async def _poll(supervisor: Supervisor, clock: VirtualClock, seconds: float, speed: float) -> None:
    site = supervisor.installation.site
    start_s, began, polls, decisions = clock.now(), time.monotonic(), 0, 0
    while (elapsed_s := polls * site.poll_interval_s) <= seconds + 1e-9:
        if (wait_s := began + elapsed_s / speed - time.monotonic()) > 0:
            await asyncio.sleep(wait_s)
        clock.elapsed_s = start_s + elapsed_s
        if elapsed_s >= decisions * site.control_interval_s - 1e-9:
            supervisor.decide_soon()
            decisions += 1
        await supervisor.poll_and_cycle()
        polls += 1
