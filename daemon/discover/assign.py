"""From what was found to the rows of a point list."""

from collections.abc import Mapping, Sequence

from coolward.daemon.discover.evidence import weigh
from coolward.daemon.discover.guess import guess
from coolward.daemon.discover.patterns import Pattern
from coolward.daemon.discover.rivals import settle
from coolward.daemon.discover.rows import Row
from coolward.plugins import FoundPoint


def assign(found: Mapping[str, Sequence[FoundPoint]], patterns: Sequence[Pattern] = ()) -> list[Row]:
    """`found` is by device."""
    rows = [Row(device, point, dict(point.keys)) for device, points in found.items() for point in points]
    guess(rows, patterns)
    assigned = [row for row in rows if row.whose]
    weigh(assigned)
    settle(assigned)
    return rows
