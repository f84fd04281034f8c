"""Reads YAML into plain values that remember where they were typed.

PyYAML's own constructor will not do: it keeps the last of two equal keys, reads the address 0100 as 64 and the rack
NO as false, and expands aliases without limit.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from coolward.plugins import CoolwardError
from coolward.plugins.tables.files import as_utf8

MAX_BYTES = 16 * 2**20
MAX_VALUES = 1_000_000  # with each alias counted at its full size
MAX_DEPTH = 20

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(
    r"([-+]?(?:0|[1-9]\d{0,29})|0x[\da-fA-F]{1,16})|[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?"
)


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


class Block(dict[str, Any]):
    """A mapping with the place of each key."""

    __slots__ = ("place", "places")

    def __init__(self, place: Place, values: Mapping[str, Any] | None = None) -> None:
        super().__init__(values or {})
        self.place = place
        self.places: dict[str, Place] = dict(values.places) if isinstance(values, Block) else {}

    def at(self, key: str) -> Place:
        return self.places.get(key, self.place)

    def put(self, key: str, value: Any, place: Place) -> None:
        self[key] = value
        self.places[key] = place

    def over(self, defaults: "Block") -> "Block":
        merged = Block(self.place, defaults)
        merged.update(self)
        merged.places.update({key: self.at(key) for key in self})
        return merged

    def without(self, *keys: str) -> "Block":
        rest = Block(self.place, self)
        for key in keys:
            rest.pop(key, None)
        return rest


def scalar(text: str) -> Any:
    """A number with a leading zero stays text, which a numeric key then reads as decimal."""
    if number := _NUMBER.fullmatch(text):
        return int(text, 0) if number[1] else float(text)
    return _WORDS.get(text.lower(), text)


def read_document(path: Path) -> tuple[Block, list[tuple[Place, str]]]:
    """Returns the top block, and a complaint for each repeated key."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CoolwardError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if len(content) > MAX_BYTES:
        raise CoolwardError(f"{path} is over {MAX_BYTES >> 20} MiB. Check that it is the right file.")
    if content.count(b",") + content.count(b"\n") > MAX_VALUES:
        raise CoolwardError(f"{path} has more than {MAX_VALUES:,} values. Split the site into halls.")
    content = as_utf8(path, content)
    if pasted := re.search(rb"(?m)^(?:[ -]*[\w-]+:| *)\xc2\xa0", content):
        line = content[: pasted.end()].count(b"\n") + 1
        raise CoolwardError(f"{path}, line {line}: there is a no-break space, as from a web page. Type a plain one.")
    reader = _Reader(str(path), yaml.parse(content, yaml.CSafeLoader))
    try:
        return reader.document(), reader.repeats
    except yaml.MarkedYAMLError as error:
        raise CoolwardError(_syntax_message(path, content, error)) from None
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise CoolwardError(f"{path}, line {line}: {error.reason}. Save the file as plain UTF-8 text.") from None


def _syntax_message(path: Path, content: bytes, error: yaml.MarkedYAMLError) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    text = b"".join(content.splitlines()[line : line + 1])
    begun = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    remedy = "Check the indentation, brackets and quotes, and that a space follows each colon"
    if b"\t" in text:
        remedy = "Indent with spaces, not tabs"
    elif text.startswith(b"```"):
        remedy = "Delete the lines of backticks"
    return f"{path}, line {line + 1}: this is not valid YAML: {error.problem}{begun}. {remedy}."


class _Reader:
    def __init__(self, file: str, events: Iterator[Any]) -> None:
        self.repeats: list[tuple[Place, str]] = []
        self._file = file
        self._events = events
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # the value, its size and how deeply it nests
        self._values = 0
        self._deepest = 0

    def document(self) -> Block:
        next(self._events)
        start = next(self._events)
        top = None if isinstance(start, yaml.StreamEndEvent) else self._value(next(self._events), 0)
        if not isinstance(top, Block):
            raise CoolwardError(f"{self._file} has no `key: value` lines. Check that it is the right file.")
        next(self._events)
        for event in self._events:
            if isinstance(event, yaml.CollectionStartEvent) or getattr(event, "value", None):
                raise self._refusal(event, "a second document starts here. Delete the `---` above it")
        return top

    def _place(self, event: Any) -> Place:
        return Place(self._file, event.start_mark.line + 1)

    def _refusal(self, event: Any, complaint: str) -> CoolwardError:
        return CoolwardError(f"{self._place(event)}: {complaint}.")

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refusal(event, f"*{event.anchor} refers to nothing. Define &{event.anchor} above it")
            value, size, levels = self._anchors[event.anchor]
            self._count(event, size, depth + levels)
            return value
        if event.tag not in (None, "!"):
            raise self._refusal(event, "a tag, starting with !, has no meaning here. Delete it, or put it in quotes")
        before, deepest = self._values, self._deepest
        self._deepest = 0
        self._count(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else scalar(event.value)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._block(event, depth + 1)
        else:
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return value

    def _count(self, event: Any, size: int, depth: int) -> None:
        self._values += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise self._refusal(event, f"this is nested more than {MAX_DEPTH} deep. Check the brackets")
        if self._values > MAX_VALUES:
            raise self._refusal(event, f"the file expands to more than {MAX_VALUES:,} values. Use fewer aliases")

    def _block(self, start: Any, depth: int) -> Block:
        block = Block(self._place(start))
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._refusal(key, "a key must be plain text. Check the brackets")
            value, place = self._value(next(self._events), depth), self._place(key)
            if isinstance(value, Block) and value.place.line >= place.line:
                value.place = place
            if key.value in block:
                self.repeats.append((place, f"{key.value} is already on line {block.at(key.value).line}. Keep one."))
            else:
                block.put(key.value, value, place)
        merged = block.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, Block):
                raise self._refusal(start, "<< takes the alias of a block of keys, such as `<<: *gateway`")
            block = block.over(defaults)
        return block
