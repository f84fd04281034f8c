"""The user's own account of how points are named, such as `inlet=DH1.{rack}.T*`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from coolward.daemon.config.site_file.keys import SIGNALS
from coolward.daemon.config.site_file.point_lists import UNUSED
from coolward.daemon.discover.labels import Label
from coolward.daemon.discover.owners import Parsed
from coolward.daemon.discover.rows import CRAC, HALL, RACK, Row
from coolward.daemon.discover.words import LONGEST_NAME, words_of
from coolward.plugins import CoolwardError
from coolward.plugins.loader import choices

_MOST_GAPS = 5  # the time to match grows with a name's length to this power


class Pattern(NamedTuple):
    typed: str
    whose: str
    signal: str  # empty if it is left to be guessed
    expression: re.Pattern[str]
    literals: tuple[str, ...]

    @classmethod
    def parse(cls, typed: str) -> "Pattern":
        signal, template = found.groups() if (found := re.fullmatch(r"\s*(\w+)\s*=\s*(.+)", typed)) else ("", typed)
        parts = re.split(r"(\{[^{}]*\}|\*+)", template.strip())
        kinds = {part.lower() for part in parts[1::2] if part[0] == "{"}
        if kinds not in (set(), {"{rack}"}, {"{crac}"}):
            raise CoolwardError(f"The pattern '{typed}' may have {{rack}} or {{crac}}, and no other name in braces.")
        whose, signal = kinds.pop()[1:-1] if kinds else HALL, signal.lower()
        if not signal and whose == HALL:
            raise CoolwardError(
                f"The pattern '{typed}' says nothing. Put in {{rack}} or {{crac}}, or start with SIGNAL=."
            )
        if signal not in ("", UNUSED, *SIGNALS[whose]):
            owned = whose == HALL and next((each for each in (RACK, CRAC) if signal in SIGNALS[each]), "")
            remedy = f"Put {{{owned}}} where its owner stands." if owned else choices(signal, [*SIGNALS[whose], UNUSED])
            raise CoolwardError(f"In the pattern '{typed}', {signal} is not a signal of a {whose}. {remedy}")
        if len(parts) // 2 > _MOST_GAPS:
            raise CoolwardError(f"The pattern '{typed}' has over {_MOST_GAPS} stars and braces. Use fewer.")
        pieces = [re.escape(part) for part in parts]
        pieces[1::2] = ["(.+?)" if gap[0] == "{" else ".*?" for gap in parts[1::2]]
        return cls(typed, whose, signal, re.compile("".join(pieces), re.I | re.S), tuple(map(str.lower, parts[::2])))

    def match(self, name: str) -> Parsed | None:
        name = name[-LONGEST_NAME:]
        if not (self._may_match(name.lower()) and (found := self.expression.fullmatch(name))):
            return None
        if not found.groups():
            return Parsed(role=tuple(words_of(name)))
        # A slash would be taken for an inlet's number, and a leading sign for a formula.
        owner = re.sub(r"^\W+", "", "-".join(found.groups()).replace("/", "-")).strip()
        before, after = words_of(name[: found.start(1)]), words_of(name[found.end(len(found.groups())) :])
        return Parsed(Label(self.whose, owner, (owner,)), (), tuple(before), tuple(after)) if owner else None

    def _may_match(self, name: str) -> bool:
        """In one pass, so that the expression is spared the names on which it would try every way."""
        at = 0
        for literal in self.literals:
            if (at := name.find(literal, at)) < 0:
                return False
            at += len(literal)
        return name.endswith(self.literals[-1])


class Match(NamedTuple):
    pattern: Pattern
    parsed: Parsed


def first_matches(rows: Sequence[Row], patterns: Sequence[Pattern]) -> dict[Row, Match]:
    """A pattern that is the first for no row is a mistake."""
    matches: dict[Row, Match] = {}
    for pattern in patterns:
        rest = [row for row in rows if row not in matches]
        for row in rest:
            texts = filter(None, (row.found.name, row.found.description))
            if parsed := next(filter(None, map(pattern.match, texts)), None):
                matches[row] = Match(pattern, parsed)
        if len(matches) + len(rest) == len(rows):
            examples = ", ".join(repr(row.found.name[:80]) for row in (rest or rows)[:: len(rest or rows) // 3 + 1])
            raise CoolwardError(
                f"The pattern '{pattern.typed}' fits no name that an earlier one has not taken. "
                f"It must fit the whole name, with * for any text. Some names are {examples}."
            )
    return matches
