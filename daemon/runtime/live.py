"""The daemon in real time: polling, signals, the watchdog, and a stop that hands the units back."""

import asyncio
import gc
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack

import structlog

from coolward.daemon.clock import Clock
from coolward.daemon.config.installation import Installation
from coolward.daemon.events import Steered
from coolward.daemon.history.store import one_set_aside
from coolward.daemon.history.writer import History
from coolward.daemon.operator import control_socket
from coolward.daemon.operator.delivery.dispatch import Dispatch
from coolward.daemon.operator.describe import left_to_check
from coolward.daemon.operator.logs import AlarmLog, DecisionLog
from coolward.daemon.policy.failover import Failover
from coolward.daemon.runtime import systemd
from coolward.daemon.runtime.services import serving
from coolward.daemon.runtime.supervisor import Supervisor
from coolward.daemon.runtime.timers import Schedule
from coolward.plugins import CoolwardError, Registry

IDLE_S = 5.0  # the longest between two cycles, whatever the poll interval
READY_WITHIN_S = 5.0  # a policy that is slower to start does not hold up systemd
SAVE_ORDERS_S = 600.0
log = structlog.get_logger()


class LiveDaemon:
    def __init__(self, installation: Installation, reread: Callable[[], Installation], registry: Registry) -> None:
        self._reread = reread
        self._failover = Failover(installation, registry)
        self._dispatch = Dispatch()
        observers = (AlarmLog(), DecisionLog(), self._dispatch)
        self._supervisor = Supervisor(installation, registry, self._failover, Clock(), observers)
        self._supervisor.watch_deliveries(self._dispatch.faults)
        self._schedule = Schedule()
        self._services = AsyncExitStack()
        self._stop, self._hangup = asyncio.Event(), asyncio.Event()
        self._reload_orders: list[tuple[str, asyncio.Future[str | None]]] = []  # who asked, and where to say why not

    async def run(self) -> dict[str, str | None]:
        """Returns how each held unit's release went."""
        loop, supervisor = asyncio.get_running_loop(), self._supervisor
        for number, event in ((signal.SIGTERM, self._stop), (signal.SIGINT, self._stop), (signal.SIGHUP, self._hangup)):
            loop.add_signal_handler(number, event.set)
        await self._dispatch.follow(supervisor.installation)
        supervisor.subscribers.expect_services()
        now = supervisor.situation()
        self._audit(f"started in {now.mode} mode, with the policy {now.policy.chosen}")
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
            held = ", ".join(name for name, fault in outcomes.items() if fault)
            self._audit(f"stopped, and could not hand back {held}" if held else "stopped, with no unit left held")
            for words in left_to_check(supervisor.situation(), outcomes):
                self._audit(words)
                log.warning(words)
            await asyncio.gather(self._services.aclose(), self._dispatch.close())
        return outcomes

    def _audit(self, what: str) -> None:
        self._supervisor.subscribers.tell(Steered(Clock().wall(), "coolward", what))

    def _plan(self) -> None:
        supervisor, site = self._supervisor, self._supervisor.installation.site

        async def decide() -> None:
            supervisor.decide_soon()

        async def save_orders() -> None:
            supervisor.refresh_orders()

        async def look_for_damage() -> None:
            if state_dir := supervisor.installation.state_dir:
                supervisor.note_damaged_history(await asyncio.to_thread(one_set_aside, state_dir))

        self._schedule.every(site.control_interval_s, decide)
        self._schedule.every(site.control_interval_s, look_for_damage)
        self._schedule.every(SAVE_ORDERS_S, save_orders)
        self._schedule.every(max(site.limits.settle_s, 1), supervisor.retry_releases)

    async def _poll(self) -> None:
        while True:
            self._supervisor.start_poll()
            await asyncio.sleep(self._supervisor.installation.site.poll_interval_s)

    async def _cycle(self) -> None:
        idle_s = min(IDLE_S, systemd.watchdog_s() / 3)
        while True:
            await self._supervisor.wait_for_news(idle_s)
            await self._supervisor.cycle()
            self._schedule.keep_time()
            systemd.notify("WATCHDOG=1")

    async def _attend(self) -> None:
        """Opens the operator's side, says READY, and then reloads whenever it is asked to."""
        supervisor = self._supervisor
        installation = supervisor.installation
        assert installation.state_dir
        async with control_socket.listening(installation.state_dir, supervisor, self._order_reload):
            starting = asyncio.create_task(self._failover.start())
            try:
                await self._open_services(starting=True)
                await asyncio.wait([starting], timeout=READY_WITHIN_S)
                if starting.done():
                    starting.result()
                log.info(
                    "running",
                    site=installation.site.name,
                    mode=supervisor.status().mode,
                    policy=self._failover.choice.name,
                )
                gc.freeze()  # a full collection over the libraries' objects would stall the loop for 40 ms
                systemd.notify("READY=1")
                await supervisor.retry_releases()
                await starting
            finally:
                starting.cancel()
                await asyncio.gather(starting, return_exceptions=True)
            supervisor.decide_soon()
            while True:
                await self._hangup.wait()
                self._hangup.clear()
                orders, self._reload_orders = self._reload_orders, []
                fault = await self._reload(orders[0][0] if orders else "SIGHUP")
                for _, outcome in orders:
                    outcome.set_result(fault)

    async def _order_reload(self, who: str) -> None:
        outcome = asyncio.get_running_loop().create_future()
        self._reload_orders.append((who, outcome))
        self._hangup.set()
        if fault := await asyncio.shield(outcome):
            raise CoolwardError(f"The site file was not reloaded, and the old one stays in use. {fault}")

    async def _open_services(self, starting: bool = False) -> None:
        supervisor = self._supervisor
        supervisor.subscribers.expect_services()
        observers = []
        try:
            await self._services.aclose()
            services = serving(supervisor.installation, supervisor, self._dispatch, starting)
            observers += await self._services.enter_async_context(services)
        except Exception:
            log.exception("history and the page are off; control goes on")
        supervisor.subscribers.attach(observers)
        history = next((each for each in observers if isinstance(each, History)), None)
        supervisor.watch_history(lambda: history.fault if history else "it could not be started; the log says why")

    async def _reload(self, who: str) -> str | None:
        """Returns why the file was refused."""
        supervisor = self._supervisor
        try:
            await supervisor.reload(await asyncio.to_thread(self._reread), who)
        except CoolwardError as error:
            supervisor.note_reload_fault(str(error))
            return str(error)
        self._plan()
        await self._dispatch.follow(supervisor.installation)
        await self._open_services()
        return None
