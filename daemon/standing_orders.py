"""What an operator has decided, which outlasts a restart: holds, panel overrides, and a switch to shadow mode."""

import asyncio
import math
from pathlib import Path
from typing import Literal

import structlog
from pydantic import BaseModel, ValidationError

from coolward.daemon.clock import Clock
from coolward.daemon.state_dir import store
from coolward.daemon.status import Hold

FILE_NAME = "orders.json"
log = structlog.get_logger()


class Orders(BaseModel):
    version: Literal[1] = 1
    saved_at: float = 0
    shadow: bool = False
    holds: dict[str, Hold] = {}
    overridden: set[str] = set()


class StandingOrders:
    def __init__(self, state_dir: Path | None, clock: Clock) -> None:
        self._path = state_dir / FILE_NAME if state_dir else None
        self._clock = clock
        self._saving = asyncio.Lock()
        self._tasks: set[asyncio.Task[str | None]] = set()
        self.damaged = False
        stored = self._load()
        self.shadow, self.overridden = stored.shadow, stored.overridden
        # A gateway that boots in 1970 must not stretch a hold by decades.
        since = max(clock.wall(), stored.saved_at)
        self._holds = {
            name: (hold, math.inf if hold.until is None else clock.now() + hold.until - since)
            for name, hold in stored.holds.items()
        }

    def _load(self) -> Orders:
        if self._path is None or not self._path.exists():
            return Orders()
        try:
            return Orders.model_validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            self.damaged = True
            return Orders()

    @property
    def held_off(self) -> set[str]:
        return set(self._holds)

    @property
    def holds(self) -> dict[str, Hold]:
        """Expiry runs on the monotonic clock, and is shown on the wall clock as that is now."""
        to_wall = self._clock.wall() - self._clock.now()
        return {
            name: hold.model_copy(update={"until": ends_at + to_wall if math.isfinite(ends_at) else None})
            for name, (hold, ends_at) in self._holds.items()
        }

    def hold(self, name: str, reason: str, who: str, hours: float | None) -> None:
        ends_at = math.inf if hours is None else self._clock.now() + 3600 * hours
        self._holds[name] = Hold(reason=reason, who=who, until=None), ends_at

    def lift(self, name: str) -> None:
        self._holds.pop(name, None)

    def expired(self) -> list[str]:
        return [name for name, (_, ends_at) in self._holds.items() if self._clock.now() >= ends_at]

    def save(self) -> asyncio.Task[str | None]:
        """In the background. The result is None, or else why it failed."""
        task = asyncio.create_task(self._save())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def saved(self) -> None:
        await asyncio.gather(*self._tasks)

    async def _save(self) -> str | None:
        async with self._saving:
            orders = Orders(
                saved_at=self._clock.wall(), shadow=self.shadow, holds=self.holds, overridden=self.overridden
            )
            try:
                if self._path:
                    await asyncio.to_thread(store, self._path, orders.model_dump_json(indent=1))
            except OSError as error:
                log.error("holds and overrides will not outlast a restart", path=str(self._path), error=error.strerror)
                return error.strerror
        self.damaged = False
        return None
