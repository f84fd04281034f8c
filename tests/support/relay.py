"""A TCP relay on loopback that plays a bad network between a driver and any server."""

import asyncio
import contextlib


class Relay:
    """`async with Relay(port) as relay`, then point the driver at `relay.port`."""

    def __init__(self, target_port):
        self.connections = 0  # accepted so far
        self.delay_s = 0  # on each reply
        self.mute_after = None  # a connection whose request holds these bytes passes it on, and then hears nothing
        self._target_port = target_port
        self._clients, self._muted, self._tasks = set(), set(), set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.reset()
        await asyncio.gather(*self._tasks)

    def reset(self):
        for client in self._clients:
            client.transport.abort()

    def half_open(self):
        """The connections that are open hear nothing more; new ones work."""
        self._muted |= self._clients

    async def _serve(self, requests, client):
        self._tasks.add(asyncio.current_task())
        self._clients.add(client)
        self.connections += 1
        with contextlib.closing(client), contextlib.suppress(OSError):
            replies, server = await asyncio.open_connection("127.0.0.1", self._target_port)
            await asyncio.gather(self._forward(requests, server, client), self._answer(replies, client))
        self._clients.remove(client)

    async def _forward(self, requests, server, client):
        with contextlib.closing(server), contextlib.suppress(OSError):
            while data := await requests.read(65536):
                if self.mute_after and self.mute_after in data:
                    self._muted.add(client)
                server.write(data)

    async def _answer(self, replies, client):
        with contextlib.closing(client), contextlib.suppress(OSError):
            while data := await replies.read(65536):
                await asyncio.sleep(self.delay_s)
                if client not in self._muted:
                    client.write(data)
