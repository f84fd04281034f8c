"""A BACnet router on loopback with slow MS/TP trunks. One BACnet/IP peer answers for every station."""

import asyncio
import contextlib
import socket
from collections import Counter, defaultdict

_ROUTED, _FROM_A_STATION = 0x20, 0x08


class BacnetRouter(asyncio.DatagramProtocol):
    """It keeps `buffers` requests for each trunk, and drops the rest."""

    def __init__(self, peer, *, baud=38_400, buffers=1, only_from_port=None, port=0):
        self.dead = set()  # stations
        self.asked = []  # the station of each request, in order
        self.dropped = 0
        self.ports = set()  # that requests came from
        self._peer, self._byte_s, self._buffers, self._only_from_port = peer, 10 / baud, buffers, only_from_port
        self._address = "127.0.0.2", port
        self._held, self._trunks, self._tasks = Counter(), defaultdict(asyncio.Lock), set()

    async def __aenter__(self):
        loop = asyncio.get_running_loop()
        self._transport, _ = await loop.create_datagram_endpoint(lambda: self, self._address)
        return self

    async def __aexit__(self, *_):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._transport.close()

    def device(self, mac=None, network=2001, **keys):
        """With no `mac`, the router's own objects."""
        route = {} if mac is None else {"network": network, "mac": mac}
        host, port = self._transport.get_extra_info("sockname")
        return self._peer.device(host=host, port=port, **route, **keys)

    def datagram_received(self, frame, sender):
        self.ports.add(sender[1])
        route = frame[6:10] if frame[5] & _ROUTED else b""  # network, length and station
        if self._only_from_port not in (None, sender[1]):
            return
        self.asked.append(route[3] if route else None)
        if self._held[route[:2]] >= self._buffers:
            self.dropped += 1
        elif self.asked[-1] not in self.dead:
            self._held[route[:2]] += 1
            self._tasks.add(asyncio.create_task(self._carry(route, frame[11 if route else 6 :], sender)))

    async def _carry(self, route, request, sender):
        async with self._trunks[route[:2]]:
            with contextlib.closing(socket.socket(type=socket.SOCK_DGRAM)) as station:
                station.setblocking(False)
                station.sendto(_framed(b"\x01\x04" + request), ("127.0.0.1", self._peer.port))
                reply = (await asyncio.get_running_loop().sock_recv(station, 2000))[6:]
            await asyncio.sleep((len(request) + len(reply) + 40) * self._byte_s)
        self._held[route[:2]] -= 1
        self._transport.sendto(_framed(bytes([1, _FROM_A_STATION if route else 0]) + route + reply), sender)


def _framed(npdu):
    return b"\x81\x0a" + (len(npdu) + 4).to_bytes(2) + npdu
