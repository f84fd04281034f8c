"""Sends an alarm by e-mail, or to a chat or paging service, through Apprise. That loads only when it is used."""

import logging
import textwrap
from datetime import datetime
from typing import Any

from coolward.daemon.events import Alarmed
from coolward.daemon.operator.delivery.sender import DeliveryError, Sender, cause_in

_MOST_CHARS = 250  # of each of an alarm's three parts, so that the whole fits PagerDuty's 1,024 and Teams's 1,000


class ServiceSender(Sender):
    in_order = False  # a service takes about one message a second, and an emergency must not wait for old warnings
    _loaded: tuple[str, Any] | None = None

    def check(self) -> None:
        self._service()

    def send(self, event: Alarmed) -> None:
        from apprise import Apprise

        kind = "success" if not event.active else "failure" if event.alarm.severity == "critical" else "warning"
        title, body = self.compose(event)
        with Apprise(self._service()).notify(body, title, kind, "text", log_level=logging.DEBUG) as result:
            if not result:
                raise DeliveryError(
                    cause_in("\n".join(entry.message for entry in result.logs())) or "it did not take it"
                )

    def compose(self, event: Alarmed) -> tuple[str, str]:
        """The title and the body."""
        alarm = event.alarm
        state = alarm.severity.capitalize() if event.active else "Cleared"
        title = " ".join(f"{self.site}: {alarm.code} {alarm.subject}".split())
        # A paging service closes the incident that has the same title, so there the title cannot give the state.
        if getattr(self._service(), "action", None) != "map":
            title = f"{state}, {title}"
        happened, *advice = (textwrap.shorten(part, _MOST_CHARS) for part in (alarm.happened, alarm.did, alarm.to_do))
        began, now = (f"{datetime.fromtimestamp(at, self.zone):%F %T %Z}" for at in (alarm.since or event.at, event.at))
        lines = [*advice, f"It began at {began}."] if event.active else [f"It lasted from {began} to {now}."]
        body = "\n".join([f"{state}: {happened}", *lines])
        return title.encode(errors="replace").decode(), body.encode(errors="replace").decode()

    def _service(self) -> Any:
        """Kept while the URL stays the same, since it paces its own messages."""
        url = self._url()
        if not self._loaded or self._loaded[0] != url:
            self._loaded = url, _load(url)
        return self._loaded[1]


def _load(url: str) -> Any:
    from apprise import Apprise, AppriseAsset

    for library in ("apprise", "urllib3"):  # their lines may hold a part of the URL
        logger = logging.getLogger(library)
        logger.propagate, logger.handlers = False, logger.handlers or [logging.NullHandler()]
    logging.getLogger("apprise").setLevel(logging.DEBUG)  # only there does it say why a connection failed
    # With no threads of Apprise's own, which would hold up the daemon's exit while a service hangs.
    asset = AppriseAsset(app_id="coolward", app_desc="coolward", image_url_mask="", async_mode=False, service_timeout=0)
    asset.http_redirects = False  # a login page's 200 would pass for delivery
    try:
        service: Any = Apprise.instantiate(url, asset)
    except Exception:  # each service has a parser of its own, and a traceback would show the URL
        service = None
    if service is None:
        raise DeliveryError("its URL is not one that Apprise can use")
    if type(service).__name__ == "NotifyPagerDuty" and "action=" not in url:
        service.action = "map"  # or a clearing would open an incident of its own
    return service
