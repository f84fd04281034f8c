"""A real Modbus server on loopback or a pseudo-terminal, in threads, that a test can script.

    with ModbusServer() as server:
        server.set("input", 0, 215, 300)
        server.set("holding", 2, 22.5, type="f", unit=3)
        server.fail("silence", unit=3)

Only the registers that were set exist, unless `holes=False`. It shares no code with the driver or pymodbus.
"""

import contextlib
import copy
import os
import select
import socket
import struct
import threading
import time
import tty
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

TABLES = {1: "coil", 2: "discrete", 3: "holding", 4: "input", 5: "coil", 6: "holding", 16: "holding"}
WRITES = (5, 6, 16)
FAULTS = {
    "reset": "resets the connection and does nothing",
    "silence": "does nothing",
    "half-open": "never answers on this connection again",
    "slow": "answers after `seconds`",
    "late": "holds its reply until the unit's next request, on any connection",
    "short": "leaves the last register out of a well-formed reply",
    "cut": "sends only the start of the frame",
    "garbage": "sends noise in place of the reply",
    "wrong": "answers with another function code, or echoes another value",
    "wrong-unit": "answers as another unit",
    "exception": "refuses with `code`",
    "ignore-write": "acknowledges a write and does not apply it",
    "drop-ack": "applies a write and does not acknowledge it",
}
# No driver can make up for these.
GATEWAY_FAULTS = {
    "constant": "answers a read with `value` in every register",
    "hang": "answers nothing, and keeps the writes until `mend` applies them in order",
}


class Request(NamedTuple):
    unit: int
    function: int
    address: int
    count: int


class Write(NamedTuple):
    unit: int
    function: int
    address: int
    values: tuple


@dataclass
class Fault:
    kind: str
    unit: int | None
    functions: tuple | None
    address: int | None
    times: float
    seconds: float
    code: int
    value: int


def crc(data):
    value = 0xFFFF
    for byte in data:
        value ^= byte
        for _ in range(8):
            value = value >> 1 ^ (0xA001 if value & 1 else 0)
    return struct.pack("<H", value)


class ModbusServer:
    """`framing` is tcp, rtu (over TCP) or serial. A unit with no register set is silent."""

    def __init__(self, framing="tcp", *, holes=True, numbered=True, max_block=125):
        self.framing, self.holes, self.numbered, self.max_block = framing, holes, numbered, max_block
        self.port, self.path = 0, None
        self.requests, self.writes = [], []  # all that arrived, applied or not
        self.connections = 0  # accepted so far
        self.on_write = None  # called with each `Write` that was applied
        self.on_request = None  # called before each request is handled
        self.queued = []  # the writes that a hang keeps
        self._units = defaultdict(dict)
        self._faults, self._held, self._threads = [], {}, []
        self._lock = threading.RLock()
        self._stopping = threading.Event()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def device(self, unit=1, **keys):
        """This server's keys in a site file."""
        place = (
            {"serial": self.path} if self.path else {"host": "127.0.0.1", "port": self.port, "framing": self.framing}
        )
        return {"driver": "modbus", **place, "unit_id": unit, **keys}

    def another_port(self):
        """A server for the same registers, with the same lists of requests and writes, that fails on its own."""
        other = copy.copy(self)
        other.port, other.queued, other._faults, other._held, other._threads = 0, [], [], {}, []
        other._stopping = threading.Event()
        return other

    def set(self, table, address, *values, unit=1, type=None):
        """Registers in a row, which may be negative; or numbers of a `struct` type, high word first."""
        if type:
            values = [word for (word,) in struct.iter_unpack(">H", struct.pack(f">{len(values)}{type}", *values))]
        with self._lock:
            self._units[unit].update({(table, at): value & 0xFFFF for at, value in enumerate(values, address)})

    def get(self, table, address, unit=1, type="H"):
        with self._lock:
            words = [self._units[unit][table, address + word] for word in range(struct.calcsize(type) // 2)]
        return struct.unpack(f">{type}", struct.pack(f">{len(words)}H", *words))[0]

    def fail(self, kind, *, unit=None, functions=None, address=None, times=float("inf"), seconds=0.0, code=4, value=0):
        """Play one of `FAULTS` or `GATEWAY_FAULTS` on the requests that match, until `mend`."""
        assert kind in FAULTS | GATEWAY_FAULTS
        functions = functions or (WRITES if kind in ("ignore-write", "drop-ack") else None)
        self._faults.append(Fault(kind, unit, functions, address, times, seconds, code, value))

    def mend(self):
        with self._lock:
            self._faults = []
            while self.queued:
                self._answer(*self.queued.pop(0), apply=True)

    def start(self):
        """After `stop`, on the same port and with the same registers."""
        self._stopping.clear()
        if self.framing == "serial":
            ours, theirs = os.openpty()
            tty.setraw(theirs)
            self.path = os.ttyname(theirs)
            self._spawn(self._serve_terminal, ours, theirs)
        else:
            listener = socket.create_server(("127.0.0.1", self.port))
            self.port = listener.getsockname()[1]
            self._spawn(self._accept, listener)
        return self

    def stop(self):
        self._stopping.set()
        while self._threads:
            self._threads.pop(0).join()

    def _spawn(self, target, *args):
        thread = threading.Thread(target=target, args=args, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _readable(self, source):
        while not self._stopping.is_set():
            if select.select([source], [], [], 0.05)[0]:
                return True
        return False

    def _accept(self, listener):
        with listener:
            while self._readable(listener):
                self.connections += 1
                self._spawn(self._serve_socket, listener.accept()[0])

    def _serve_socket(self, client):
        with client, contextlib.suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # closing resets
            self._serve(client.fileno())

    def _serve_terminal(self, ours, theirs):
        try:
            self._serve(ours)
        finally:
            os.close(ours)
            os.close(theirs)

    def _serve(self, descriptor):
        data, deaf = b"", False
        while self._readable(descriptor) and (more := os.read(descriptor, 4096)):
            data += more
            while not deaf and len(data) >= 8 and len(data) >= (size := self._frame_size(data)):
                frame, data = data[:size], data[size:]
                kind, reply = self._handle(frame)
                if kind == "reset":
                    return
                deaf = kind == "half-open"
                os.write(descriptor, reply)

    def _frame_size(self, data):
        if self.framing == "tcp":
            return 6 + int.from_bytes(data[4:6])
        return 9 + data[6] if data[1] == 16 else 8

    def _frame(self, request, body):
        if self.framing != "tcp":
            return body + crc(body)
        return (request[:2] if self.numbered else b"\0\0") + struct.pack(">HH", 0, len(body)) + body

    def _handle(self, frame):
        body = frame[6:] if self.framing == "tcp" else frame[:-2]
        unit, function, address, count = struct.unpack(">BBHH", body[:6])
        values = {5: (int(count > 0),), 6: (count,)}.get(function)
        if function == 16:
            values = struct.unpack(f">{count}H", body[7:])
        request = Request(unit, function, address, len(values) if values else count)
        if self.on_request:
            self.on_request()
        with self._lock:
            self.requests.append(request)
            if values:
                self.writes.append(Write(unit, function, address, values))
            fault = self._fault_for(request)
            kind = fault and fault.kind
            if kind == "hang" and values:
                self.queued.append((request, body, values))
        if kind in ("reset", "silence", "half-open", "hang") or not self._units.get(unit):
            return kind, b""
        if kind == "exception":
            reply = bytes([unit, function | 0x80, fault.code])
        elif kind == "constant" and function in (3, 4):
            reply = bytes([unit, function, 2 * count]) + struct.pack(">H", fault.value) * count
        else:
            reply = self._answer(request, body, values, apply=kind != "ignore-write")
        if kind == "slow":
            self._stopping.wait(fault.seconds)
        framed = self._held.pop(unit, b"") + self._spoil(kind, frame, reply)
        if kind == "late":
            self._held[unit], framed = framed, b""
        return kind, framed

    def _fault_for(self, request):
        for fault in self._faults:
            if (
                fault.times > 0
                and fault.unit in (None, request.unit)
                and request.function in (fault.functions or TABLES)
                and (fault.address is None or 0 <= fault.address - request.address < request.count)
            ):
                fault.times -= 1
                return fault
        return None

    def _answer(self, request, body, values, apply):
        unit, function, address, count = request
        places = [(TABLES.get(function), at) for at in range(address, address + count)]
        with self._lock:
            registers = self._units[unit]
            hole = self.holes and any(place not in registers for place in places)
            if code := 1 if function not in TABLES else 3 if count > self.max_block else 2 if hole else 0:
                return bytes([unit, function | 0x80, code])
            found = [registers.get(place, 0) for place in places]
            if values and apply:
                registers.update(zip(places, values, strict=True))
                if self.on_write:
                    self.on_write(Write(unit, function, address, values))
        if values:
            return body[:6]
        if function in (1, 2):
            data = sum(bit << place for place, bit in enumerate(found)).to_bytes((count + 7) // 8, "little")
        else:
            data = struct.pack(f">{count}H", *found)
        return bytes([unit, function, len(data)]) + data

    def _spoil(self, kind, frame, reply):
        if kind == "short":
            reply = reply[:2] + bytes([max(reply[2] - 2, 0)]) + reply[3:-2]
        elif kind == "wrong" and reply[1] in WRITES:
            reply = reply[:-1] + bytes([reply[-1] ^ 1])
        elif kind == "wrong":
            reply = bytes([reply[0], reply[1] ^ 7]) + reply[2:]
        elif kind == "wrong-unit":
            reply = bytes([reply[0] + 1]) + reply[1:]
        framed = self._frame(frame, reply)
        return {"drop-ack": b"", "cut": framed[:-2], "garbage": bytes(range(40, 60))}.get(kind, framed)


def wait_until(condition, seconds=30):
    """What `condition()` gives once it is true."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result
