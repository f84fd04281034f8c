"""A session with one server, opened when it is needed and dropped when it fails.

It takes the steps of asyncua's `connect` itself, to leave out a health probe that drops any server slower than 1 s.
"""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime
from time import monotonic
from typing import Any, TypeVar

from asyncua import ua
from asyncua.client.client import Client
from asyncua.client.ua_client import UaClientState
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.object_ids import ObjectIds
from asyncua.ua.status_codes import StatusCodes
from asyncua.ua.uaerrors import UaError, UaStatusCodeError

from coolward.drivers.common.reasons import reason
from coolward.drivers.opcua.config import Node, OpcUaDevice
from coolward.drivers.opcua.deadline import deadline
from coolward.drivers.opcua.security import mismatch, secure
from coolward.plugins import DeviceError

logging.getLogger("asyncua").setLevel(logging.CRITICAL + 1)  # it logs each retry; the daemon logs an outage once

T = TypeVar("T")

_SESSION_TIMEOUT_MS = 30_000  # short, so that a crash loop does not use up a PLC's few sessions
_DISCONNECT_S = 0.25
_MAX_NODES = ObjectIds.Server_ServerCapabilities_OperationLimits_MaxNodesPerRead
_STATUS = ObjectIds.Server_ServerStatus_State, ObjectIds.Server_ServerStatus_CurrentTime
_TOO_LARGE = {
    StatusCodes.BadTooManyOperations,
    StatusCodes.BadRequestTooLarge,
    StatusCodes.BadResponseTooLarge,
    StatusCodes.BadEncodingLimitsExceeded,
}
_NOT_TRUSTED = "add coolward's `certificate` to those that the server trusts"
_NO_USER = "check the user and password in the file named under `credentials`"
_CURES = {
    StatusCodes.BadSecurityChecksFailed: _NOT_TRUSTED,
    StatusCodes.BadCertificateUntrusted: _NOT_TRUSTED,
    StatusCodes.BadUserAccessDenied: _NO_USER,
    StatusCodes.BadIdentityTokenInvalid: _NO_USER,
    StatusCodes.BadIdentityTokenRejected: _NO_USER,
}

# By server and node. It is the process's, since a reload of the site file may open new sessions.
_NODES_URIS: dict[tuple[str, Node], str] = {}


class NoAnswerError(DeviceError):
    """A request of an open session timed out."""


def attribute(node: ua.NodeId, which: AttributeIds = AttributeIds.Value) -> ua.ReadValueId:
    return ua.ReadValueId(NodeId=node, AttributeId=ua.UInt32(which))


class Session:
    def __init__(self, device: OpcUaDevice) -> None:
        self.links = 0
        self.namespaces: list[str] = []
        self.device = device
        self._first_uris: dict[int, str] = {}
        self.batch = device.max_nodes
        self._client: Client | None = None
        self._upkeep: asyncio.Task[None] | None = None
        self._opening = asyncio.Lock()
        self._failure: DeviceError | None = None
        self.usual_s = 0.0  # what a read took that needed no other device
        self._spare: Session | None = None
        self._using_spare = asyncio.Lock()

    @property
    def is_open(self) -> bool:
        return self._client is not None and self._client.state is UaClientState.CONNECTED

    @contextlib.asynccontextmanager
    async def use(self) -> AsyncIterator[Client]:
        """Any failure inside ends the session and becomes a `DeviceError`."""
        client = await self._connected()
        try:
            yield client
        except DeviceError:
            raise
        except Exception as error:
            if client is self._client:
                await self.close()
            gave_up = isinstance(error, UaStatusCodeError) and error.code == StatusCodes.BadTimeout
            kind = NoAnswerError if gave_up or isinstance(error, TimeoutError) else DeviceError
            raise kind(f"lost {self.device.url}: {_explain(error)}") from error

    async def on_spare(self, reads: Callable[["Session", Client], Awaitable[T]]) -> T:
        """On a second session or, if the server allows none, on this one."""
        async with self._using_spare:
            session = self._spare = self._spare or Session(self.device)
            try:
                await session._connected()
            except DeviceError:
                session = self
            async with session.use() as client:
                return await reads(session, client)

    async def close_spare(self) -> None:
        async with self._using_spare:
            if self._spare:
                await self._spare.close()

    async def read_status(self, client: Client) -> tuple[str, datetime | None]:
        """The server's state and its clock. One that does not give its state is taken to be running."""
        began = monotonic()
        wanted = [attribute(ua.NodeId(ua.Int32(number))) for number in _STATUS]
        state, now = [result.to_python() for result in await self.read(client, wanted)]
        self.usual_s = monotonic() - began
        name = next((each.name for each in ua.ServerState if each == (state or 0)), str(state))
        return name, now if isinstance(now, datetime) else None

    async def read(self, client: Client, wanted: list[ua.ReadValueId], *, stamped: bool = False) -> list[ua.DataValue]:
        """In batches that the server takes, and small enough that decoding one does not stall the loop."""
        values: list[ua.DataValue] = []
        stamps = ua.TimestampsToReturn.Server if stamped else ua.TimestampsToReturn.Neither
        while batch := wanted[len(values) : len(values) + self.batch]:
            request = ua.ReadParameters(TimestampsToReturn=stamps, NodesToRead=batch)
            try:
                results = await client.uaclient.read(request)
            except UaStatusCodeError as error:
                if error.code not in _TOO_LARGE or len(batch) == 1:
                    raise
                self.batch = len(batch) // 2
                continue
            if len(results) != len(batch):
                raise UaError(f"it sent {len(results)} values for {len(batch)} nodes")
            values += results
        return values

    async def read_namespaces(self, client: Client) -> None:
        self.namespaces = list(await self._read_standard(client, ObjectIds.Server_NamespaceArray) or ())
        self._first_uris = dict(enumerate(self.namespaces)) | self._first_uris

    def resolve(self, node: Node) -> ua.NodeId:
        """An index means the namespace that first had it, wherever a restart of the server has moved that since."""
        index, name = node
        if isinstance(index, str) or (index > 1 and index in self._first_uris):  # 0 and 1 never move
            key = self.device.url, node
            uri = index if isinstance(index, str) else _NODES_URIS.setdefault(key, self._first_uris[index])
            if uri not in self.namespaces:
                raise DeviceError(f"the server lacks the namespace {uri}; it has {', '.join(self.namespaces[1:])}")
            index = self.namespaces.index(uri)
        return ua.NodeId(name.Identifier, ua.Int16(index))

    async def close(self) -> None:
        client, upkeep, self._client, self._upkeep = self._client, self._upkeep, None, None
        if upkeep:
            upkeep.cancel()
        if client:
            await _disconnect(client)

    async def _connected(self) -> Client:
        """Those who wait for an attempt share its failure, so that many writes to a dead server take one timeout."""
        earlier_failure = self._failure
        async with self._opening:
            if self._client and self.is_open:
                return self._client
            if self._failure and self._failure is not earlier_failure:
                raise DeviceError(*self._failure.args)
            await self.close()
            try:
                self._client = await self._open()
            except DeviceError as error:
                self._failure = DeviceError(*error.args)  # its traceback would keep every earlier attempt alive
                raise
            self._upkeep = asyncio.create_task(self._keep_alive(self._client))
            return self._client

    async def _open(self) -> Client:
        device = self.device
        client = Client(device.url, device.timeout_s)
        client.name = client.description = "coolward"
        client.session_timeout = _SESSION_TIMEOUT_MS
        user, password = secure(client, device)
        reached, why = False, None
        try:
            await client.connect_socket()
            await client.send_hello()
            # asyncua loses the status with which a server refuses the channel.
            reached, why = True, device.certificate and f"it refuses to encrypt; {_NOT_TRUSTED}"
            await client.open_secure_channel()
            why = None
            await client.create_session()
            await client.activate_session(user, password)
            await self.read_namespaces(client)
            self.batch = min(device.max_nodes, await self._read_standard(client, _MAX_NODES) or device.max_nodes)
        except BaseException as error:
            await _disconnect(client)
            if not isinstance(error, Exception):
                raise
            with contextlib.suppress(Exception):
                why = (reached and await mismatch(device)) or why
            raise DeviceError(f"cannot connect to {device.url}: {why or _explain(error)}") from error
        return client

    async def _read_standard(self, client: Client, number: int) -> Any:
        [result] = await self.read(client, [attribute(ua.NodeId(ua.Int32(number)))])
        return result.to_python()

    async def _keep_alive(self, client: Client) -> None:
        """Between polls that are far apart. If this fails, so will the next use, which then reconnects."""
        loop = asyncio.get_running_loop()
        renewed_at = loop.time()
        with contextlib.suppress(Exception):
            while True:
                await asyncio.sleep(max(min(client.session_timeout, client.secure_channel_timeout) / 3000, 0.1))
                if loop.time() - renewed_at > client.secure_channel_timeout / 2000:
                    renewed_at = loop.time()
                    await client.open_secure_channel(renew=True)
                    client.uaclient.revolve_security_token()
                await self._read_standard(client, ObjectIds.Server_ServerStatus_State)


async def _disconnect(client: Client) -> None:
    """Frees the server's session if it is listening, without waiting long for one that is not."""
    protocol = client.uaclient.protocol
    try:
        with contextlib.suppress(Exception):
            async with deadline(_DISCONNECT_S):
                await client.close_session()
                await client.close_secure_channel()
    finally:
        if protocol and protocol.transport:
            protocol.transport.abort()


def _explain(error: BaseException) -> str:
    if isinstance(error, UaStatusCodeError):
        name = ua.StatusCode(error.code).name
        return f"{name}; {_CURES[error.code]}" if error.code in _CURES else name
    return reason(error)
