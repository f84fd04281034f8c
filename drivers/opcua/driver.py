"""The OPC UA driver: polled reads that heed each status code, and typed writes that are sent once and read back."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from functools import partial
from time import monotonic
from typing import TypeVar

import numpy as np
from asyncua import ua
from asyncua.client.client import Client
from asyncua.ua.attribute_ids import AttributeIds

from coolward.drivers.common.numbers import nearest
from coolward.drivers.opcua.config import Node, OpcUaDevice, OpcUaPoint, parse_node
from coolward.drivers.opcua.listing import Listing
from coolward.drivers.opcua.quarantine import Quarantine
from coolward.drivers.opcua.session import NoAnswerError, Session, attribute
from coolward.drivers.opcua.values import NOT_GOOD, number, why_forced, why_old
from coolward.plugins import DeviceError, FoundPoint, Progress, Reading

T = TypeVar("T")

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
        self._points, self._oldest_s = points, session.device.oldest_s
        self._quarantine = Quarantine(session, [point.node for point in points], self._value_or_fault)
        self._server_now: datetime | None = None  # ages go by the server's own clock, whatever its error
        self._must_sort_out = False  # a read has gone unanswered, and no poll has looked for its sound nodes yet
        self._written: set[str] = set()
        self._resolved_for: list[str] | None = None
        self._wanted: dict[int, ua.ReadValueId] = {}
        self._unresolved: dict[int, str] = {}
        self._had_faults = False
        self._closed = False
        session.links += 1

    async def read(self) -> Reading:
        await self._with_retry(self._begin_poll)
        raw, faults, quarantine = np.full(len(self._nodes), np.nan), dict(self._unresolved), self._quarantine

        def judge(results: dict[int, ua.DataValue]) -> None:
            for index, result in results.items():
                if isinstance(found := self._value_or_fault(index, result), str):
                    faults[index] = found
                else:
                    raw[index] = found

        unread = [index for index in self._wanted if index not in quarantine.faults]
        faults |= quarantine.faults
        while batch := unread[: self._session.batch]:
            del unread[: len(batch)]
            try:
                judge(await self._with_retry(partial(self._read_batch, batch)))
            except NoAnswerError:
                await quarantine.note_silence(batch)
                faults, self._must_sort_out = faults | quarantine.faults, True
        if self._must_sort_out:
            judge(await quarantine.sort_out())
            self._must_sort_out = False
            faults = {index: why for index, why in (faults | quarantine.faults).items() if np.isnan(raw[index])}
            if len(faults) == len(raw):
                raise DeviceError(f"{self._session.device.url} answers for none of the points in time")
        self._had_faults = bool(faults)
        return Reading(raw, faults)

    async def write(self, point: OpcUaPoint, raw: float) -> float:
        node = parse_node(point.node)
        self._written.add(point.node)
        for index, why in self._quarantine.faults.items():
            if self._points[index].node == point.node:  # it would hold up the writes to the other sources
                raise DeviceError(f"cannot write {point.node}: {why}")
        kind = await self._with_retry(lambda client: self._type_of(client, node))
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
        if status.value & NOT_GOOD:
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
            await self._quarantine.close()
            if not self._session.links:
                await self._session.close_spare()
                await self._session.close()

    async def _with_retry(self, reads: Callable[[Client], Awaitable[T]]) -> T:
        """Reads are safe to repeat, so a session that the server has forgotten costs no poll."""
        if self._closed:
            raise DeviceError("the link is closed")
        was_open = self._session.is_open
        try:
            async with self._session.use() as client:
                return await reads(client)
        except DeviceError as error:
            if not was_open or isinstance(error, NoAnswerError) or isinstance(error.__cause__, TimeoutError):
                raise
        async with self._session.use() as client:
            return await reads(client)

    async def _begin_poll(self, client: Client) -> None:
        state, self._server_now = await self._session.read_status(client)
        if state != ua.ServerState.Running.name:
            raise DeviceError(f"{self._session.device.url} gives no live values: its state is {state}")
        if self._had_faults:  # a server that is starting up adds its namespaces one by one
            await self._session.read_namespaces(client)
        if self._resolved_for != self._session.namespaces:
            await self._resolve()

    async def _read_batch(self, batch: list[int], client: Client) -> dict[int, ua.DataValue]:
        if self._resolved_for != self._session.namespaces:
            raise DeviceError(f"{self._session.device.url} changed its namespaces during a poll")
        began, wanted = monotonic(), [self._wanted[index] for index in batch]
        values = await self._session.read(client, wanted, stamped=True)
        results = dict(zip(batch, values, strict=True))
        self._quarantine.note_answer(results, monotonic() - began)
        return results

    def _value_or_fault(self, index: int, result: ua.DataValue) -> float | str:
        """A forced sensor no longer follows the air. A forced setpoint shows the guard the override."""
        if isinstance(found := number(result), str):
            return found
        point = self._points[index]
        forced = None if point.node in self._written or point.counts_even_if_forced(found) else why_forced(result)
        return forced or (None if point.steady else why_old(result, self._server_now, self._oldest_s)) or found

    async def _resolve(self) -> None:
        self._wanted, self._unresolved, self._resolved_for, namespaces = {}, {}, None, self._session.namespaces
        for index, node in enumerate(self._nodes):
            try:
                self._wanted[index] = attribute(self._session.resolve(node))
            except DeviceError as error:
                self._unresolved[index] = str(error)
            if index % 500 == 499:
                await asyncio.sleep(0)
        self._resolved_for, self._quarantine.wanted = namespaces, self._wanted

    async def _type_of(self, client: Client, node: Node) -> ua.VariantType:
        """As declared or, for a subtype or an abstract type such as Number, that of its present value."""
        found = self._session.resolve(node)
        wanted = [attribute(found, AttributeIds.DataType), attribute(found)]
        declared, present = await self._session.read(client, wanted)
        kind = _DATA_TYPES.get(declared.to_python(), present.Value.VariantType if present.Value else None)
        if kind is None or kind not in _NUMBERS:
            raise DeviceError(f"cannot write {found.to_string()}: {number(present)}")
        return kind

    async def _read_back(self, node: Node) -> float:
        async def read(client: Client) -> float | str:
            [result] = await self._session.read(client, [attribute(self._session.resolve(node))])
            return number(result)

        try:
            found = await self._with_retry(read)
        except DeviceError:
            return math.nan
        return math.nan if isinstance(found, str) else found


class OpcUaDriver:
    """OPC UA, polled. Devices with the same keys share a session."""

    Device = OpcUaDevice
    Point = OpcUaPoint

    def __init__(self) -> None:
        self._sessions: dict[OpcUaDevice, Session] = {}

    def link(self, device: OpcUaDevice, points: Sequence[OpcUaPoint]) -> OpcUaLink:
        return OpcUaLink(self._sessions.setdefault(device, Session(device)), points)
