"""What a link may also offer: the device's own account of its points, for `discover` and `check`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from coolward.plugins.driver import DeviceError

MAX_LISTED = 100_000  # objects or nodes of one device: as many as a point list may have rows

Progress = Callable[[int, int | None], None]  # how many are done, and of how many, if that is known


@dataclass(frozen=True)
class FoundPoint:
    """What a device says about one point. Whatever it does not say is left at its default."""

    keys: Mapping[str, Any]  # the site-file keys that read it: its address and, if it needs them, `scale` and `unit`
    name: str = ""
    description: str = ""
    unit: str = ""  # C, F, K, W, kW, MW, %, %RH or s, or else the device's own word
    value: float = math.nan  # now, in `unit`
    states: Mapping[int, str] = field(default_factory=dict)  # of a status: every raw value, with its text or ""
    counts_from_one: bool = False  # as a status it would never be 0, so "any but 0" would always be on
    writable: bool | None = None
    doubt: str = ""  # what had to be assumed; `check` shows that of a status with no `on_when`


@runtime_checkable
class Browsing(Protocol):
    """A link that can list its device's points. It asks that device alone, and only reads."""

    async def browse(self, start: str | None, progress: Progress) -> list[FoundPoint]:
        """`start` is the user's `--start`, such as a branch of a tree. Raises `DeviceError`."""


@runtime_checkable
class Describing(Protocol):
    """A link that can say what kind of point lies at an address."""

    async def describe(self, points: Sequence[Any]) -> list[FoundPoint]:
        """One for each point, with no name or value needed. Raises `DeviceError`."""


def unit_key(unit: str) -> dict[str, str]:
    """The key that a point in this unit needs, if its driver does not convert it."""
    return {"unit": unit} if unit in ("F", "K", "W", "MW", "inH2O") else {}


def refuse_too_many(count: int) -> None:
    if count > MAX_LISTED:
        raise DeviceError(f"it has over {MAX_LISTED:,} points. List a part with --start, or read its point export")
