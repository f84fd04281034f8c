"""The OPC UA driver: polled reads that heed each status code, and typed writes that are sent once and read back."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import numpy as np
from asyncua import ua
from asyncua.client.client import Client
from asyncua.ua.attribute_ids import AttributeIds

from coolward.drivers.common.numbers import nearest
from coolward.drivers.opcua.config import Node, OpcUaDevice, OpcUaPoint, parse_node
from coolward.drivers.opcua.listing import Listing
from coolward.drivers.opcua.session import Session, attribute
from coolward.plugins import DeviceError, FoundPoint, Progress, Reading

T = TypeVar("T")

_NOT_GOOD = 0xC000_0000  # the status bits of Uncertain and Bad
_NUMBERS = {
    ua.VariantType.Boolean: "bool",
    ua.VariantType.SByte: "int8",
    ua.VariantType.Byte: "uint8",
    ua.VariantType.Int16: "int16",
    ua.VariantType.UInt16: "uint16",
    ua.VariantType.Int32: "int32",
    ua.VariantType.UInt32: "uint32",
    ua.VariantType.Int64: "int64",
    ua.VariantType.UInt64: "uint64",
    ua.VariantType.Float: "float32",
    ua.VariantType.Double: "float64",
}
_DATA_TYPES = {ua.NodeId(ua.Int32(kind.value)): kind for kind in _NUMBERS}


class OpcUaLink:
    def __init__(self, session: Session, points: Sequence[OpcUaPoint]) -> None:
        self._session = session
        self._nodes = [parse_node(point.node) for point in points]
        self._resolved_for: list[str] | None = None
        self._wanted: dict[int, ua.ReadValueId] = {}
        self._unresolved: dict[int, str] = {}
        self._had_faults = False
        self._closed = False
        session.links += 1

    async def read(self) -> Reading:
        return await self._look(self._poll)

    async def write(self, point: OpcUaPoint, raw: float) -> float:
        node = parse_node(point.node)
        kind = await self._look(lambda client: self._type_of(client, node))
        value = nearest(raw, _NUMBERS[kind], point.node)
        try:
            async with self._session.use() as client:
                # A bare value: many PLCs refuse one with a timestamp or a status.
                item = ua.WriteValue(
                    NodeId=self._session.resolve(node),
                    AttributeId=ua.UInt32(AttributeIds.Value),
                    Value=ua.DataValue(ua.Variant(value, kind), StatusCode=None),
                )
                [status] = await client.uaclient.write(ua.WriteParameters(NodesToWrite=[item]))
        except DeviceError:
            if await self._read_back(node) != value:  # else only the acknowledgement was lost
                raise
            return float(value)
        if status.value & _NOT_GOOD:
            raise DeviceError(f"the server refuses to write {point.node}: {status.name}")
        return await self._read_back(node)

    async def browse(self, start: str | None, progress: Progress) -> list[FoundPoint]:
        return await Listing(self._session).browse(start, progress)

    async def describe(self, points: Sequence[OpcUaPoint]) -> list[FoundPoint]:
        return await Listing(self._session).describe(points)

    async def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._session.links -= 1
            if not self._session.links:
                await self._session.close()

    async def _look(self, reads: Callable[[Client], Awaitable[T]]) -> T:
        """Reads are safe to repeat, so a session that the server has forgotten costs no poll."""
        if self._closed:
            raise DeviceError("the link is closed")
        was_open = self._session.is_open
        try:
            async with self._session.use() as client:
                return await reads(client)
        except DeviceError as error:
            if not was_open or isinstance(error.__cause__, TimeoutError):
                raise
        async with self._session.use() as client:
            return await reads(client)

    async def _poll(self, client: Client) -> Reading:
        if self._had_faults:  # a server that is starting up adds its namespaces one by one
            await self._session.read_namespaces(client)
        if self._resolved_for != self._session.namespaces:
            await self._resolve()
        raw, faults = np.full(len(self._nodes), np.nan), dict(self._unresolved)
        indexes = iter(self._wanted)
        async for result in self._session.read(client, list(self._wanted.values())):
            index, found = next(indexes), _number(result)
            if isinstance(found, str):
                faults[index] = found
            else:
                raw[index] = found
        self._had_faults = bool(faults)
        return Reading(raw, faults)

    async def _resolve(self) -> None:
        self._wanted, self._unresolved, self._resolved_for, namespaces = {}, {}, None, self._session.namespaces
        for index, node in enumerate(self._nodes):
            try:
                self._wanted[index] = attribute(self._session.resolve(node))
            except DeviceError as error:
                self._unresolved[index] = str(error)
            if index % 500 == 499:
                await asyncio.sleep(0)
        self._resolved_for = namespaces

    async def _type_of(self, client: Client, node: Node) -> ua.VariantType:
        """As declared or, for a subtype or an abstract type such as Number, that of its present value."""
        found = self._session.resolve(node)
        wanted = [attribute(found, AttributeIds.DataType), attribute(found)]
        declared, present = [result async for result in self._session.read(client, wanted)]
        kind = _DATA_TYPES.get(declared.to_python(), present.Value.VariantType if present.Value else None)
        if kind is None or kind not in _NUMBERS:
            raise DeviceError(f"cannot write {found.to_string()}: {_number(present)}")
        return kind

    async def _read_back(self, node: Node) -> float:
        async def read(client: Client) -> float | str:
            [result] = [result async for result in self._session.read(client, [attribute(self._session.resolve(node))])]
            return _number(result)

        try:
            found = await self._look(read)
        except DeviceError:
            return math.nan
        return math.nan if isinstance(found, str) else found


def _number(result: ua.DataValue) -> float | str:
    """The value, or why there is none."""
    if result.StatusCode and result.StatusCode.value & _NOT_GOOD:
        return f"the server reports {result.StatusCode.name}"
    value = result.to_python()
    if not isinstance(value, int | float):
        return "it has no value" if value is None else f"it holds a {type(value).__name__}, not a number"
    return float(value) if math.isfinite(value) else "not a finite number"


class OpcUaDriver:
    """OPC UA, polled. Devices with the same keys share a session."""

    Device = OpcUaDevice
    Point = OpcUaPoint

    def __init__(self) -> None:
        self._sessions: dict[OpcUaDevice, Session] = {}

    def link(self, device: OpcUaDevice, points: Sequence[OpcUaPoint]) -> OpcUaLink:
        return OpcUaLink(self._sessions.setdefault(device, Session(device)), points)
