"""Posts each alarm, and its clearing, to the site's webhook, in order, until it is taken."""

import html
import logging
import time
from collections import deque
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import structlog

from coolward.daemon.background import Background
from coolward.daemon.events import Alarmed, Event, Observer
from coolward.daemon.operator_settings import Webhook

_log = structlog.get_logger()

_QUEUED = 1_000  # past this, the oldest are dropped
_TIMEOUT_S = 10.0
_FIRST_RETRY_S, _LAST_RETRY_S = 1.0, 60.0
_UNACCEPTABLE = (400, 413, 415, 422)  # this one message will never be taken, and must not hold up the next


class AlarmPoster(Background, Observer):
    def __init__(self, webhook: Webhook, site: str) -> None:
        super().__init__()
        self.fault: str | None = None  # why alarms are not getting through
        self._webhook = webhook
        self._site = site
        self._queue: deque[Alarmed] = deque(maxlen=_QUEUED)

    def notice(self, event: Event) -> None:
        if isinstance(event, Alarmed):
            self._queue.append(event)
            self._wake.set()

    def _work(self) -> None:
        while self._queue or not self._stopping:
            if self._queue:
                if not self._deliver(self._queue.popleft()):
                    _log.error("alarms never reached the webhook", count=len(self._queue) + 1)
                    return
            else:
                self._wake.wait()
                self._wake.clear()

    def _deliver(self, event: Alarmed) -> bool:
        """False if the daemon stopped first."""
        retry_s = _FIRST_RETRY_S
        while True:
            fault, again = self._post(_message(event, self._site))
            if fault and not self.fault:
                _log.error("the webhook is not taking alarms. Check its URL and its receiver", cause=fault)
            elif self.fault and not fault:
                _log.info("the webhook takes alarms again")
            self.fault = fault
            if not again or self._stopping:
                return not again
            due = time.monotonic() + retry_s
            while not self._stopping and self._wake.wait(due - time.monotonic()):
                self._wake.clear()
            retry_s = min(2 * retry_s, _LAST_RETRY_S)

    def _post(self, message: dict[str, Any]) -> tuple[str | None, bool]:
        """What went wrong, in words that leave out the URL, which may be a secret; and whether to try again."""
        import httpx

        logging.getLogger("httpx").setLevel(logging.WARNING)
        url_file = self._webhook.url_file
        try:
            url = url_file.read_text("utf-8-sig").strip() if url_file else str(self._webhook.url)
            with httpx.stream("POST", url, json=message, timeout=_TIMEOUT_S) as reply:
                if reply.is_success:
                    return None, False
                return f"it answered {reply.status_code}", reply.status_code not in _UNACCEPTABLE
        except OSError as error:
            return str(error), True
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            return type(error).__name__, True


def _message(event: Alarmed, site: str) -> dict[str, Any]:
    alarm = event.alarm
    said = (
        f"{alarm.severity}: {alarm.happened} {alarm.did} {alarm.to_do}"
        if event.active
        else f"cleared: {alarm.happened}"
    )
    return {
        "version": 1,
        "site": site,
        "time": datetime.fromtimestamp(event.at, UTC).isoformat(timespec="seconds"),
        "active": event.active,
        **asdict(alarm),
        "text": html.escape(f"{site}, {said}", quote=False),  # chat services show this key, and read <…> as markup
    }
