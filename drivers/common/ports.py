"""The UDP sockets on which a channel waits for its reply."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

_LARGEST = 65535

Inbox = asyncio.Queue[tuple[bytes | OSError, "Port"]]


class Port:
    """A connected socket. What arrives goes to each request that is waiting."""

    def __init__(self) -> None:
        self.socket: socket.socket | None = None
        self._inboxes: list[Inbox] = []

    @contextmanager
    def listening(self, inbox: Inbox) -> Iterator[socket.socket]:
        assert self.socket
        loop = asyncio.get_running_loop()
        if not self._inboxes:
            loop.add_reader(self.socket.fileno(), self._receive, self.socket)
        self._inboxes.append(inbox)
        try:
            yield self.socket
        finally:
            self._inboxes.remove(inbox)
            if not self._inboxes:
                loop.remove_reader(self.socket.fileno())

    def close(self) -> None:
        if self.socket and not self._inboxes:
            self.socket.close()
            self.socket = None

    def _receive(self, opened: socket.socket) -> None:
        found: bytes | OSError
        try:
            found = opened.recv(_LARGEST)
        except BlockingIOError:
            return
        except OSError as error:
            found = error.with_traceback(None)
        for inbox in self._inboxes:
            if not inbox.full():
                inbox.put_nowait((found, self))


class FixedPort(Port):
    """A local port on which a device may insist. Its channels share it, and hold it only while they wait.

    It is tried in place of a repeat, and only until the device has answered on one port or the other.
    """

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number
        self.needed: bool | None = None

    def open(self, beside: socket.socket) -> None:
        if self.socket:
            return
        host, _, *scope = beside.getsockname()
        self.socket = socket.socket(beside.family, socket.SOCK_DGRAM)
        try:
            self.socket.setblocking(False)
            # Shares it with our sockets to other devices. SO_REUSEADDR would take datagrams from other programs.
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            self.socket.bind((host, self.number, *scope))
            self.socket.connect(beside.getpeername())
        except OSError:
            self.close()
            raise
