"""Plays one night: the room with the daemon, and its twin without."""

import asyncio
import logging
import math
import tempfile
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from structlog.testing import capture_logs

from coolward.daemon.config.installation import Installation, PolicyChoice
from coolward.daemon.events import Observer
from coolward.plugins import Plant, Registry, Site
from coolward.plugins.catalogue import Point
from coolward.sim.nights.clock import NightClock
from coolward.sim.nights.draw import Plan
from coolward.sim.nights.faults.base import GatewayFault, GatewayScript, RoomFault
from coolward.sim.nights.faults.chiller import ChillerTrip
from coolward.sim.nights.gateway import Gateway
from coolward.sim.nights.room import FaultyRoom
from coolward.sim.nights.site_file import fingerprinted
from coolward.sim.nights.verdict import judge, with_trip
from coolward.sim.simulation import Score
from coolward.sim.workload import Workload

T = TypeVar("T")

# What `bench --scenario random` takes unless it is told otherwise.
HOURS, WARM_UP_HOURS, WORKLOAD = 4.0, 2.0, "synthetic-swing"


class Night:
    """Faults begin within `seconds`, and `warm_up_s` come before them."""

    def __init__(
        self,
        plan: Plan,
        build: Callable[[], Plant],
        site: Site,
        workload: Workload,
        seed: int,
        seconds: float,
        warm_up_s: float,
    ) -> None:
        self.plan, self._seconds = plan, seconds

        def faulty_room() -> FaultyRoom:
            room = FaultyRoom(build(), site, workload, NightClock(), seed, warm_up_s, plan.time_of_day_s)
            for fault in plan.faults:
                if isinstance(fault, RoomFault):
                    room.schedule(fault.start_s, fault.play(room))
            return room

        self.room, self.twin, self._another_room = faulty_room(), faulty_room(), faulty_room
        self.score = Score(self.room)
        self.error: BaseException | None = None  # what the daemon raised

    def play(
        self,
        policy: PolicyChoice,
        registry: Registry,
        model: Path | None = None,
        without: Collection[Point] = (),
        observers: Sequence[Observer] = (),
    ) -> dict[str, Any]:
        """Returns the faults and the verdict."""
        room, wiring = self.room, self.plan.network.wiring(self.room, without)
        with tempfile.TemporaryDirectory(prefix="coolward-") as folder, _unlogged():
            installation = Installation(
                fingerprinted(room.site, wiring), wiring, "control", policy, model, Path(folder)
            )
            named = asyncio.run(self._attend(Gateway(installation, room, registry, (self.score, *observers))))
        if room.failure:
            raise room.failure
        for device in list(room.queued):  # writes that are still on their way will land
            room.deliver_queued(device)
        self._catch_up(self.twin)
        verdict = judge(room, self.twin, named, _in_words(self.error) if self.error else None)
        for trip in (fault for fault in self.plan.faults if isinstance(fault, ChillerTrip)):
            handed_back = self._another_room()
            handed_back.schedule(handed_back.time_s, trip.handed_back(room, handed_back))
            self._catch_up(handed_back)
            verdict = with_trip(verdict, room, self.twin, handed_back)
        return {"faults": [str(fault) for fault in self.plan.faults]} | verdict

    def _catch_up(self, other: FaultyRoom) -> None:
        other.clock.elapsed_s = self.room.clock.elapsed_s
        other.advance()

    async def _attend(self, gateway: Gateway) -> set[int]:
        """Returns the units that the daemon warned of as it stopped."""
        loop = asyncio.get_running_loop()
        loop.set_default_executor(_AtOnce())
        loop.set_exception_handler(lambda _, context: self._note(context.get("exception")))
        await gateway.start()  # a policy that cannot start is the user's slip, and no verdict
        scripts = {fault.play(gateway): fault.start_s for fault in self.plan.faults if isinstance(fault, GatewayFault)}
        try:
            await self._poll(gateway, scripts)
            # What the last hand-back is the first to read, it has had no time to act on.
            unseen_resets = set(self.room.unseen_resets)
            named = await gateway.stop()
            self.room.unseen_resets |= unseen_resets
        except Exception as error:
            self._note(error)
            return set()
        return named

    async def _poll(self, gateway: Gateway, scripts: dict[GatewayScript, float]) -> None:
        room, clock = self.room, self.room.clock
        while True:
            room.advance()
            for script, at_s in scripts.items():
                if at_s <= room.now_s and gateway.up:  # otherwise it waits for the daemon
                    scripts[script] = await anext(script, math.inf)
            await gateway.poll()
            if not gateway.up:
                self.score.catch_up()
            if (left_s := self._seconds - room.now_s) <= 1e-9:
                return
            clock.elapsed_s += min(room.site.poll_interval_s, left_s)

    def _note(self, error: BaseException | None) -> None:
        self.error = self.error or error


class _AtOnce(ThreadPoolExecutor):
    """Does the daemon's disk work on the spot. A thread would finish at another poll each time the night is played."""

    def submit(self, work: Callable[..., T], /, *arguments: Any, **named: Any) -> Future[T]:
        future: Future[T] = Future()
        try:
            future.set_result(work(*arguments, **named))
        except Exception as error:
            future.set_exception(error)
        return future


@contextmanager
def _unlogged() -> Iterator[None]:
    """What the daemon and its policy log would bury the results of a thousand nights."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with capture_logs():
            yield
    finally:
        logging.disable(before)


def _in_words(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    return "".join([repr(error), *(f" at {Path(frame.filename).name}:{frame.lineno}" for frame in frames)])
