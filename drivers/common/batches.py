"""Reads many values in as few requests as a device will take."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from coolward.drivers.common.datagrams import SilenceError
from coolward.plugins import DeviceError

Key = TypeVar("Key")
Value = TypeVar("Value")

_REGROW_AFTER = 100  # reads; a device that refused may only have been starting up


class RefusedError(DeviceError):
    """The device turned a request down. Its text is the fault of a value that was asked for alone."""


class TooMuchError(RefusedError):
    """It turned down the request's size or kind, and not one of the values."""


class Batches(Generic[Key, Value]):
    def __init__(self, ask: Callable[[Sequence[Key]], Awaitable[list[Value | str]]], largest: int) -> None:
        self._ask = ask
        self._largest = self._size = largest
        self._answered = 1  # the largest batch that ever was
        self._reads = 0

    async def read(self, keys: Sequence[Key]) -> list[Value | str]:
        """Each key's value or, as text, why it has none."""
        self._reads += 1
        if self._reads % _REGROW_AFTER == 0:
            self._size = min(2 * self._size, self._largest)
        return await self._in_batches(keys)

    async def _in_batches(self, keys: Sequence[Key]) -> list[Value | str]:
        values: list[Value | str] = []
        while len(values) < len(keys):
            values += await self._try(keys[len(values) : len(values) + self._size])
        return values

    async def _try(self, batch: Sequence[Key]) -> list[Value | str]:
        """Returns nothing if it has made the batches smaller."""
        untried = len(batch) > self._answered
        if untried:
            # Some devices drop what is too large. This tells them from a dead one, which costs one timeout.
            await self._try(batch[:1])
        try:
            values = await self._ask(batch)
        except SilenceError:
            if not untried:
                raise
            self._size = max(len(batch) // 4, self._answered)
            return []
        except RefusedError as error:
            if len(batch) == 1:
                return [str(error)]
            half = len(batch) // 2
            if untried and isinstance(error, TooMuchError):
                self._size = max(half, self._answered)
                return []
            return await self._in_batches(batch[:half]) + await self._in_batches(batch[half:])
        self._answered = max(self._answered, len(batch))
        return values
