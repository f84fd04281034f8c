import asyncio
import socket

from coolward.drivers.common.datagrams import Channel, Pacer


async def test_the_socket_cannot_broadcast_and_hears_only_its_device():
    with socket.socket(type=socket.SOCK_DGRAM) as device, socket.socket(type=socket.SOCK_DGRAM) as stranger:
        device.bind(("127.0.0.1", 0))
        device.setblocking(False)
        channel = Channel(*device.getsockname(), 20, Pacer())
        asking = asyncio.create_task(channel.ask(lambda: b"request", bytes))
        _, ours = await asyncio.get_running_loop().sock_recvfrom(device, 100)
        stranger.sendto(b"from another", ours)
        device.sendto(b"from the device", ours)
        assert await asking == b"from the device"
        assert channel._own.socket.getsockname() == ours
        assert not channel._own.socket.getsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST)
        await channel.close()
