"""Request and reply over UDP, with one device."""

import asyncio
import ipaddress
import re
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator

from coolward.drivers.common.ports import FixedPort, Inbox, Port
from coolward.drivers.common.reasons import reason
from coolward.plugins import DeviceError

T = TypeVar("T")

_MOST_WAITING = 256  # datagrams; a flood is dropped
_NAME = re.compile(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?")


def _one_host(host: str) -> str:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        if not _NAME.fullmatch(host):
            raise ValueError("give a name or an IP address alone; the port goes under `port`") from None
    else:
        if address.is_multicast or address.is_unspecified or host == "255.255.255.255":
            raise ValueError("this is not the address of one device; coolward never broadcasts")
    return host


Host = Annotated[str, AfterValidator(_one_host)]


class SilenceError(DeviceError):
    pass


class Pacer:
    """Lets one device encode or decode in each pass of the event loop, so that a hundred replies stall nothing."""

    def __init__(self) -> None:
        self._queue = asyncio.Lock()

    async def wait(self) -> None:
        async with self._queue:
            await asyncio.sleep(0)


class Channel:
    """Its sockets are connected, so the kernel lets them reach and hear that one device, and no broadcast address."""

    def __init__(
        self,
        host: str,
        port: int,
        timeout_s: float,
        pacer: Pacer,
        *,
        any_port: bool = False,
        fixed_port: FixedPort | None = None,
    ) -> None:
        self.name = f"{host}:{port}"
        self._host, self._port, self._any_port = host, port, any_port
        self._timeout_s = timeout_s
        self._pacer = pacer
        self._address: tuple[Any, ...] = ()
        self._own, self._fixed = Port(), fixed_port
        self._fixed_fault = ""
        self._busy = asyncio.Lock()
        self._closed = False

    async def ask(self, encode: Callable[[], bytes], decode: Callable[[bytes], T | None], *, sends: int = 2) -> T:
        """`decode` gives None for what is no reply to this request. The `sends` share the timeout."""
        async with self._busy:
            if self._closed:
                raise DeviceError("the link is closed")
            try:
                if not self._own.socket:
                    await self._connect()
                await self._pacer.wait()
                if (reply := await self._exchange(encode(), decode, sends)) is not None:
                    return reply
            except OSError as error:
                self._own.close()
                raise DeviceError(f"cannot reach {self.name}: {reason(error)}") from error
            self._own.close()  # a late reply then finds no port, and the name is looked up afresh
            raise SilenceError(f"{self.name} gave no answer in {self._timeout_s:g} s{self._fixed_fault}")

    async def close(self) -> None:
        self._closed = True
        async with self._busy:
            self._own.close()

    async def _connect(self) -> None:
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        try:  # an address must not wait for a thread behind other devices' slow names
            found = socket.getaddrinfo(self._host, self._port, family, flags=socket.AI_NUMERICHOST)
        except socket.gaierror:
            async with asyncio.timeout(self._timeout_s):
                found = await asyncio.get_running_loop().getaddrinfo(self._host, self._port, family=family)
        self._address = host, port, *scope = found[0][4]
        self._own.socket = opened = socket.socket(family, socket.SOCK_DGRAM)
        opened.setblocking(False)
        # Connected to port 0, Linux hears every port of that host.
        opened.connect((host, 0 if self._any_port else port, *scope))

    async def _exchange(self, request: bytes, decode: Callable[[bytes], T | None], sends: int) -> T | None:
        inbox, fixed, self._fixed_fault = Inbox(_MOST_WAITING), self._fixed, ""
        with ExitStack() as ports:
            sender = own = ports.enter_context(self._own.listening(inbox))
            for repeat in range(sends):
                if fixed and sender is own and (fixed.needed or (repeat and fixed.needed is None)):
                    sender = self._listen_on(fixed, own, inbox, ports)
                sender.sendto(request, self._address)
                if (reply := await self._reply(inbox, decode, self._timeout_s / sends)) is not None:
                    return reply
        return None

    def _listen_on(self, fixed: FixedPort, own: socket.socket, inbox: Inbox, ports: ExitStack) -> socket.socket:
        """Returns the socket to send from."""
        if (own.getsockname()[0], fixed.number) == self._address[:2]:  # the device's own, on this machine
            return own
        try:
            fixed.open(own)
        except OSError as error:
            self._fixed_fault = f"; it may answer only to port {fixed.number}, which cannot be opened: {reason(error)}"
            return own
        ports.callback(fixed.close)
        return ports.enter_context(fixed.listening(inbox))

    async def _reply(self, inbox: Inbox, decode: Callable[[bytes], T | None], wait_s: float) -> T | None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + wait_s
        with suppress(TimeoutError):
            while loop.time() < deadline:
                async with asyncio.timeout_at(deadline):
                    datagram, port = await inbox.get()
                if isinstance(datagram, OSError):
                    raise datagram
                await self._pacer.wait()
                if (reply := decode(datagram)) is not None:
                    if self._fixed:
                        self._fixed.needed = port is self._fixed
                    return reply
        return None
