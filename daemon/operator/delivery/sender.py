"""What sends an alarm to one destination. Its URL may be a secret, so no message here repeats any part of it."""

import re
from abc import ABC, abstractmethod
from zoneinfo import ZoneInfo

from coolward.daemon.config.operator_settings import Destination
from coolward.daemon.events import Alarmed
from coolward.plugins import CoolwardError
from coolward.plugins.tables.files import as_utf8

_MOST_BYTES = 2**16
_CAUSES = {
    r"Connection refused": "it refused the connection",
    r"Name or service not known|name resolution|No address associated": "its host's name was not found",
    r"No route to host|Network is unreachable": "its host is out of reach",
    r"CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted",
    r"WRONG_VERSION_NUMBER|STARTTLS extension not supported": "it does not offer TLS in the way that the URL asks for",
    r"timed out": "it did not answer in time",
    r"\(535, b": "it refused the user or the password",
    r"(?:error=|\()([345]\d\d)(?:\.?$|, b)": r"it answered \1",  # of HTTP, or of SMTP
}


def cause_in(complaint: str) -> str | None:
    """Our words for a library's, which may hold the URL."""
    found = (match.expand(words) for sign, words in _CAUSES.items() if (match := re.search(sign, complaint, re.M)))
    return next(found, None)


class DeliveryError(Exception):
    """Says why, in words that may be shown to anyone."""


class RefusedError(DeliveryError):
    """This one message will never be taken, and must not hold up the next."""


class Sender(ABC):
    in_order = True  # or else critical alarms go first

    def __init__(self, destination: Destination, site: str, zone: ZoneInfo) -> None:
        self.destination = destination
        self.site = site
        self.zone = zone

    @abstractmethod
    def check(self) -> None:
        """Raises a `DeliveryError` if the URL cannot be used. It sends nothing."""

    @abstractmethod
    def send(self, event: Alarmed) -> None:
        """Raises a `DeliveryError` unless the alarm was taken."""

    def _url(self) -> str:
        """Read each time, so that a mended file needs no reload."""
        if not (path := self.destination.url_file):
            return str(self.destination.url)
        try:
            with path.open("rb") as file:
                lines = as_utf8(path, file.read(_MOST_BYTES)).decode().strip().splitlines()
        except OSError as error:
            raise DeliveryError(f"its url_file cannot be read: {error.strerror}") from None
        except CoolwardError:
            raise DeliveryError("its url_file is not text") from None
        if len(lines) != 1:
            raise DeliveryError(f"its url_file has {len(lines)} lines, where one with the URL is needed")
        return lines[0]
