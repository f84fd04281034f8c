"""One row of the point list that is being made."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from coolward.daemon.config.site_file.keys import SIGNALS
from coolward.plugins import FoundPoint
from coolward.plugins.catalogue import Point

RACK, CRAC, HALL = "rack", "crac", "hall"


@dataclass(eq=False)
class Row:
    device: str
    found: FoundPoint
    keys: dict[str, Any]  # the found ones, with any that were worked out
    whose: str = ""  # empty while it is unused
    owner: str = ""
    signal: str = ""
    doubts: list[str] = field(default_factory=list)
    owner_doubts: list[str] = field(default_factory=list)  # apart at first, since a pattern may settle them
    note: str = ""
    vague_owner: bool = False  # its name does not say that it is a rack, or one of the hall's units
    rank: int = 0  # of its rivals for one signal, the least is best
    sensor: tuple[str, ...] = ()  # what tells it from its owner's other sensors of that signal
    position: tuple[str, ...] = ()  # what it has in common with other sensors in the same spot
    hall: str = ""
    rack_row: str = ""

    @property
    def point(self) -> Point:
        return SIGNALS[self.whose][self.signal]

    def leave_unused(self, why: str) -> None:
        self.note = f"looks like {' '.join(filter(None, (self.owner, self.signal)))}, but {why}"
        self.whose = self.owner = self.signal = self.rack_row = ""
        self.doubts, self.keys = [], dict(self.found.keys)


def grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())
