"""A Modbus server whose units share one wire, with the habits of real lines, adapters and gateways."""

import os
import select
import time

from support.modbus_server import ModbusServer

_CHUNK = 16  # bytes that an adapter passes on at a time


class ModbusBus(ModbusServer):
    """A request that arrives before the last reply has been sent in full spoils that reply, and is a collision."""

    def __init__(self, framing="tcp", *, baud=None, answer_s=0, echo=None, lasts=None, answers_as=None, **keys):
        super().__init__(framing, **keys)
        self.byte_s, self.answer_s = 11 / baud if baud else 0, answer_s
        self.echo = echo  # the noise that comes before the echo of each request; None for no echo
        self.lasts = lasts  # replies, after which it ignores the connection for 20 ms and hangs up
        self.answers_as = answers_as
        self.collisions = 0
        self.gaps_s = []  # from the end of each reply to the next request

    def _serve(self, wire):
        replies, quiet_since = 0, None
        while replies != self.lasts and self._readable(wire) and (frame := os.read(wire, 4096)):
            if quiet_since:
                self.gaps_s.append(time.monotonic() - quiet_since)
            if len(frame) > self._frame_size(frame):
                self.collisions += 1
                continue
            if self.echo is not None:
                os.write(wire, self.echo + frame[:5])
                time.sleep(0.002)
                os.write(wire, frame[5:])
            _, reply = self._handle(frame)
            quiet_since = self._transmit(wire, reply, self.answer_s + len(frame) * self.byte_s)
            replies += bool(reply)
        time.sleep(0.02)

    def _transmit(self, wire, reply, wait_s):
        """Returns when the last byte left. A gateway for Modbus TCP passes a reply on only once it has it all."""
        size, sent_at = len(reply) if self.framing == "tcp" or not self.byte_s else _CHUNK, None
        for start in range(0, len(reply), size or 1):
            if select.select([wire], [], [], wait_s + size * self.byte_s)[0]:
                self.collisions += 1
                return None
            sent_at, wait_s = time.monotonic(), 0
            os.write(wire, reply[start : start + size])
        return sent_at

    def _frame(self, request, body):
        return super()._frame(request, body if self.answers_as is None else bytes([self.answers_as]) + body[1:])
