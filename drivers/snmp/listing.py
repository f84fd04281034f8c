"""An agent's numbers, by a walk. SNMP sends no names, so a number in a table is named by the texts in its row."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from coolward.drivers.common.batches import RefusedError
from coolward.drivers.snmp.agent import Agent, Value
from coolward.drivers.snmp.config import SnmpPoint
from coolward.plugins import DeviceError
from coolward.plugins.browsing import FoundPoint, Progress, refuse_too_many, unit_key
from coolward.plugins.tables.cells import split_quantity, unit_named

Oid = tuple[int, ...]

_ENTERPRISES = "1.3.6.1.4.1"  # where makers put their sensors; the rest is about the network card
_BATCH = 25
_MOST_INDEX = 4  # arcs that number a row
_LONGEST_LABEL = 80


async def browse(agent: Agent, start: str | None, progress: Progress) -> list[FoundPoint]:
    try:
        top = _arcs(SnmpPoint(oid=start or _ENTERPRISES).oid)
    except ValueError:
        raise DeviceError(f"--start takes an OID in numbers, such as {_ENTERPRISES}") from None
    values = await _walk(agent, top, progress)
    readings = {oid: reading for oid, value in values.items() if (reading := _reading(value))}
    labels: dict[tuple[Oid, Oid], list[str]] = defaultdict(list)
    for oid, value in values.items():
        if oid not in readings and (label := _label(value)):
            for entry, _, index in _cells(oid):
                labels[entry, index].append(label)
    return [_found(oid, *reading, labels) for oid, reading in readings.items()]


async def _walk(agent: Agent, top: Oid, progress: Progress) -> dict[Oid, Value]:
    values: dict[Oid, Value] = {}
    last, size, count = top, _BATCH, 0
    while True:
        try:
            following = await agent.after(_dotted(last), size)
        except RefusedError as error:
            if size == 1:
                raise DeviceError(f"the walk stops after {_dotted(last)}: {error}") from error
            size //= 2
            continue
        for oid, value in following:
            if oid[: len(top)] != top:
                return values
            if oid <= last:
                raise DeviceError(f"the agent goes in circles at {_dotted(oid)}. List another branch with --start")
            last = oid
            if not isinstance(value, str):
                values[oid] = value
        if not following:
            return values
        refuse_too_many(count := count + len(following))
        progress(count, None)


def _reading(value: Value) -> tuple[float, str] | None:
    """A number and its unit, also from a text such as `21.5 C`."""
    if not isinstance(value, bytes):
        return value, ""
    try:
        digits, unit = split_quantity(_label(value))
        return float(digits), unit or ""
    except ValueError:
        return None


def _label(value: Value) -> str:
    text = value.decode(errors="replace").strip(" \0") if isinstance(value, bytes) else ""
    return text if text.isprintable() and len(text) <= _LONGEST_LABEL else ""


def _cells(oid: Oid) -> Iterator[tuple[Oid, int, Oid]]:
    """Each way to read it as a table's entry, which ends in 1, then a column and a row's index."""
    for length in range(1, min(_MOST_INDEX, len(oid) - 2) + 1):
        entry, column, index = oid[: -length - 1], oid[-length - 1], oid[-length:]
        if entry[-1] == 1 and index != (0,):
            yield entry, column, index


def _found(oid: Oid, number: float, unit: str, labels: Mapping[tuple[Oid, Oid], list[str]]) -> FoundPoint:
    rows = ((labels.get((entry, index)), column) for entry, column, index in _cells(oid))
    texts, column = next(((texts, column) for texts, column in rows if texts), ([], 0))
    unit = unit or next(filter(None, map(unit_named, texts)), "")
    return FoundPoint(
        keys={"oid": _dotted(oid)} | unit_key(unit),
        name=" ".join(text for text in texts if not unit_named(text)),
        unit=unit,
        value=number,
        counts_from_one=True,
        writable=False,
        doubt=f"only the maker's MIB says whether column {column} of this row is the reading" if texts else "",
    )


def _arcs(oid: str) -> Oid:
    return tuple(map(int, oid.split(".")))


def _dotted(oid: Oid) -> str:
    return ".".join(map(str, oid))
