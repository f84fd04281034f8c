"""What `discover` says about the list that it has made."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from coolward.daemon.discover.point_list import is_setpoint
from coolward.daemon.discover.rows import CRAC, RACK, Row, grouped

_MOST_KINDS = 8  # of doubts, and of unused names
_NUMBERING = re.compile(r"(?:(?<![^\W_])[A-Z]{1,2})?\d+|(?<=[ _-])[A-Z](?=/)")  # with a row's letters


def summary(rows: Sequence[Row], file: str) -> str:
    used = [row for row in rows if row.whose]
    racks, units = (len({row.owner for row in used if row.whose == whose}) for whose in (RACK, CRAC))
    lines = _counted(
        f"Points: {len(rows):,} found, {len(used):,} with a signal. Racks: {racks:,}. Units: {units:,}.",
        sorted(Counter(f"{row.whose} {row.signal}" for row in used).items()),
    )
    if doubts := Counter(row.doubts[0] for row in used if row.doubts):
        heading = f"Rows in doubt: {doubts.total():,}. In each, clear `doubt` if it is right, or correct the row."
        lines += _counted(heading, doubts.most_common(_MOST_KINDS))
    for has_note, heading in (
        (True, "Unused, for the reason in `note`:"),
        (False, "The commonest others that are unused:"),
    ):
        if unused := [row for row in rows if not row.whose and bool(row.note) == has_note]:
            lines += _counted(heading, _alike(unused))
    for whose, count in (RACK, racks), (CRAC, units):
        if not count:
            lines.append(
                f"No {whose} was recognised. If there is one, say where it stands: --pattern 'DH1.{{{whose}}}.*'."
            )
    if setpoints := sum(map(is_setpoint, used)):
        lines.append(
            f"Setpoints: {setpoints:,}, in the first rows. Type each one's range and fallback, in °C or percent."
        )
    return "\n".join([*lines, f"With {file} under `point_lists` in the site file, run `coolward check`."])


def _counted(heading: str, counts: Iterable[tuple[str, int]]) -> list[str]:
    return [heading, *(f"  {count:>7,}  {text}" for text, count in counts)]


def _alike(rows: Iterable[Row]) -> Iterator[tuple[str, int]]:
    """Names that differ only in their numbering, each kind by its first."""
    kinds = grouped(rows, lambda row: _NUMBERING.sub("#", row.found.name))
    for first, *others in sorted(kinds, key=len, reverse=True)[:_MOST_KINDS]:
        name = " ".join(first.found.name[-100:].split()) or "(no name)"
        yield f"{name} and the like" if others else name, 1 + len(others)
