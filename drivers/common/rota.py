"""Whose turn it is on a line that carries one transaction at a time: RS-485, a gateway, or an MS/TP trunk.

Writes go first, and then polls, each as a whole, in the order in which they began. A station that has fallen silent
holds the line for a timeout whenever it is asked. So it is asked last and seldom, and never straight after an answer,
which leaves room for the write that a hot reading calls for.
"""

import asyncio
import math
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from coolward.plugins import DeviceError

WRITE = -math.inf  # the turn of a write; a poll's turn is the time at which it began

_ROOM_FOR_A_WRITE_S = 0.25
_PUT_BACK_S = 1.0  # a silent station's turn; at the very end, a busy line would starve it
_STALE_AFTER = 2  # timeouts on the line; a write to a silent station that has waited longer is not sent
_LONGEST_REST_S = 15  # so that a station is read within 30 s of its return


@dataclass(slots=True, eq=False)
class Station:
    silences: int = 0  # in a row
    silent_at: float = 0
    rests_until: float = 0
    why_silent: str = ""
    timeout_s: float = 0  # that it last let pass


class _Ticket(NamedTuple):
    station: Station
    turn: float
    asked_at: float
    timeouts: int  # on the line, by then
    called: asyncio.Future[None]


class Rota:
    """Whoever has the line, by `take` or `wait`, must `release` it."""

    def __init__(self) -> None:
        self.stations = 0
        self._taken = False
        self._waiting: list[_Ticket] = []
        self._wake: asyncio.Handle | None = None
        self._timeouts = 0
        self._answered_at = -math.inf
        self._unanswered_at: float | None = None  # None once a silent station is back: the others may be too

    def take(self, station: Station) -> bool:
        """Takes the line if that needs no wait."""
        if self._taken or self._waiting or station.silences:
            return False
        self._taken = True
        return True

    async def wait(self, station: Station, turn: float) -> None:
        if self.take(station):
            return
        if turn != WRITE and monotonic() < station.rests_until:
            raise DeviceError(station.why_silent)
        called = asyncio.get_running_loop().create_future()
        self._waiting.append(_Ticket(station, turn, monotonic(), self._timeouts, called))
        self._call_soon()
        try:
            await called
        except asyncio.CancelledError:
            if not called.cancelled() and not called.exception():
                self.release()
            raise

    def release(self) -> None:
        self._taken = False
        if self._waiting:
            self._call_soon()

    def note_answer(self, station: Station) -> None:
        self._answered_at = monotonic()
        if station.silences:
            station.silences, station.rests_until, self._unanswered_at = 0, 0, None

    def note_silence(self, station: Station, why: str, timeout_s: float) -> None:
        self._unanswered_at = station.silent_at = now = monotonic()
        self._timeouts += 1
        if self.stations > 1:
            station.rests_until = now + min(timeout_s * station.silences, _LONGEST_REST_S)
        station.silences, station.why_silent, station.timeout_s = station.silences + 1, why, timeout_s
        for ticket in self._waiting:
            stale = ticket.turn == WRITE and self._timeouts - ticket.timeouts >= _STALE_AFTER
            if stale and ticket.station.silences and not ticket.called.done():
                ticket.called.set_exception(DeviceError(ticket.station.why_silent))

    def _call_soon(self) -> None:
        """Not at once: the last asker may have a next request, and neighbours are polled in the same instant."""
        if self._wake:
            self._wake.cancel()
        self._wake = None if self._taken else asyncio.get_running_loop().call_soon(self._call_next)

    def _call_next(self) -> None:
        self._waiting = [ticket for ticket in self._waiting if not ticket.called.done()]
        if self._taken or not self._waiting:
            return
        ticket = min(self._waiting, key=self._place)
        early_s = self._answered_at + min(_ROOM_FOR_A_WRITE_S, ticket.station.timeout_s) - monotonic()
        if ticket.station.silences and self._unanswered_at is not None and early_s > 0:
            self._wake = asyncio.get_running_loop().call_later(early_s, self._call_next)
            return
        self._waiting.remove(ticket)
        self._taken = True
        ticket.called.set_result(None)

    def _place(self, ticket: _Ticket) -> tuple[float, float]:
        """Among silent stations, writes to one that has missed only once go first, then the one asked longest ago."""
        if not ticket.station.silences:
            return ticket.turn, 0
        if self._unanswered_at is None:
            return ticket.asked_at, 0
        urgent = ticket.turn == WRITE and ticket.station.silences == 1
        return max(ticket.asked_at, self._unanswered_at) + _PUT_BACK_S, 0 if urgent else ticket.station.silent_at
