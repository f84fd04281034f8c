"""Times a poll over BACnet and SNMP, and the event loop's stalls meanwhile, beside each library's own client.

PYTHONPATH=tests .venv/bin/python tests/benchmarks/poll_udp.py [POINTS]
"""

import asyncio
import gc
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bacpypes3.app import Application
from bacpypes3.basetypes import PropertyReference
from bacpypes3.ipv4.link import NormalLinkLayer
from bacpypes3.local.device import DeviceObject
from bacpypes3.pdu import IPv4Address
from bacpypes3.primitivedata import ObjectIdentifier
from pysnmp.hlapi.v3arch import asyncio as hlapi

from coolward.daemon.bus import Device, Drivers
from coolward.plugins import Registry
from support.bacnet_peer import bacnet_peer
from support.snmpd import AUTH_PASSWORD, BASE, COMMUNITY, PRIVACY_PASSWORD, Snmpd

POLLS = 5


async def timed(poll):
    """Wall time, CPU time, and the most CPU time in one pass of the loop, in ms."""
    select, woke_at, stall_s = asyncio.get_running_loop()._selector.select, time.thread_time(), 0.0

    def watched(timeout):
        nonlocal woke_at, stall_s
        stall_s = max(stall_s, time.thread_time() - woke_at)
        events = select(timeout)
        woke_at = time.thread_time()
        return events

    asyncio.get_running_loop()._selector.select = watched
    wall, cpu = time.perf_counter(), time.thread_time()
    values = await poll()
    await asyncio.sleep(0)
    figures = [1000 * each for each in (time.perf_counter() - wall, time.thread_time() - cpu, stall_s)]
    asyncio.get_running_loop()._selector.select = select
    return values, figures


async def report(title, poll, expected):
    gc.collect()
    gc.freeze()  # as the daemon does once it has started
    polls = [await timed(poll) for _ in range(1 + POLLS)]
    assert all(values == expected for values, _ in polls)
    first, *later = (figures for _, figures in polls)
    wall, cpu, _ = map(statistics.median, zip(*later, strict=True))
    stall = max(figures[2] for figures in later)
    print(f"{title:<44}{wall:>8.0f}{cpu:>8.0f}{stall:>8.1f}{first[1]:>12.0f}{first[2]:>8.1f}", flush=True)


def in_groups(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


async def ours(title, keys, points, per_device, expected):
    drivers = Drivers(Registry())
    driver = drivers[keys["driver"]]
    groups = in_groups([driver.Point(**point) for point in points], per_device)
    devices = [Device(drivers, driver.Device(**keys), group) for group in groups]

    async def poll():
        return [value for values in await asyncio.gather(*(each.read() for each in devices)) for value in values]

    await report(f"{title}, {len(devices)} × {per_device}", poll, expected)
    await asyncio.gather(*(device.link.close() for device in devices))


async def bacnet(count):
    with bacnet_peer() as peer, socket.socket(type=socket.SOCK_DGRAM) as own:
        points, expected = peer.inputs(count), [n / 4 for n in range(count)]
        for per_device in count, 10:
            await ours("BACnet", peer.device(), points, per_device, expected)

        own.bind(("127.0.0.1", 0))
        address = IPv4Address(f"127.0.0.1/32:{own.getsockname()[1]}")
        client = Application.from_object_list([DeviceObject(objectIdentifier=("device", 2), objectName="client")])
        client.nsap.bind(link := NormalLinkLayer(address, bind_socket=own), address=address)
        names = "present-value", "status-flags", "reliability", "units"
        wanted = [PropertyReference(propertyIdentifier=name) for name in names]
        batches = [
            [part for point in group for part in (ObjectIdentifier(point["object"]), wanted)]
            for group in in_groups(points, 32)
        ]

        async def poll():
            target = IPv4Address(f"127.0.0.1:{peer.port}")
            results = [row for batch in batches for row in await client.read_property_multiple(target, list(batch))]
            return [value for *_, value in results[:: len(names)]]

        await report("  bacpypes3's application", poll, expected)
        link.close()
        peer.behave(multiple="reject")
        await ours("BACnet by single reads", peer.device(), points, count, expected)


async def snmp(count):
    objects = {f"{BASE}.{n // 100}.{n % 100}": n for n in range(count)}
    user = hlapi.UsmUserData(
        "SHA.AES", AUTH_PASSWORD, PRIVACY_PASSWORD, hlapi.USM_AUTH_HMAC96_SHA, hlapi.USM_PRIV_CFB128_AES
    )
    with tempfile.TemporaryDirectory() as folder, Snmpd(Path(folder), objects) as agent:
        target = await hlapi.UdpTransportTarget.create(("127.0.0.1", agent.port), timeout=20)
        batches = in_groups([hlapi.ObjectType(hlapi.ObjectIdentity(oid)) for oid in objects], 40)
        for title, keys, secrets in ("v2c", agent.v2c(), hlapi.CommunityData(COMMUNITY)), ("v3", agent.v3(), user):
            for per_device in count, 10:
                await ours(f"SNMP {title}", keys, [{"oid": oid} for oid in objects], per_device, list(range(count)))
            engine = hlapi.SnmpEngine()

            async def poll(engine=engine, secrets=secrets):
                asked = (engine, secrets, target, hlapi.ContextData())
                replies = [await hlapi.get_cmd(*asked, *batch, lookupMib=False) for batch in batches]
                return [int(value) for *_, answers in replies for _, value in answers]

            await report("  pysnmp's get_cmd", poll, list(range(count)))
            engine.close_dispatcher()


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    print(f"{f'{count} points, ms':<44}{'wall':>8}{'CPU':>8}{'stall':>8}{'first: CPU':>12}{'stall':>8}")
    asyncio.run(bacnet(count))
    asyncio.run(snmp(count))
