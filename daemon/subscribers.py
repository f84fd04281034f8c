"""Hands each event to the observers. None of them can stop the cycle."""

import asyncio
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

import structlog

from coolward.daemon.events import Event, Observer

_BACKLOG = 2000
log = structlog.get_logger()


class Subscribers:
    def __init__(self, observers: Iterable[Observer] = ()) -> None:
        self._observers = list(observers)
        self._services: list[Observer] = []
        self._backlog: deque[Event] = deque(maxlen=_BACKLOG)
        self._attached = asyncio.Event()
        self._attached.set()
        self._failed: set[type] = set()

    def expect_services(self) -> None:
        """Keeps events for history and the page, which open after polling has begun."""
        self._services = []
        self._attached.clear()

    def attach(self, services: Iterable[Observer]) -> None:
        self._services = list(services)
        self._attached.set()
        while self._backlog:
            self._tell(self._services, self._backlog.popleft())

    def tell(self, event: Event) -> None:
        self._tell(self._observers + self._services, event)
        if not self._attached.is_set():
            self._backlog.append(event)

    async def flushed(self, within_s: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(within_s):
                await self._attached.wait()
                for observer in self._observers + self._services:
                    try:
                        await observer.flushed()
                    except Exception:
                        self._report(observer)

    def _tell(self, observers: list[Observer], event: Event) -> None:
        for observer in observers:
            try:
                observer.notice(event)
            except Exception:
                self._report(observer)

    def _report(self, observer: Observer) -> None:
        if type(observer) not in self._failed:
            self._failed.add(type(observer))
            log.exception("an observer failed; control goes on", observer=type(observer).__name__)
