"""A device's objects, with their names, units and states.

The object list is read item by item, so that no reply needs segments, however long the list is.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from bacpypes3.basetypes import EngineeringUnits
from bacpypes3.basetypes import PropertyIdentifier as Property
from bacpypes3.primitivedata import ObjectType, TagNumber

from coolward.drivers.bacnet.client import ANY_DEVICE, Client, Reference, Tags
from coolward.drivers.bacnet.config import ANY_INSTANCE, INSTANCE_BITS, BacnetPoint
from coolward.drivers.bacnet.objects import number
from coolward.drivers.common.batches import Batches
from coolward.drivers.common.datagrams import SilenceError
from coolward.plugins import DeviceError
from coolward.plugins.browsing import FoundPoint, Progress, refuse_too_many

_BATCH = 32  # properties; with names of the usual length, their reply fits one frame
_STEP = 64  # objects between two reports of progress
_MOST_STATES = 1024
_UNITS: dict[float, str] = {
    EngineeringUnits.degreesCelsius: "C",
    EngineeringUnits.degreesFahrenheit: "F",
    EngineeringUnits.degreesKelvin: "K",
    EngineeringUnits.watts: "W",
    EngineeringUnits.kilowatts: "kW",
    EngineeringUnits.megawatts: "MW",
    EngineeringUnits.percent: "%",
    EngineeringUnits.percentRelativeHumidity: "%RH",
    EngineeringUnits.seconds: "s",
    EngineeringUnits.pascals: "Pa",
    EngineeringUnits.inchesOfWater: "inH2O",
    EngineeringUnits.noUnits: "",
}
_CHARACTER_SETS = {0: "utf-8", 3: "utf-32-be", 4: "utf-16-be"}  # the rest are taken for ISO 8859-1
_LABELS = Property.objectName, Property.description, Property.presentValue
_TRAITS = {
    "binary": (Property.inactiveText, Property.activeText),
    "multi": (Property.numberOfStates, Property.stateText),
}


class Listing:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._size = _BATCH
        self._batches = Batches[Reference, Tags](client.read, _BATCH)

    async def browse(self, start: str | None, progress: Progress) -> list[FoundPoint]:
        device, total = await self._object_list(_device(start))
        refuse_too_many(total)
        found: list[FoundPoint] = []
        for done in range(0, total, _STEP):
            progress(done, total)
            places = range(done + 1, min(done + _STEP, total) + 1)
            items = await self._read([Reference(device, Property.objectList, place) for place in places])
            points = [point for place, item in zip(places, items, strict=True) if (point := _point(place, item))]
            found += await self._found(points, _LABELS)
        progress(total, total)
        return found

    async def describe(self, points: Sequence[BacnetPoint]) -> list[FoundPoint]:
        return await self._found(points, ())

    async def _object_list(self, device: int) -> tuple[int, int]:
        """The device object, and the length of its list. Not every device knows the instance that stands for any."""
        [length] = await self._batches.read([Reference(device, Property.objectList, 0)])
        if math.isfinite(count := number(length)):
            return device, int(count)
        if device == ANY_DEVICE:
            with suppress(SilenceError):  # it may answer by a broadcast, which coolward does not hear
                if (own := await self._client.who_is()) != ANY_DEVICE:
                    return await self._object_list(own)
        why = length if isinstance(length, str) else "no length"
        raise DeviceError(f"it gives no object list ({why}). Give its own instance number with --start")

    async def _found(self, points: Sequence[BacnetPoint], also: tuple[int, ...]) -> list[FoundPoint]:
        wanted = [(*also, *_TRAITS.get(_family(point), (Property.units,))) for point in points]
        pairs = list(zip(points, wanted, strict=True))
        values = iter(await self._read([Reference(point.target.identifier, of) for point, own in pairs for of in own]))
        return [_found_point(point, dict(zip(own, values, strict=False))) for point, own in pairs]

    async def _read(self, references: Sequence[Reference]) -> list[Tags | str]:
        """Texts vary in length, so a batch like one that was answered may yet be dropped as too large."""
        values: list[Tags | str] = []
        while batch := references[len(values) : len(values) + self._size]:
            try:
                values += await self._batches.read(batch)
            except SilenceError:
                await self._batches.read([Reference(batch[0].identifier, Property.objectType)])  # is it still there?
                if len(batch) == 1:
                    values.append("too large")
                else:
                    self._size = len(batch) // 2
        return values


def _device(start: str | None) -> int:
    if start is not None and not (start.isdecimal() and len(start) < 20 and int(start) <= ANY_INSTANCE):
        raise DeviceError("--start takes the instance number of a BACnet device")
    return ANY_DEVICE if start is None else int(ObjectType.device) << INSTANCE_BITS | int(start)


def _point(place: int, item: Tags | str) -> BacnetPoint | None:
    """None for an object that holds no reading, such as a schedule or a trend log."""
    if isinstance(item, str) or len(item) != 1 or item[0].tag_number != TagNumber.objectIdentifier:
        raise DeviceError(
            f"item {place} of its object list cannot be read: {item if isinstance(item, str) else 'junk'}"
        )
    kind, instance = divmod(int.from_bytes(item[0].tag_data), 2**INSTANCE_BITS)
    try:
        return BacnetPoint(object=f"{_type_name(kind)}:{instance}")
    except ValueError:
        return None


@cache
def _type_name(kind: int) -> str:
    return str(ObjectType(kind))


def _family(point: BacnetPoint) -> str:
    return point.object.partition("-")[0]


def _found_point(point: BacnetPoint, values: Mapping[int, Tags | str]) -> FoundPoint:
    def text(property: int) -> str:
        return "".join(_texts(values.get(property, "")))

    states: dict[int, str] = {}
    if _family(point) == "binary":
        states = {0: text(Property.inactiveText), 1: text(Property.activeText)}
    elif (count := number(values.get(Property.numberOfStates, ""))) <= _MOST_STATES:
        texts = itertools.chain(_texts(values[Property.stateText]), itertools.repeat(""))
        states = dict(zip(range(1, int(count) + 1), texts, strict=False))
    return FoundPoint(
        keys={"object": point.object},
        name=text(Property.objectName),
        description=text(Property.description),
        unit=_unit_name(int(units)) if 0 <= (units := number(values.get(Property.units, ""))) < 2**16 else "",
        value=number(values.get(Property.presentValue, "")),
        states=states,
        counts_from_one=_family(point) == "multi",
        writable=None if "value" in point.object else point.writable,
    )


@cache
def _unit_name(code: int) -> str:
    return _UNITS.get(code, str(EngineeringUnits(code)))


def _texts(value: Tags | str) -> list[str]:
    """A string's first byte names its character set."""
    tags = [] if isinstance(value, str) else value
    strings = [bytes(tag.tag_data) for tag in tags if tag.tag_number == TagNumber.characterString and tag.tag_data]
    return [data[1:].decode(_CHARACTER_SETS.get(data[0], "latin-1"), "replace").strip(" \0") for data in strings]
