"""Request and reply over UDP, with one device."""

import asyncio
import ipaddress
import re
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, TypeVar

from pydantic import AfterValidator

from coolward.drivers.common.reasons import reason
from coolward.plugins import DeviceError

T = TypeVar("T")

_LARGEST = 65535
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


class Turns:
    """Lets one device's coding run in each pass of the event loop, so that a hundred replies at once stall nothing."""

    def __init__(self) -> None:
        self._queue = asyncio.Lock()

    async def take(self) -> None:
        async with self._queue:
            await asyncio.sleep(0)


class Channel:
    """The socket is connected, so the kernel lets it reach and hear that one device, and no broadcast address."""

    def __init__(self, host: str, port: int, timeout_s: float, turns: Turns, *, any_port: bool = False) -> None:
        self.name = f"{host}:{port}"
        self._host, self._port, self._any_port = host, port, any_port
        self._timeout_s = timeout_s
        self._turns = turns
        self._address: tuple[object, ...] = ()
        self._socket: socket.socket | None = None
        self._busy = asyncio.Lock()
        self._closed = False

    async def ask(self, encode: Callable[[], bytes], decode: Callable[[bytes], T | None], *, sends: int = 2) -> T:
        """`decode` gives None for what is no reply to this request. The `sends` share the timeout."""
        async with self._busy:
            if self._closed:
                raise DeviceError("the link is closed")
            try:
                self._socket = self._socket or await self._connect()
                await self._turns.take()
                request = encode()
                for _ in range(sends):
                    self._socket.sendto(request, self._address)
                    if (reply := await self._reply(self._socket, decode, self._timeout_s / sends)) is not None:
                        return reply
            except OSError as error:
                self._hang_up()
                raise DeviceError(f"cannot reach {self.name}: {reason(error)}") from error
            self._hang_up()  # a late reply then finds no port, and the name is looked up afresh
            raise SilenceError(f"{self.name} gave no answer in {self._timeout_s:g} s")

    async def close(self) -> None:
        self._closed = True
        async with self._busy:
            self._hang_up()

    async def _connect(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        try:  # an address must not wait for a thread behind other devices' slow names
            found = socket.getaddrinfo(self._host, self._port, family, flags=socket.AI_NUMERICHOST)
        except socket.gaierror:
            async with asyncio.timeout(self._timeout_s):
                found = await asyncio.get_running_loop().getaddrinfo(self._host, self._port, family=family)
        self._address = host, port, *scope = found[0][4]
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        # Connected to port 0, Linux hears every port of that host.
        self._socket.connect((host, 0 if self._any_port else port, *scope))
        return self._socket

    async def _reply(self, opened: socket.socket, decode: Callable[[bytes], T | None], wait_s: float) -> T | None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + wait_s
        with suppress(TimeoutError):
            while loop.time() < deadline:
                async with asyncio.timeout_at(deadline):
                    datagram = await loop.sock_recv(opened, _LARGEST)
                await self._turns.take()
                if (reply := decode(datagram)) is not None:
                    return reply
        return None

    def _hang_up(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None
