import contextlib

import pytest

from coolward.daemon.field.bus import Drivers
from coolward.plugins import Registry
from support.modbus_server import ModbusServer


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        yield lambda *args, **keys: stack.enter_context(ModbusServer(*args, **keys))


@pytest.fixture
async def connect():
    """Makes a link from site-file keys. As in the daemon, one instance of each driver makes them all."""
    drivers, links = Drivers(Registry()), []

    def connect(device, *points):
        driver = drivers[device["driver"]]
        links.append(driver.link(driver.Device(**device), [driver.Point(**point) for point in points]))
        return links[-1]

    yield connect
    for link in links:
        await link.close()
