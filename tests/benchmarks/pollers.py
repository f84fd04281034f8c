"""The sides of the polling benchmarks. Each goes from the wire to a dict of scaled readings by name.

Run as a script, in the side's own environment, it reads a job as JSON and prints the times and the last readings.
"""

import asyncio
import gc
import json
import logging
import sys
import time

SCALE = 0.5
UNIT_ID = 1


def name(device, address):
    return f"d{device}.r{address}"


def bus_poller(devices, points):
    """The daemon's own bus, on {device: its keys} and {reading's name: (device, its point's keys)}."""
    from coolward.daemon.clock import Clock
    from coolward.daemon.config.wiring import Address, Input, Signal, Wiring
    from coolward.daemon.field.bus import Bus, Drivers
    from coolward.daemon.field.layout import Layout
    from coolward.plugins import Rack, Registry, Site

    drivers = Drivers(Registry())
    configs = {device: drivers[keys["driver"]].Device(**keys) for device, keys in devices.items()}
    inputs = [
        Input(label, Signal.INLET, n // 5, Address(device, drivers[configs[device].driver].Point(**keys)), n % 5)
        for n, (label, (device, keys)) in enumerate(points.items())
    ]
    racks = tuple(Rack(name=str(rack), inlets=5, redline_c=27) for rack in range(len(inputs) // 5))
    wiring = Wiring(configs, inputs, {})
    layout = Layout(Site(name="benchmark", cracs=(), racks=racks), wiring)
    bus, inlets = Bus(wiring, layout, drivers, Clock()), layout.slices[Signal.INLET]

    async def poll():
        await asyncio.gather(*bus.poll().values())
        assert not bus.outages, bus.outages
        return dict(zip(points, bus.latest(60, 60)[0][inlets].tolist(), strict=True))

    return poll


async def coolward(ports, addresses):
    keys = {"driver": "modbus", "host": "127.0.0.1", "timeout_s": 20}
    points = {
        name(device, address): (str(device), {"input": address, "type": "float32", "scale": SCALE})
        for device in range(len(ports))
        for address in addresses
    }
    return bus_poller({str(device): keys | {"port": port} for device, port in enumerate(ports)}, points)


async def volttron(ports, addresses, max_gap):
    """Its client layer alone, without the proxy process, JSON and message bus that come on top."""
    from protocol_proxy.protocol.modbus import ModbusClient

    clients = [await ModbusClient.create("127.0.0.1", port=port, max_gap=max_gap, timeout=20) for port in ports]
    for client in clients:
        client.add_registers([(address, "float32") for address in addresses], "input")
    names = [{address: name(device, address) for address in addresses} for device in range(len(ports))]

    async def poll():
        replies = await asyncio.gather(*(client.read(None, "input", UNIT_ID, decode=True) for client in clients))
        return {
            named[address]: value * SCALE
            for named, reply in zip(names, replies, strict=True)
            for address, value in reply["results"].items()
        }

    return poll


async def thingsboard(ports, addresses):
    """Its connector's reads and conversion, without its queues. Adjacent points are read as one range."""
    from thingsboard_gateway.connectors.modbus.bytes_modbus_uplink_converter import BytesModbusUplinkConverter
    from thingsboard_gateway.connectors.modbus.entities.master import Master
    from thingsboard_gateway.connectors.modbus.modbus_connector import AsyncModbusConnector
    from thingsboard_gateway.connectors.modbus.slave import Slave

    logging.disable()  # or its pymodbus logs a deprecation for each value
    log = logging.getLogger("thingsboard")
    log.trace = log.debug
    connector = AsyncModbusConnector.__new__(AsyncModbusConnector)  # its constructor needs a whole gateway
    connector.get_name = lambda: "benchmark"
    packed = addresses == list(range(addresses[0], addresses[-1] + 1, 2))
    point = {"type": "32float", "functionCode": 4, "objectsCount": 2, "multiplier": SCALE}
    slaves = []
    for device, port in enumerate(ports):
        series = [point | {"tag": name(device, address), "address": address} for address in addresses]
        if packed:
            span = f"{addresses[0]}-{addresses[-1] + 1}"
            series = [point | {"tag": name(device, "${address}"), "address": span, "maxRegistersPerRequest": 124}]
        keys = {"host": "127.0.0.1", "port": port, "method": "socket", "unitId": UNIT_ID, "pollPeriod": 1000}
        order = {"byteOrder": "BIG", "wordOrder": "BIG"}
        slave = Slave(connector, log, keys | order | {"deviceName": f"d{device}", "timeseries": series})
        slave.uplink_converter = BytesModbusUplinkConverter(slave.uplink_converter_config, log)
        slave.master = Master(slave.type, Master.configure_master(slave))
        await slave.connect()
        slaves.append(slave)

    async def read(slave):
        return slave.uplink_converter.convert({}, [await connector._AsyncModbusConnector__read_slave_data(slave)])

    async def poll():
        return {
            getattr(key, "key", key): value
            for converted in await asyncio.gather(*map(read, slaves))
            for entry in converted.telemetry
            for key, value in entry.values.items()
        }

    return poll


async def measure(poll, polls):
    """Leaves out the first poll, which connects. Every poll must give the same readings."""
    gc.freeze()  # as the daemon does once it has started; every side gets it
    first, wall_ms, cpu_ms = await poll(), [], []
    for _ in range(polls):
        wall, cpu = time.perf_counter(), time.process_time()
        readings = await poll()
        cpu_ms.append(1000 * (time.process_time() - cpu))
        wall_ms.append(1000 * (time.perf_counter() - wall))
        assert readings == first
    return {"wall_ms": wall_ms, "cpu_ms": cpu_ms, "readings": first}


async def main(side, polls, **job):
    sides = {"coolward": coolward, "volttron": volttron, "thingsboard": thingsboard}
    print(json.dumps(await measure(await sides[side](**job), polls)), flush=True)


if __name__ == "__main__":
    asyncio.run(main(**json.load(sys.stdin)))
