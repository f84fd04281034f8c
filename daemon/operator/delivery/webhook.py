"""Posts an alarm to the site's webhook, as JSON."""

import html
import json
import logging
import re
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from coolward.daemon.config.operator_settings import HTTP_URL
from coolward.daemon.events import Alarmed
from coolward.daemon.operator.delivery.sender import DeliveryError, RefusedError, Sender, cause_in

_TIMEOUT_S = 10.0
_UNACCEPTABLE = (400, 413, 415, 422)
_UNKNOWN_FIELD = re.compile(rb"unknown (name|field)|cannot find field", re.IGNORECASE)
_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "identity"}


class WebhookSender(Sender):
    _text_only_url: str | None = None  # of a receiver that refuses the fields it does not know, as Google Chat does

    def check(self) -> None:
        if not HTTP_URL.fullmatch(self._url()):
            raise DeliveryError("its URL must start with https:// or http://, and hold no spaces")

    def send(self, event: Alarmed) -> None:
        self.check()
        url, message = self._url(), _message(event, self.site)
        if url != self._text_only_url:
            status, said = _post(url, message)
            if status in _UNACCEPTABLE and _UNKNOWN_FIELD.search(said):
                self._text_only_url = url
        if url == self._text_only_url:
            status, _ = _post(url, {"text": message["text"]})
        if not 200 <= status < 300:
            raise (RefusedError if status in _UNACCEPTABLE else DeliveryError)(f"it answered {status}")


def _post(url: str, message: dict[str, Any]) -> tuple[int, bytes]:
    """The status, and the start of a refusal."""
    import httpx

    logging.getLogger("httpx").setLevel(logging.WARNING)
    # Escaped to ASCII, since a text that UTF-8 refuses, such as a lone surrogate, would hold up every later alarm.
    body = json.dumps(message)
    try:
        with httpx.stream("POST", url, content=body, headers=_HEADERS, timeout=_TIMEOUT_S) as reply:
            return reply.status_code, next(reply.iter_raw(), b"") if reply.status_code in _UNACCEPTABLE else b""
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        raise DeliveryError(cause_in(str(error)) or f"the post failed ({type(error).__name__})") from None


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
