"""Tells of each write before it goes out, and of its outcome after."""

import math
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from coolward.daemon.clock import Clock
from coolward.daemon.events import Writing, Written
from coolward.daemon.guard.moves import warming
from coolward.daemon.subscribers import Subscribers
from coolward.plugins import DeviceError, Kind

# How long a write waits for its row in the audit trail.
_COOLING_WAITS_S = 0.02
_WARMING_WAITS_S = 1.0


@dataclass(frozen=True)
class Auditor:
    subscribers: Subscribers
    clock: Clock

    async def write(
        self, crac: str, kind: Kind, old: float, new: float, reason: str, send: Callable[[], Awaitable[float]]
    ) -> float:
        """Returns the value read back."""
        write_id = uuid.uuid4().hex
        self.subscribers.tell(Writing(self.clock.wall(), write_id, crac, kind, old, new, reason))
        await self.subscribers.flushed(_WARMING_WAITS_S if warming(kind, old, new) > 0 else _COOLING_WAITS_S)
        try:
            read_back = await send()
        except DeviceError as error:
            self.subscribers.tell(Written(self.clock.wall(), write_id, math.nan, str(error)))
            raise
        self.subscribers.tell(Written(self.clock.wall(), write_id, math.nan if math.isnan(new) else read_back, None))
        return read_back
