"""Finds the nodes of a gateway's dead source, and keeps them out of the polls until it is back.

A gateway waits for each such node, and answers a read only when it has waited for them all.
"""

import asyncio
import contextlib
import os
from collections.abc import Callable, Iterable, Sequence
from time import monotonic

from asyncua import ua
from asyncua.client.client import Client

from coolward.drivers.opcua.session import NoAnswerError, Session
from coolward.plugins import DeviceError

_SORTING_TIMEOUTS = 4  # how long the poll that met the trouble waits for the sound nodes
_REST_TIMEOUTS, _LONGEST_REST_S = 5, 15  # between two tries of a dead node
_SLOW = 0.25  # of a timeout, over the server's usual time


class Quarantine:
    """Nodes are tried one at a time, on a spare session, so that polls and writes do not wait behind them."""

    def __init__(
        self, session: Session, names: Sequence[str], judge: Callable[[int, ua.DataValue], float | str]
    ) -> None:
        self.faults: dict[int, str] = {}  # of the nodes that are set aside, by index
        self.wanted: dict[int, ua.ReadValueId] = {}
        self._session, self._names, self._timeout_s = session, names, session.device.timeout_s
        self._judge = judge  # gives a value, or why there is none
        self._untried: dict[int, int] = {}  # each with the length of name that it shares with a dead node
        self._found: dict[int, ua.DataValue] = {}
        self._sorted = asyncio.Event()
        self._hurry_until = 0.0
        self._task: asyncio.Task[None] | None = None

    def note_answer(self, results: dict[int, ua.DataValue], took_s: float) -> None:
        if dead := self._dead_among(results, took_s):
            self.faults |= dead
            self._start()

    async def note_silence(self, batch: Iterable[int]) -> None:
        await self.close()  # until `sort_out`, or that would miss the values found meanwhile
        for index in batch:
            self.faults[index], self._untried[index] = "it was in a read that got no answer, and is yet to be tried", 0

    async def sort_out(self) -> dict[int, ua.DataValue]:
        """Returns what the sound nodes among those of the unanswered reads hold."""
        await self.close()
        self._found, self._hurry_until = {}, monotonic() + _SORTING_TIMEOUTS * self._timeout_s
        self._sorted.clear()
        self._start()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._sorted.wait(), self._hurry_until - monotonic())
        return dict(self._found)

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def _start(self) -> None:
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        while self.faults:
            await self._try_the_untried()
            self._sorted.set()
            if self.faults:
                await asyncio.sleep(min(_REST_TIMEOUTS * self._timeout_s, _LONGEST_REST_S))
                if await self._try(next(iter(self.faults))):
                    self._untried = dict.fromkeys(self.faults, 0)
            else:
                await self._session.close_spare()

    async def _try_the_untried(self) -> None:
        """One source's nodes have names that begin alike, so those least like a dead node's go first."""
        while self._untried:
            index = next(iter(self._untried))
            if (sound := await self._try(index)) is not None:
                del self._untried[index]
            if sound is False:
                likeness = {other: max(most, self._likeness(index, other)) for other, most in self._untried.items()}
                self._untried = dict(sorted(likeness.items(), key=lambda pair: pair[1]))
            if sound is None or (not sound and monotonic() > self._hurry_until):
                await asyncio.sleep(self._timeout_s)

    async def _try(self, index: int) -> bool | None:
        """Whether the node is sound, or None if the server cannot be asked. A dead one goes to the end of `faults`."""

        async def read(session: Session, client: Client) -> tuple[ua.DataValue, float]:
            began = monotonic()
            [result] = await session.read(client, [self.wanted[index]], stamped=True)
            return result, monotonic() - began

        fault = None
        try:
            if index in self.wanted:  # else its namespace has gone
                self._found[index], took_s = await self._session.on_spare(read)
                fault = self._dead_among({index: self._found[index]}, took_s).get(index)
        except NoAnswerError:
            fault = f"the server gives no answer for it in {self._timeout_s:g} s; its source may be down"
        except DeviceError:
            return None
        del self.faults[index]
        if fault:
            self.faults[index] = fault
        return not fault

    def _likeness(self, one: int, other: int) -> int:
        return len(os.path.commonprefix([self._names[one], self._names[other]]))  # noqa: RUF071

    def _dead_among(self, results: dict[int, ua.DataValue], took_s: float) -> dict[int, str]:
        """Those of a slow read that are bad or old, with why. A bad value that comes at once holds nothing up."""
        if took_s <= self._session.usual_s + _SLOW * self._timeout_s:
            return {}
        return {index: why for index, each in results.items() if isinstance(why := self._judge(index, each), str)}
