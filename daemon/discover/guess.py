"""Gives each point its owner and signal: by the user's patterns, or else by its name and description."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from coolward.daemon.config.site_file.point_lists import UNUSED
from coolward.daemon.discover.owners import EQUIPMENT, LONGEST_ROW, Label, Parsed, owners_names, parse_all
from coolward.daemon.discover.patterns import Pattern
from coolward.daemon.discover.roles import HEIGHTS, Role, role_of, unknown_word, word_against
from coolward.daemon.discover.rows import CRAC, HALL, RACK, Row
from coolward.daemon.discover.words import Word
from coolward.plugins import CoolwardError

_MANY_RACKS = 4  # fewer bare numbers with an inlet temperature may as well be pumps
_OF_A_UNIT = {"return", "supply_setpoint", "return_setpoint", "fan_setpoint"}


class Named(NamedTuple):
    row: Row
    name: Parsed  # or the description, if only that has the owner
    other: Parsed  # the other of the two

    def role(self, whose: str) -> Role | None:
        """The other text may stand in for a code, settle a doubt, or raise one."""
        said, also = (_meanings(each.path + each.role) for each in (self.name, self.other))
        first = role_of(whose, self.name.path, self.name.role, self.row.found)
        if also <= said:
            return first
        second = role_of(whose, self.other.path, self.other.role, self.row.found)
        if first and second and first.signal != second.signal and not first.doubts and not second.doubts:
            return first._replace(doubts=(f"its name and its description disagree: it may be {second.signal}",))
        role, against = first, self.other
        if second and (not second.doubts if first else not said or not second.doubts) and (not first or first.doubts):
            role, against = second, self.name
            if (
                role.signal in ("supply", "return")
                and unknown_word(whose, self.name.role)
                and not _says_air(self.other)
            ):
                role = role._replace(
                    doubts=(*role.doubts, "its description does not say that it is air, and not water")
                )
        if role and (word := word_against(whose, role.signal, against.role)):
            return role._replace(doubts=(*role.doubts, f"it is also called '{word}'"))
        return role


def guess(rows: Sequence[Row], patterns: Sequence[Pattern]) -> None:
    rest = _by_patterns(rows, patterns)
    names, descriptions = (
        parse_all([row.found.name for row in rest]),
        parse_all([row.found.description for row in rest]),
    )
    points = [Named(row, *sorted(both, key=_vagueness)) for row, *both in zip(rest, names, descriptions, strict=True)]
    _name_after_devices(points)
    points = [point for point in points if not (point.name.owner and point.name.owner.kind == "machine")]
    by_owner: dict[str, list[Named]] = defaultdict(list)
    for point, (owner, doubt) in zip(
        points, owners_names([(point.row.device, point.name) for point in points]), strict=True
    ):
        by_owner[owner].append(point._replace(name=point.name._replace(doubt=point.name.doubt or doubt)))
    ownerless = by_owner.pop("", [])
    kinds = {owner: _kind(own) for owner, own in by_owner.items()}
    counts = Counter(kinds.values())
    for owner, own in by_owner.items():
        whose, doubt = _whose(*kinds[owner], counts, own[0].name.owner)
        for point in own:
            role = point.role(whose) if whose else None
            if role and (kinds[owner][0] != "place" or role.signal == "inlet"):
                _assign(point.row, whose, owner, role, point.name, doubt)
            elif kinds[owner][0] in ("", "place") and (role := point.role(HALL)):
                _assign(point.row, HALL, "", role, point.name)
            elif (
                whose
                and (word := unknown_word(whose, point.name.role))
                and not word_against(whose, "", point.name.role)
            ):
                point.row.note = f"may be a point of {owner}, but the word '{word}' is not known"
    _of_devices(ownerless, {(row.device, row.whose) for row in rows})


def _by_patterns(rows: Sequence[Row], patterns: Sequence[Pattern]) -> list[Row]:
    """Returns the rows that no pattern fits. The first pattern that fits a row counts."""
    rest, used = [], set()
    for row in rows:
        texts = [text for text in (row.found.name, row.found.description) if text]
        matches = ((pattern, parsed) for pattern in patterns for text in texts if (parsed := pattern.match(text)))
        pattern, parsed = next(matches, (None, None))
        if not (pattern and parsed):
            rest.append(row)
            continue
        used.add(pattern)
        if pattern.signal == UNUSED:
            continue
        if role := Role(pattern.signal, 0, ()) if pattern.signal else Named(row, parsed, _NOTHING).role(pattern.whose):
            _assign(row, pattern.whose, parsed.owner.text if parsed.owner else "", role, parsed)
    if idle := [pattern for pattern in patterns if pattern not in used]:
        examples = ", ".join(repr(row.found.name[:80]) for row in (rest or rows)[:: len(rest or rows) // 3 + 1])
        raise CoolwardError(
            f"The pattern '{idle[0].typed}' fits no name that an earlier one has not taken. "
            f"It must fit the whole name, with * for any text. Some names are {examples}."
        )
    return rest


_NOTHING = Parsed(None, (), (), ())


def _vagueness(parsed: Parsed) -> int:
    """Of its owner. A bare number with no word beside it is more likely an address."""
    if parsed.owner and parsed.owner.kind in EQUIPMENT:
        return int(parsed.owner.kind == "machine")  # CH3 may be a channel, and not a chiller
    return 4 if not parsed.owner else 2 if _meanings(parsed.path + parsed.role) else 3


def _name_after_devices(points: list[Named]) -> None:
    """A device that is called `crah-1` or `rack-a01` owns those of its points that name no other equipment."""
    devices = list({point.row.device for point in points})
    labels = {device: parsed.owner for device, parsed in zip(devices, parse_all(devices), strict=True)}
    for place, point in enumerate(points):
        label, own = labels[point.row.device], point.name.owner
        if label and label.kind in ("rack", "crac", "handler") and not (own and own.kind in EQUIPMENT):
            points[place] = point._replace(name=point.name._replace(owner=label._replace(text=point.row.device)))


def _kind(points: Sequence[Named]) -> tuple[str, str]:
    """The meaning of the owner's word, and whether it is a rack or a unit: by that word, or else by its points."""
    kind = max((point.name.owner.kind for point in points if point.name.owner), key=lambda kind: kind == "rack")
    if kind in ("rack", "crac", "handler"):
        return kind, RACK if kind == "rack" else CRAC
    as_unit = {role.signal for point in points if (role := point.role(CRAC)) and not role.doubts}
    if as_unit & _OF_A_UNIT and not kind:
        return kind, CRAC
    inlets = [point for point in points if (role := point.role(RACK)) and role.signal == "inlet"]
    return kind, RACK if any("supply" not in _meanings(point.name.role) for point in inlets) else ""


def _whose(kind: str, whose: str, counts: Counter[tuple[str, str]], label: Label | None) -> tuple[str, str]:
    """Also the doubt that all its points have. A vague owner is passed over or doubted beside plain ones."""
    word = str(label.key[0]) if label else ""
    if kind == "place" and (counts["rack", RACK] or counts["", RACK]):
        return "", ""
    if kind == "place":
        return whose, "it names a row or an aisle, and not a rack"
    if kind == "handler" and counts["crac", CRAC]:
        return whose, f"an '{word}' beside other cooling units may not serve this hall"
    if not kind and whose == CRAC:
        return whose, "its owner is not named as a cooling unit"
    is_row = len(word) <= LONGEST_ROW or word.isdecimal()
    if not kind and not (is_row and counts["", RACK] >= max(_MANY_RACKS, counts["rack", RACK])):
        return whose, "its owner is not named as a rack"
    return whose, ""


def _of_devices(points: Sequence[Named], taken: set[tuple[str, str]]) -> None:
    """Points that name no owner are the hall's or, on a unit's own controller or a rack's monitor, the device's."""
    as_units = [(point, role) for point in points if (role := point.role(CRAC))]
    units = {
        point.row.device
        for point, role in as_units
        if role.signal in _OF_A_UNIT and (role.signal != "return" or not role.doubts)
    }
    units -= {device for device, whose in taken if whose == CRAC}
    for point in points:
        row, is_unit = point.row, point.row.device in units
        if role := point.role(HALL) if not is_unit else None:
            _assign(row, HALL, "", role, point.name)
        elif role := point.role(CRAC) if is_unit else None:
            _assign(row, CRAC, row.device, role, point.name)
        elif (role := point.role(RACK)) and (row.device, RACK) not in taken and not (is_unit and role.doubts):
            _assign(row, RACK, row.device + "-rack" * is_unit, role, point.name, "it names no rack")


def _assign(row: Row, whose: str, owner: str, role: Role, parsed: Parsed, doubt: str = "") -> None:
    is_number = owner and not any(map(str.isalpha, owner))  # a spreadsheet would make a date of 1-02
    row.whose, row.owner, row.signal, row.rank = (
        whose,
        f"{whose}-{owner}" if is_number else owner,
        role.signal,
        role.rank,
    )
    row.vague_owner = bool(doubt) or bool(parsed.owner and not parsed.owner.kind)
    row.doubts += filter(None, (*role.doubts, doubt, parsed.doubt))
    words = [word for word in parsed.path + parsed.role if "filler" not in word.meanings]
    heights = [height for word in words for height in word.meanings & {*HEIGHTS, "extreme"}]
    row.sensor = tuple(word.text for word in words if word.text not in ("degc", "degf"))
    row.position = (*heights, *(word.text for word in parsed.role if not word.meanings))
    row.hall = next((label.text for label in reversed(parsed.above) if label.kind == "hall"), "")
    if whose == RACK and parsed.owner:
        rows = [label.key[1:] for label in parsed.above if label.key[0] in ("row", "rw", "reihe")]
        lettered = parsed.owner.key[:1] if isinstance(parsed.owner.key[0], str) and len(parsed.owner.key) > 1 else ()
        row.rack_row = "".join(map(str, rows[-1] if rows else lettered)).upper()


def _says_air(parsed: Parsed) -> bool:
    return any("air" in word.text or "luft" in word.text for word in parsed.path + parsed.role)


def _meanings(words: Sequence[Word]) -> set[str]:
    return {meaning for word in words for meaning in word.meanings} - {"filler"}
