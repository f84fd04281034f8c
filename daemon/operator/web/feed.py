"""All that the web thread knows of the daemon, and its only way onto the control loop."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from coolward.daemon.config.installation import Installation
from coolward.daemon.config.operator_settings import WEBHOOK
from coolward.daemon.events import Event, Intervened, Observer, Polled, Proposed, Written
from coolward.daemon.field.health import Readings
from coolward.daemon.field.sensors import Sensors
from coolward.daemon.history.summary import Summariser, Summary
from coolward.daemon.history.writer import History
from coolward.daemon.operator.delivery.dispatch import Dispatch
from coolward.daemon.operator.status import Status, Steering
from coolward.daemon.operator.web.pace import give_way
from coolward.daemon.runtime.situation import Situation
from coolward.plugins import CoolwardError, Snapshot

T = TypeVar("T")

_FRESH_S = 0.1  # however many clients ask, the control loop answers no more often
_ANSWER_S = 5.0
_LATE_POLLS = 3
_FLUSH_S = 1.0
_WAITING_QUERIES = 16


class UnavailableError(Exception):
    """The request is sound, but cannot be answered now."""


class View(NamedTuple):
    status: Status
    snapshot: Snapshot | None
    summary: Summary | None
    sensors: Sensors
    readings: Readings | None


class Feed(Observer):
    """Made, and told of events, on the control loop; its coroutines run on the web thread's."""

    def __init__(
        self, installation: Installation, steering: Steering, history: History | None, dispatch: Dispatch
    ) -> None:
        self.installation = installation
        self.counts: Counter[str] = Counter()
        self.decision_ms = math.nan
        self._steering = steering
        self._history = history
        self._dispatch = dispatch
        self._loop = asyncio.get_running_loop()
        self._summarise = Summariser(installation.site)
        self._view: asyncio.Task[View] | None = None
        self._viewed = self._flushed = -math.inf
        self._one_query = asyncio.Lock()
        self._queries = 0

    def notice(self, event: Event) -> None:
        match event:
            case Polled():
                self.counts["polls"] += 1
            case Proposed():
                self.counts["proposals"] += 1
                self.decision_ms = event.decision_ms
            case Intervened():
                self.counts["interventions"] += 1
            case Written():
                self.counts["failed" if event.error else "written"] += 1

    @property
    def faults(self) -> dict[str, str | None]:
        """Why each service that is in use is failing, or None."""
        history = {"history": self._history.fault} if self._history else {}
        return history | {name: why for name, why in self._dispatch.faults().items() if name == WEBHOOK}

    def is_healthy(self, status: Status) -> bool:
        """Whether the cycle is turning. A hot hall or a lost device is an alarm, which no restart would mend."""
        late_s = max(_LATE_POLLS * self.installation.site.poll_interval_s, _ANSWER_S)
        return status.poll_age_s is not None and status.poll_age_s <= late_s

    async def view(self) -> View:
        if not self._view or (self._view.done() and time.monotonic() - self._viewed > _FRESH_S):
            self._view, self._viewed = asyncio.create_task(self._look()), time.monotonic()
        done, _ = await asyncio.wait([self._view], timeout=_ANSWER_S)
        if not done:
            raise UnavailableError("The control loop does not answer.")
        return done.pop().result()

    async def steer(self, change: Callable[[Steering], Coroutine[Any, Any, T]]) -> T:
        """`change` runs on the control loop, so nothing comes between what it checks and what it starts."""

        async def run() -> T:
            return await change(self._steering)

        try:
            # Shielded: a hand-back that has begun must finish, whatever becomes of the request.
            return await asyncio.shield(self._on_control_loop(run()))
        finally:
            self._view = None

    async def query(self, read: Callable[[Path], T]) -> T:
        """Reads history, one query at a time."""
        state_dir = self.installation.state_dir
        if not self._history or not state_dir:
            raise UnavailableError("This run keeps no history.")
        if self._queries >= _WAITING_QUERIES:
            raise UnavailableError("History is busy with other queries. Try again.")

        def read_in_turn() -> T:
            give_way()
            return read(state_dir)

        self._queries += 1
        try:
            async with self._one_query:
                await self._catch_up(self._history)
                return await asyncio.to_thread(read_in_turn)
        except CoolwardError as error:
            raise UnavailableError(str(error)) from error
        finally:
            self._queries -= 1

    async def _catch_up(self, history: History) -> None:
        """Has the waiting readings stored, though never so often that a client could wear out the disk."""
        every_s = 0.5 if self.installation.simulated else self.installation.site.poll_interval_s
        if time.monotonic() - self._flushed > every_s:
            self._flushed = time.monotonic()
            with suppress(TimeoutError):
                await asyncio.wait_for(history.flushed(), _FLUSH_S)

    async def _look(self) -> View:
        async def look() -> tuple[Status, Situation]:
            return self._steering.status(), self._steering.situation()

        status, situation = await self._on_control_loop(look())
        snapshot, sensors, readings = situation.snapshot, situation.sensors, situation.readings
        if snapshot and snapshot.inlet_c.shape != self.installation.site.has_inlet.shape:
            raise UnavailableError("The site is being reloaded. Try again.")
        return View(status, snapshot, self._summarise(snapshot) if snapshot else None, sensors, readings)

    def _on_control_loop(self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))
