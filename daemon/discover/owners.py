"""Finds the rack or unit in a point's name, such as CAB-A01 in `FRA2.DH1.CAB-A01.INLET_T`."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from coolward.daemon.discover.words import Word, words_of

EQUIPMENT = {"rack", "crac", "handler", "machine"}
PLACES = {"hall", "place"}
LONGEST_ROW = 3  # letters
_MOST_SENSORS = 4  # on a rack; a row has more racks

Key = tuple[str | int, ...]
_ALL: Key = ()  # under which the names are counted, beside the uses of each label


class Label(NamedTuple):
    """A word with what numbers it, such as `CRAH-01`, `Row B` or `DH1`; or a bare `A01`."""

    kind: str  # the meaning of its word, or "" if it has no known one
    text: str  # as it is spelt
    key: Key  # the same however it is spelt


class Span(NamedTuple):
    start: int  # among a name's words
    end: int
    label: Label


class Parsed(NamedTuple):
    owner: Label | None
    above: tuple[Label, ...]  # the labels before the owner's
    path: tuple[Word, ...]  # the other words before it
    role: tuple[Word, ...]  # the words after it, which say what the point is
    doubt: str = ""


def parse_all(names: Sequence[str]) -> list[Parsed]:
    names = [unicodedata.normalize("NFKC", name) for name in names]
    all_words = _with_rows_known(map(words_of, names))
    all_spans = [_or_folder(_labels(name, words), name, words) for name, words in zip(names, all_words, strict=True)]
    uses = Counter(span.label.key for spans in all_spans for span in spans)
    uses[_ALL] = sum(map(bool, all_spans))
    return _with_sensors_known([_parse(words, spans, uses) for words, spans in zip(all_words, all_spans, strict=True)])


def _with_rows_known(names: Iterable[list[Word]]) -> list[list[Word]]:
    """In `F01` the F may be Fahrenheit. Where other names have E01 or G01 in that place, it is a row."""
    all_words = list(names)
    letters: dict[tuple[Key, int], dict[str, bool]] = defaultdict(dict)
    places = []
    for words in all_words:
        shape: list[str] = []
        for at, word in enumerate(words):
            may_be_row = len(word.text) <= 2 and word.text.isalpha() and _is_number(words, at + 1)
            if may_be_row:
                places.append((words, at, seen := letters[tuple(shape), len(word.text)]))
                seen[word.text] = bool(word.meanings)
            shape.append("#" if word.is_number else "@" if may_be_row else word.text)
    for words, at, seen in places:
        if (text := words[at].text) and words[at].meanings:
            neighbours = (text[:-1] + chr(ord(text[-1]) + step) for step in (-2, -1, 1, 2))
            if any(seen.get(each) is False for each in neighbours) or [*seen.values()].count(False) > _MOST_SENSORS:
                words[at] = words[at]._replace(meanings=frozenset())
    return all_words


def _with_sensors_known(points: list[Parsed]) -> list[Parsed]:
    """`A01-2` is a sensor of rack A01 if another point names just A01, and probably so if none goes past `A01-4`."""
    keys = {each.owner.key for each in points if each.owner and each.owner.kind in ("rack", "")}
    lasts = {key: key[-1] for key in keys if len(key) > 1 and isinstance(key[-1], int) and isinstance(key[-2], int)}
    are_few = len(lasts) > len(keys) / 2 and max(lasts.values()) <= _MOST_SENSORS < len({key[:-1] for key in lasts})
    entangled = {each for key in keys if len(key) > 2 and key[1:] in keys for each in (key, key[1:])}  # B-2A07 and 2A07
    for place, each in enumerate(points):
        if each.owner and each.owner.key in entangled:
            points[place] = each._replace(doubt="two racks' names differ only in a first part, which may be a sensor's")
        elif each.owner and (key := each.owner.key) in lasts and (are_few or key[:-1] in keys):
            owner = each.owner._replace(text=each.owner.text.rpartition("-")[0], key=key[:-1])
            doubt = "" if key[:-1] in keys else f"{each.owner.text} is taken for a sensor of {owner.text}"
            points[place] = each._replace(owner=owner, role=(Word(str(key[-1]), 0, 0), *each.role), doubt=doubt)
    return points


def _parse(words: list[Word], spans: list[Span], uses: Counter[Key]) -> Parsed:
    named = [span for span in spans if span.label.kind in EQUIPMENT]
    bare = [span for span in spans if not span.label.kind]
    places = [span for span in spans if span.label.kind == "place"]
    # What stands in most names is the site's own, such as FRA2.
    if any(uses[span.label.key] <= uses[_ALL] / 2 for span in bare + places):
        bare = [span for span in bare if uses[span.label.key] <= uses[_ALL] / 2]
    if not (named or bare or places):
        loose = {at for start, end, _ in spans for at in range(start, end)}
        rest = tuple(word for at, word in enumerate(words) if at not in loose)
        return Parsed(None, tuple(label for _, _, label in spans), (), rest)
    # A unit's own parts may be numbered too, as in `CRAH1 Unit 2` or `Rack A01 UPS 1`.
    ours = [span for span in named if span.label.kind in ("rack", "crac")]
    first, last, owner = (ours or named or _bare_owner(bare, words, uses) or places)[-1]
    above = [span for span in spans if span.end <= first]
    labelled = {at for start, end, _ in above for at in range(start, end)}
    path = tuple(word for at, word in enumerate(words[:first]) if at not in labelled)
    return Parsed(owner, tuple(label for _, _, label in above), path, tuple(words[last:]))


def _bare_owner(spans: list[Span], words: list[Word], uses: Counter[Key]) -> list[Span]:
    """The last before the role. But in `A01 Inlet I1 Power`, I1 follows a word of the role, and is on every rack."""
    telling = [at for at, word in enumerate(words) if word.meanings - {"filler", "pdu", *PLACES}]
    before = [span for span in spans if telling and span.end <= telling[-1]]
    while (
        len(before) > 1 and telling[0] < before[-1].start and uses[before[-2].label.key] <= uses[before[-1].label.key]
    ):
        before.pop()
    return before or sorted(spans, key=lambda span: uses[span.label.key])[:1]


def _labels(name: str, words: list[Word]) -> list[Span]:
    found: list[Span] = []
    at = 0
    while at < len(words):
        word = words[at]
        kind = next(iter(word.meanings & (EQUIPMENT | PLACES)), "")
        if kind:
            number = at + 1 + (at + 1 < len(words) and words[at + 1].text in ("no", "nr", "unit", "num"))
            end = _end_of_number(words, number, in_full=kind in EQUIPMENT)
        elif not word.meanings and (word.is_number or _is_number(words, at + 1)):
            is_word = len(word.text) > LONGEST_ROW and not word.is_number
            number = at
            end = at if _counts_sensors(words, at, found) else _end_of_number(words, at + is_word, in_full=True)
        else:
            number = end = at
        if end > number:
            key = tuple(int(each.text[:20]) if each.is_number else each.text for each in words[number:end])
            text = re.sub(r"[\W_]+", "-", name[word.start : words[end - 1].end])
            kind = "" if word.text == "row" and [*map(type, key)] == [str, int] else kind  # RowB03 is a rack
            found.append(Span(at, end, Label(kind, text, (word.text, *key) if kind and kind != "rack" else key)))
        at = end if end > number else at + 1
    return found


def _counts_sensors(words: list[Word], at: int, labels: list[Span]) -> bool:
    """As the 2 of `Temp 2` does, but not those of `Row A Pos 2` or `Temp 2B14`."""
    if not (at and words[at].is_number and words[at - 1].meanings):
        return False
    follows_a_label = labels and labels[-1].end == at - (words[at - 1].text in ("pos", "position"))
    return not follows_a_label and not (
        _is_number(words, at + 2) and words[at + 2].start - words[at].end == 1 and words[at].start > words[at - 1].end
    )


def _or_folder(labels: list[Span], name: str, words: list[Word]) -> list[Span]:
    """If only the hall is numbered, adds the last folder that is not all known words, as in `North/Sensors/SAT`."""
    if any(span.label.kind != "hall" for span in labels):
        return labels
    first = labels[-1].end if labels else 0
    for folder in reversed(list(re.finditer(r"[^/]+(?=/)", name))):
        inside = [at for at, word in enumerate(words) if at >= first and folder.start() <= word.start < folder.end()]
        if not all(words[at].meanings for at in inside):
            text = re.sub(r"[\W_]+", "-", name[words[inside[0]].start : words[inside[-1]].end])
            return [*labels, Span(inside[0], inside[-1] + 1, Label("", text, (f"{text.casefold()} folder",)))]
    return labels


def _end_of_number(words: list[Word], at: int, *, in_full: bool) -> int:
    """Where a number such as `3`, `B`, `A01` or, `in_full`, `2-B14` or `1A` ends. It is `at` if there is none."""
    if _is_number(words, at):
        end = at + 1
    elif at < len(words) and len(words[at].text) <= LONGEST_ROW and _is_row(words, at, in_full):
        end = at + 2
    else:
        return at + (at < len(words) and len(words[at].text) == 1 and words[at].text.isalpha())
    while end < len(words):
        word, joined = words[end], words[end].start == words[end - 1].end
        is_letter = word.text in ("c", "f") or (not word.meanings and len(word.text) <= 2)  # as in R3C12
        if in_full and (word.is_number or (is_letter and _is_number(words, end + 1))):
            end += 1
        elif len(word.text) == 1 and word.text in "abcde" and joined and not _is_number(words, end + 1):
            return end + 1
        else:
            break
    return end


def _is_row(words: list[Word], at: int, in_full: bool) -> bool:
    """`Row A 01` is a row and a rack, but `Rack A 01` is one rack, and `Hall A01` one hall."""
    if not _is_number(words, at + 1):
        return False
    joined = words[at].end == words[at + 1].start
    return (joined and not in_full) or (in_full and (len(words[at].text) <= 1 + joined or not words[at].meanings))


def _is_number(words: list[Word], at: int) -> bool:
    return at < len(words) and words[at].is_number


def owners_names(points: Sequence[tuple[str, Parsed]]) -> list[tuple[str, str]]:
    """Each point comes with its source. An owner takes as many of the labels above it as tell it from its namesakes.

    So `RowA/Rack1` and `RowB/Rack1` are two racks if each has an inlet, and `NAE1.CRAH1` and `NAE2.CRAH1` are one unit
    if they have no point in common. Each name comes with a doubt, if what tells it apart is not a place.
    """
    names = [("", "")] * len(points)
    by_kind = defaultdict(list)
    for place, (source, parsed) in enumerate(points):
        if parsed.owner:
            labels = (Label("", source, (source,)), *parsed.above, parsed.owner)
            role = tuple(word.text for word in parsed.path + parsed.role)
            by_kind[parsed.owner.kind in ("crac", "handler")].append((place, labels, role))
    for own in by_kind.values():
        deepest = max(len(labels) for _, labels, _ in own)
        counts = [len({(_keys(labels[-depth:]), role) for _, labels, role in own}) for depth in range(1, deepest + 1)]
        depth = counts.index(counts[-1]) + 1
        spellings: dict[tuple[Key, ...], str] = {}
        for place, labels, _ in own:
            spelt = "-".join(label.text for label in labels[-depth:])
            top = labels[-depth:][0]
            doubt = f"only '{top.text}' tells its owner from another of that name" * (
                depth > 1 and top.kind not in PLACES
            )
            names[place] = spellings.setdefault(_keys(labels[-depth:]), spelt), doubt
    return names


def _keys(labels: Sequence[Label]) -> tuple[Key, ...]:
    return tuple(label.key for label in labels)
