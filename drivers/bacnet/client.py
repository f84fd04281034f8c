"""The four BACnet services that the driver uses, as unsegmented unicast requests to one device.

bacpypes3 does the coding. Its application is left out, because that repeats writes and broadcasts to find routers.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from bacpypes3 import apdu, basetypes, constructeddata, errors
from bacpypes3.ipv4.bvll import LPCI, OriginalUnicastNPDU
from bacpypes3.npdu import NPDU
from bacpypes3.pdu import PDU, RemoteStation
from bacpypes3.primitivedata import ObjectType, Tag, TagClass, TagList

from coolward.drivers.bacnet.config import ANY_INSTANCE, INSTANCE_BITS, BacnetDevice
from coolward.drivers.bacnet.nodes import Node
from coolward.drivers.common.batches import RefusedError, TooMuchError
from coolward.drivers.common.datagrams import Channel, Pacer, SilenceError
from coolward.drivers.common.rota import WRITE, Rota, Station
from coolward.plugins import DeviceError

Tags = list[Tag]  # a property's value: one tag, or one for each item of an array

ANY_DEVICE = int(ObjectType.device) << INSTANCE_BITS | ANY_INSTANCE  # the device object of whichever device is asked
_READ, _READ_MULTIPLE, _WRITE = 12, 14, 15
_I_AM, _WHO_IS = 0, 8
_ACCEPTS_1476_BYTES = 5
_ABOUT_THE_VALUE = (basetypes.ErrorClass.object, basetypes.ErrorClass.property)
_OBJECT, _PROPERTY, _INDEX, _VALUE, _ERROR = 0, 2, 3, 4, 5  # the context tags of a ReadAccessResult
_UNREADABLE = (errors.DecodingError, errors.RejectException, ValueError, RuntimeError)


class Reference(NamedTuple):
    identifier: int
    property: int
    item: int | None = None  # of an array, from 1; 0 is its length


class Client:
    def __init__(self, device: BacnetDevice, node: Node, pacer: Pacer) -> None:
        self._channel = Channel(device.host, device.port, device.timeout_s, pacer, fixed_port=node.fixed_port)
        self._station = RemoteStation(device.network, device.station) if device.network else None
        self._invoke_ids, self._timeout_s = node.invoke_ids, device.timeout_s
        self.trunk = node.trunks[device.network] if device.network else Rota()
        self.trunk.stations += 1
        self._on_trunk = Station()
        self.poll_began = 0.0
        self._writes = 0  # under way

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The reads that a write needs go first on the trunk too."""
        self._writes += 1
        try:
            yield
        finally:
            self._writes -= 1

    async def read(self, references: Sequence[Reference]) -> list[Tags | str]:
        """One property goes by ReadProperty, which every device has."""
        if len(references) == 1:
            tags = await self._ask(_READ, _read_request(references[0]))
            parts = 2 if references[0].item is None else 3
            named = Reference(*map(_number, tags[:parts])) if len(tags) >= parts + 2 else None
            results: dict[Any, Tags | str] = {named: tags[parts + 1 : -1]}
        else:
            results = dict(_results(await self._ask(_READ_MULTIPLE, _multiple_request(tuple(references)))))
        if references[0].identifier == ANY_DEVICE:  # it answers with its own instance
            results = {named._replace(identifier=ANY_DEVICE): value for named, value in results.items() if named}
        try:
            return [results[reference] for reference in references]
        except KeyError:
            raise TooMuchError("the device answers with something else than was asked for") from None

    async def write(self, reference: Reference, value: Any, priority: int | None) -> None:
        request = apdu.WritePropertyRequest(
            objectIdentifier=reference.identifier,
            propertyIdentifier=reference.property,
            propertyValue=constructeddata.Any(value),
            priority=priority,
        )
        await self._ask(_WRITE, bytes(request.encode().pduData))

    async def who_is(self) -> int:
        """The identifier of the device object. This Who-Is goes to the one device, like every other request."""

        def i_am(datagram: bytes) -> int | None:
            reply, tags = self._unwrap(datagram, _I_AM, None) or (None, [])
            return _number(tags[0]) if isinstance(reply, apdu.UnconfirmedRequestPDU) and tags else None

        return await self._channel.ask(lambda: self._frame(apdu.UnconfirmedRequestPDU(_WHO_IS), False), i_am)

    async def close(self) -> None:
        await self._channel.close()

    async def _ask(self, service: int, body: bytes) -> Tags:
        reply, tags = await self._exchange(service, body)
        if isinstance(reply, apdu.ErrorPDU) and len(tags) >= 2:
            refusal = RefusedError if _number(tags[0]) in _ABOUT_THE_VALUE else TooMuchError
            raise refusal(_error(tags))
        if isinstance(reply, apdu.RejectPDU | apdu.AbortPDU):
            raise TooMuchError(str(reply.apduAbortRejectReason))
        if not isinstance(reply, apdu.SimpleAckPDU if service == _WRITE else apdu.ComplexAckPDU):
            raise TooMuchError("the reply makes no sense")
        return tags

    async def _exchange(self, service: int, body: bytes) -> tuple[Any, Tags]:
        await self.trunk.wait(self._on_trunk, WRITE if self._writes else self.poll_began)
        invoke_id = next(self._invoke_ids) % 256
        try:
            answer = await self._channel.ask(
                lambda: self._wrap(service, invoke_id, body),
                lambda datagram: self._unwrap(datagram, service, invoke_id),
                sends=1 if service == _WRITE else 2,
            )
            self.trunk.note_answer(self._on_trunk)
        except SilenceError as error:
            why = f"{self._station} behind {error}" if self._station else str(error)
            self.trunk.note_silence(self._on_trunk, why, self._timeout_s)
            raise SilenceError(why) from None
        finally:
            self.trunk.release()
        return answer

    def _wrap(self, service: int, invoke_id: int, body: bytes) -> bytes:
        request = apdu.ConfirmedRequestPDU(service, invoke_id, body)
        request.apduSeg = request.apduMor = request.apduSA = request.apduMaxSegs = 0
        request.apduMaxResp = _ACCEPTS_1476_BYTES
        return self._frame(request, True)

    def _frame(self, request: Any, confirmed: bool) -> bytes:
        packet = NPDU(request.encode().pduData, expectingReply=confirmed)
        packet.npduDADR, packet.npduHopCount = self._station, 255
        return bytes(OriginalUnicastNPDU(packet.encode().pduData).encode().pduData)

    def _unwrap(self, datagram: bytes, service: int, invoke_id: int | None) -> tuple[Any, Tags] | None:
        try:
            data = PDU(datagram)
            if LPCI.decode(data).bvlciFunction != LPCI.originalUnicastNPDU:
                return None
            packet = NPDU.decode(data)
            rejected = packet.npduNetMessage == NPDU.rejectMessageToNetwork
            if rejected and self._station and int.from_bytes(packet.pduData[1:3]) == self._station.addrNet:
                raise DeviceError(f"the router {self._channel.name} cannot reach {self._station}")
            if packet.npduNetMessage is not None or (self._station and str(packet.npduSADR) != str(self._station)):
                return None
            reply = apdu.APDU.decode(packet)
            if getattr(reply, "apduInvokeID", None) != invoke_id or getattr(reply, "apduService", service) != service:
                return None
            return reply, TagList.decode(reply).tagList
        except _UNREADABLE:
            return None


@lru_cache(maxsize=2**15)
def _read_request(reference: Reference) -> bytes:
    request = apdu.ReadPropertyRequest(
        objectIdentifier=reference.identifier, propertyIdentifier=reference.property, propertyArrayIndex=reference.item
    )
    return bytes(request.encode().pduData)


@lru_cache(maxsize=2**13)
def _multiple_request(references: tuple[Reference, ...]) -> bytes:
    objects = [
        basetypes.ReadAccessSpecification(
            objectIdentifier=identifier,
            listOfPropertyReferences=[
                basetypes.PropertyReference(propertyIdentifier=each.property, propertyArrayIndex=each.item)
                for each in group
            ],
        )
        for identifier, group in itertools.groupby(references, lambda reference: reference.identifier)
    ]
    return bytes(apdu.ReadPropertyMultipleRequest(listOfReadAccessSpecs=objects).encode().pduData)


def _results(tags: Tags) -> Iterator[tuple[Reference, Tags | str]]:
    """Walks a ReadPropertyMultiple reply, which is eight times as fast as having the library build its objects."""
    identifier = property = depth = start = 0
    item = None
    for place, tag in enumerate(tags):
        if tag.tag_class is TagClass.opening:
            depth += 1
            start = place + 1 if depth == 2 else start
        elif tag.tag_class is TagClass.closing:
            depth -= 1
            if depth == 1 and tag.tag_number in (_VALUE, _ERROR):
                inside = tags[start:place]
                yield Reference(identifier, property, item), inside if tag.tag_number == _VALUE else _error(inside)
        elif depth == 0 and tag.tag_number == _OBJECT:
            identifier = _number(tag)
        elif depth == 1 and tag.tag_number == _PROPERTY:
            property, item = _number(tag), None
        elif depth == 1 and tag.tag_number == _INDEX:
            item = _number(tag)


def _number(tag: Tag) -> int:
    return int.from_bytes(tag.tag_data)


def _error(tags: Tags) -> str:
    """Such as "unknown-object"."""
    return _error_name(_number(tags[-1]) if tags else 0)


@lru_cache(maxsize=256)
def _error_name(code: int) -> str:
    return str(basetypes.ErrorCode(code))
