"""The arguments that several commands take."""

import argparse
import math
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo


def add_site(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-c", "--site", type=Path, required=True, metavar="SITE", help="the site file")


def add_span(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--since", type=_moment, metavar="DATE", help="such as 2027-01-31, in the site's time zone")
    parser.add_argument("--until", type=_moment, metavar="DATE", help="up to, but not including")


def span_of(args: argparse.Namespace, zone: ZoneInfo) -> tuple[float, float]:
    def seconds(moment: datetime | None, otherwise: float) -> float:
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp() if moment else otherwise

    return seconds(args.since, -math.inf), seconds(args.until, math.inf)


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"write '{text}' like 2027-01-31 or 2027-01-31T18:00") from None


def positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < (number := float(text)) < math.inf:
            return number
    raise argparse.ArgumentTypeError(f"'{text}' is not a number above 0")
