"""Posts each alarm, and its clearing, to the site's webhook, in order, until it is taken."""

import html
import json
import logging
import time
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import structlog

from coolward.daemon.background import Background
from coolward.daemon.config.operator_settings import Webhook
from coolward.daemon.events import Alarmed, Event, Observer
from coolward.daemon.operator.outbox import Outbox

_log = structlog.get_logger()

_TIMEOUT_S = 10.0
_FIRST_RETRY_S, _LAST_RETRY_S = 1.0, 60.0
_UNACCEPTABLE = (400, 413, 415, 422)  # this one message will never be taken, and must not hold up the next


class AlarmPoster(Background, Observer):
    def __init__(self, webhook: Webhook, site: str, outbox: Outbox | None = None) -> None:
        super().__init__()
        self.fault: str | None = None  # why alarms are not getting through
        self._webhook = webhook
        self._site = site
        self._outbox = Outbox() if outbox is None else outbox
        self._retired = False

    async def __aexit__(self, *_: object) -> None:
        await super().__aexit__()
        self._retired = True  # a post that still hangs is this thread's last: the URL may have changed

    def notice(self, event: Event) -> None:
        if isinstance(event, Alarmed):
            self._outbox.add(event)
            self._wake.set()

    def _work(self) -> None:
        retry_s = _FIRST_RETRY_S
        while not self._retired and (self._outbox or not self._stopping):
            if not self._outbox:
                self._wake.wait()
                self._wake.clear()
            elif self._deliver_first():
                retry_s = _FIRST_RETRY_S
            elif self._stopping:
                _log.warning("alarms still wait for the webhook", count=len(self._outbox))
                return
            else:
                self._pause(retry_s)
                retry_s = min(2 * retry_s, _LAST_RETRY_S)

    def _deliver_first(self) -> bool:
        """False if it must be tried again."""
        with self._outbox.posting:
            if self._retired or not (waiting := self._outbox.first()):
                return True
            fault, again = self._post(_message(waiting.event, self._site))
            if not again:
                self._outbox.remove(waiting)
        if fault and not self.fault:
            _log.error("the webhook is not taking alarms. Check its URL and its receiver", cause=fault)
        elif self.fault and not fault:
            _log.info("the webhook takes alarms again")
        self.fault = fault
        return not again

    def _pause(self, seconds: float) -> None:
        due = time.monotonic() + seconds
        while not self._stopping and self._wake.wait(due - time.monotonic()):
            self._wake.clear()

    def _post(self, message: dict[str, Any]) -> tuple[str | None, bool]:
        """What went wrong, in words that leave out the URL, which may be a secret; and whether to try again."""
        import httpx

        logging.getLogger("httpx").setLevel(logging.WARNING)
        url_file = self._webhook.url_file
        # Escaped to ASCII, since a text that UTF-8 refuses, such as a lone surrogate, would hold up every later alarm.
        body, headers = json.dumps(message), {"Content-Type": "application/json"}
        try:
            url = url_file.read_text("utf-8-sig").strip() if url_file else str(self._webhook.url)
            with httpx.stream("POST", url, content=body, headers=headers, timeout=_TIMEOUT_S) as reply:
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
        "time": _moment(event.at),
        "active": event.active,
        **asdict(alarm),
        "since": _moment(alarm.since or event.at),
        "text": html.escape(f"{site}, {said}", quote=False),  # chat services show this key, and read <…> as markup
    }


def _moment(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
