"""Sends one destination's alarms from its outbox, again and again until they are taken."""

import math
import time

import structlog

from coolward.daemon.background import Background
from coolward.daemon.events import Alarmed
from coolward.daemon.operator.delivery.outbox import Outbox
from coolward.daemon.operator.delivery.sender import DeliveryError, RefusedError, Sender

_log = structlog.get_logger()

_FIRST_RETRY_S, _LAST_RETRY_S = 1.0, 60.0
_REFUSAL_SHOWN_S = 3600.0


class Courier(Background):
    """It lasts as long as the daemon. A reload only gives it another sender, or none."""

    def __init__(self, outbox: Outbox) -> None:
        super().__init__()
        self.outbox = outbox
        self.sender: Sender | None = None
        self._failure: str | None = None
        self._refusal, self._refused_at = "", -math.inf

    @property
    def fault(self) -> str | None:
        """Why alarms are not getting through. One that was given up stays on show, whatever becomes of the next."""
        refusal = self._refusal if time.monotonic() - self._refused_at < _REFUSAL_SHOWN_S else None
        return self._failure or refusal

    def use(self, sender: Sender | None) -> None:
        self.sender, self._refused_at = sender, -math.inf
        self._wake.set()

    def add(self, event: Alarmed) -> None:
        self.outbox.add(event)
        self._wake.set()

    def _work(self) -> None:
        retry_s = _FIRST_RETRY_S
        while True:
            self._wake.clear()
            sender, stopping = self.sender, self._stopping
            failed = bool(sender and not self._try(sender))
            sent_with_more_to_go = sender and self.outbox and not failed
            if stopping and not sent_with_more_to_go:
                break
            if failed:
                self._pause(retry_s, sender)
            elif not sent_with_more_to_go:
                self._wake.wait()
            retry_s = min(2 * retry_s, _LAST_RETRY_S) if failed and self.sender is sender else _FIRST_RETRY_S
        if self.outbox:
            _log.warning("alarms still wait to be sent", destination=self.outbox.destination, count=len(self.outbox))

    def _try(self, sender: Sender) -> bool:
        """Sends the next alarm or, with none, checks the URL. False if that must be tried again."""
        waiting, failure = self.outbox.first(sender.in_order), None
        try:
            sender.send(waiting.event) if waiting else sender.check()
        except RefusedError as error:
            assert waiting
            alarm = f"{waiting.event.alarm.code} {waiting.event.alarm.subject}".strip()
            self._refusal, self._refused_at = f"{error} to the alarm {alarm}, which was given up", time.monotonic()
            _log.error("an alarm was refused", destination=self.outbox.destination, cause=self._refusal)
        except DeliveryError as error:
            failure = str(error)
        except Exception as error:  # the thread must live on, and the error's own words may hold the URL
            failure = f"sending failed ({type(error).__name__})"
        if waiting and not failure:
            self.outbox.remove(waiting)
        if failure and not self._failure:
            _log.error("alarms are not delivered", destination=self.outbox.destination, cause=failure)
        elif self._failure and not failure:
            _log.info("alarms are delivered again", destination=self.outbox.destination)
        self._failure = failure
        return not failure

    def _pause(self, seconds: float, sender: Sender | None) -> None:
        """New alarms do not cut it short, but a reload does."""
        due = time.monotonic() + seconds
        while not self._stopping and self.sender is sender and self._wake.wait(due - time.monotonic()):
            self._wake.clear()
