"""Times a poll over BACnet and SNMP, and the event loop's stalls meanwhile.

PYTHONPATH=tests .venv/bin/python tests/benchmarks/poll_udp.py [POINTS [bacnet|snmp]]
"""

import asyncio
import gc
import math
import resource
import socket
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from bacpypes3.app import Application
from bacpypes3.basetypes import PropertyReference
from bacpypes3.ipv4.link import NormalLinkLayer
from bacpypes3.local.device import DeviceObject
from bacpypes3.pdu import IPv4Address
from bacpypes3.primitivedata import ObjectIdentifier

from coolward.daemon.field.bus import Device, Drivers
from coolward.plugins import Registry
from support.bacnet_peer import bacnet_peer
from support.snmpd import BASE, Snmpd

POLLS = 5


async def timed(poll):
    """In ms: wall time, CPU time, the most CPU time in one pass of the loop, and how late a 5 ms sleep ended at worst.

    The last also shows the waits for another thread, and for other processes.
    """
    select, woke_at, stall_s, late_s = asyncio.get_running_loop()._selector.select, time.thread_time(), 0.0, 0.0

    def watched(timeout):
        nonlocal woke_at, stall_s
        stall_s = max(stall_s, time.thread_time() - woke_at)
        events = select(timeout)
        woke_at = time.thread_time()
        return events

    async def sleep():
        nonlocal late_s
        while True:
            due = time.perf_counter() + 0.005
            await asyncio.sleep(0.005)
            late_s = max(late_s, time.perf_counter() - due)

    asyncio.get_running_loop()._selector.select = watched
    wall, cpu, sleeper = time.perf_counter(), time.process_time(), asyncio.create_task(sleep())
    values = await poll()
    sleeper.cancel()
    await asyncio.sleep(0)
    figures = [1000 * each for each in (time.perf_counter() - wall, time.process_time() - cpu, stall_s, late_s)]
    asyncio.get_running_loop()._selector.select = select
    return values, figures


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


async def report(title, poll, expected):
    gc.collect()
    gc.freeze()  # as the daemon does once it has started
    before_mib = resident_mib()
    polls = [await timed(poll) for _ in range(1 + POLLS)]
    assert all(values == expected for values, _ in polls)
    first, *later = (figures for _, figures in polls)
    wall, cpu, stall, late = zip(*later, strict=True)
    row = statistics.median(wall), statistics.median(cpu), max(stall), max(late), *first, resident_mib() - before_mib
    print(f"{title:<46}", *(f"{figure:>9.0f}" for figure in row), flush=True)


def in_groups(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


async def ours(title, all_keys, points, expected):
    drivers = Drivers(Registry())
    driver = drivers[all_keys[0]["driver"]]
    per_device = math.ceil(len(points) / len(all_keys))
    groups = in_groups([driver.Point(**point) for point in points], per_device)
    devices = [Device(drivers, driver.Device(**keys), group) for keys, group in zip(all_keys, groups, strict=True)]

    async def poll():
        return [value for values in await asyncio.gather(*(each.read() for each in devices)) for value in values]

    await report(f"{title}, {len(devices)} × {per_device}", poll, expected)
    await asyncio.gather(*(device.link.close() for device in devices))


async def bacnet(count):
    with bacnet_peer() as peer, socket.socket(type=socket.SOCK_DGRAM) as own:
        points, expected = peer.inputs(count), [n / 4 for n in range(count)]
        for devices in 1, count // 10:
            await ours("BACnet", [peer.device()] * devices, points, expected)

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
        await ours("BACnet by single reads", [peer.device()], points, expected)


async def snmp(count):
    objects, expected = {f"{BASE}.{n // 100}.{n % 100}": n for n in range(count)}, list(range(count))
    points, groups = [{"oid": oid} for oid in objects], in_groups(list(objects), 10)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(objects, *directives):
            return stack.enter_context(Snmpd(Path(tempfile.mkdtemp(dir=folder)), objects, *directives))

        whole = start(objects)
        await ours("SNMP v2c", [whole.v2c()], points, expected)
        await ours("SNMP v3", [whole.v3()], points, expected)
        passwords = [f"password {n}" for n in range(len(groups))]
        agents = [
            start({oid: objects[oid] for oid in group}, f'createUser own SHA "{password}" AES', "rouser own priv")
            for group, password in zip(groups, passwords, strict=True)
        ]
        await ours("SNMP v2c", [agent.v2c() for agent in agents], points, expected)
        await ours("SNMP v3", [agent.v3() for agent in agents], points, expected)
        own = [
            agent.v3(secrets={"user": "own", "auth_password": password, "privacy_password": password})
            for agent, password in zip(agents, passwords, strict=True)
        ]
        await ours("SNMP v3, each with its own secrets", own, points, expected)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    columns = "wall", "CPU", "stall", "late", "1st wall", "1st CPU", "1st stall", "1st late", "+MiB"
    print(f"{f'{count} points, ms':<46}", *(f"{name:>9}" for name in columns))
    for protocol in sys.argv[2:] or ["bacnet", "snmp"]:
        asyncio.run({"bacnet": bacnet, "snmp": snmp}[protocol](count))
