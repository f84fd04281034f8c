"""The daemon in real time: polling, signals, the watchdog, and a stop that hands the units back."""

import asyncio
import gc
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

import structlog

from coolward.daemon import control, systemd
from coolward.daemon.clock import Clock
from coolward.daemon.installation import Installation
from coolward.daemon.logs import AlarmLog, DecisionLog
from coolward.daemon.policy.advisor import Advisor
from coolward.daemon.schedule import Schedule
from coolward.daemon.services import serving
from coolward.daemon.supervisor import Supervisor
from coolward.plugins import CoolwardError, Registry

GATHER_S = 0.02  # how long a reading waits for the other devices' before the guard sees it
IDLE_S = 5.0  # the longest between two cycles, whatever the poll interval
READY_WITHIN_S = 5.0  # a policy that is slower to start does not hold up systemd
SAVE_ORDERS_S = 600.0
log = structlog.get_logger()


class LiveDaemon:
    def __init__(self, installation: Installation, reread: Callable[[], Installation], registry: Registry) -> None:
        self._reread = reread
        self._advisor = Advisor(installation, registry)
        self._supervisor = Supervisor(installation, registry, self._advisor, Clock(), (AlarmLog(), DecisionLog()))
        self._schedule = Schedule()
        self._services = AsyncExitStack()
        self._stop, self._hangup = asyncio.Event(), asyncio.Event()

    async def run(self) -> dict[str, str | None]:
        """Returns how each held unit's release went."""
        loop, supervisor = asyncio.get_running_loop(), self._supervisor
        for number, event in ((signal.SIGTERM, self._stop), (signal.SIGINT, self._stop), (signal.SIGHUP, self._hangup)):
            loop.add_signal_handler(number, event.set)
        supervisor.audience.expect_services()
        self._plan()
        work = [asyncio.create_task(job) for job in (self._stop.wait(), self._poll(), self._cycle(), self._attend())]
        try:
            for finished in (await asyncio.wait(work, return_when=asyncio.FIRST_COMPLETED))[0]:
                finished.result()
        finally:
            systemd.notify("STOPPING=1")
            for task in work:
                task.cancel()
            await asyncio.gather(*work, return_exceptions=True)
            self._schedule.close()
            outcomes = await supervisor.stop()
            await self._services.aclose()
        return outcomes

    def _plan(self) -> None:
        controller = self._supervisor.controller

        async def decide() -> None:
            controller.consultation.due = True
            controller.woken.set()

        async def save_orders() -> None:
            controller.orders.refresh()

        self._schedule.every(controller.site.control_interval_s, decide)
        self._schedule.every(SAVE_ORDERS_S, save_orders)
        self._schedule.every(max(controller.site.limits.settle_s, 1), self._supervisor.retry_releases)

    async def _poll(self) -> None:
        while True:
            controller = self._supervisor.controller
            controller.start_poll()
            await asyncio.sleep(controller.site.poll_interval_s)

    async def _cycle(self) -> None:
        idle_s = min(IDLE_S, systemd.watchdog_s() / 3)
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(idle_s):
                    await self._supervisor.controller.woken.wait()
            if self._supervisor.controller.bus.waiting:
                await asyncio.sleep(GATHER_S)
            await self._supervisor.cycle()
            self._schedule.keep_time()
            systemd.notify("WATCHDOG=1")

    async def _attend(self) -> None:
        """Opens the operator's side, says READY, and then reloads whenever it is asked to."""
        supervisor = self._supervisor
        installation = supervisor.controller.installation
        assert installation.state_dir
        async with control.listening(installation.state_dir, supervisor):
            starting = asyncio.create_task(self._advisor.start())
            try:
                await self._open_services()
                await asyncio.wait([starting], timeout=READY_WITHIN_S)
                if starting.done():
                    starting.result()
                log.info(
                    "running",
                    site=installation.site.name,
                    mode=supervisor.status().mode,
                    policy=self._advisor.choice.name,
                )
                gc.freeze()  # a full collection over the libraries' objects would stall the loop for 40 ms
                systemd.notify("READY=1")
                await supervisor.finish_releases()
                await starting
            finally:
                starting.cancel()
                await asyncio.gather(starting, return_exceptions=True)
            while True:
                supervisor.controller.woken.set()
                await self._hangup.wait()
                self._hangup.clear()
                await self._reload()

    async def _open_services(self) -> None:
        supervisor = self._supervisor
        supervisor.audience.expect_services()
        observers = []
        try:
            await self._services.aclose()
            observers += await self._services.enter_async_context(
                serving(supervisor.controller.installation, supervisor)
            )
        except Exception:
            log.exception("history and the page are off; control goes on")
        supervisor.audience.seat(observers)

    async def _reload(self) -> None:
        supervisor = self._supervisor
        try:
            await supervisor.reload(await asyncio.to_thread(self._reread))
        except CoolwardError as error:
            supervisor.alarms.reload_fault = str(error)
            return
        supervisor.alarms.reload_fault = None
        self._plan()
        await self._open_services()
