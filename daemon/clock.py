"""Real and virtual time."""

import asyncio
import time
from collections.abc import Iterable


class Clock:
    def now(self) -> float:
        """Monotonic seconds: every timer runs on these."""
        return time.monotonic()

    def wall(self) -> float:
        """Seconds since 1970, only for labels."""
        return time.time()

    async def overlap(self, tasks: Iterable[asyncio.Task[None]]) -> None:
        """Real time does not wait for work in the background."""

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class VirtualClock(Clock):
    """Stands still until `elapsed_s` is moved."""

    def __init__(self) -> None:
        self.elapsed_s = 0.0
        self._began = time.time()

    def now(self) -> float:
        return self.elapsed_s

    def wall(self) -> float:
        return self._began + self.elapsed_s

    async def overlap(self, tasks: Iterable[asyncio.Task[None]]) -> None:
        """Work in the background takes no virtual time."""
        for task in list(tasks):
            await task

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(0)
