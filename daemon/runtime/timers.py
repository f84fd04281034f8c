"""APScheduler's jobs, made to survive a step of the wall clock that it follows."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger


class _Every(BaseTrigger):  # type: ignore[misc]
    """Skips the runs that it missed. The stock trigger lists them all, which after a step of years blocks the loop."""

    def __init__(self, seconds: float) -> None:
        self.interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        if previous_fire_time and previous_fire_time + self.interval > now:
            return previous_fire_time + self.interval
        return now + self.interval


class Schedule:
    def __init__(self) -> None:
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._scheduler.start()

    def every(self, seconds: float, job: Callable[[], Awaitable[object]]) -> None:
        """Replaces the job of the same name."""

        async def run() -> None:
            with suppress(asyncio.CancelledError):  # at a stop, which APScheduler would log as the job's failure
                await job()

        self._scheduler.add_job(run, _Every(seconds), id=job.__name__, replace_existing=True, max_instances=100)

    def keep_time(self) -> None:
        """Called from the cycle. After a step back, every job would wait for the clock to catch up."""
        now = datetime.now(UTC)
        for job in self._scheduler.get_jobs():
            if job.next_run_time - now > job.trigger.interval:
                job.modify(next_run_time=now)

    def close(self) -> None:
        self._scheduler.shutdown(wait=False)
