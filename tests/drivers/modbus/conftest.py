import contextlib

import pytest

from coolward.drivers.modbus.driver import ModbusDriver
from support.modbus_server import ModbusServer


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        yield lambda *args, **keys: stack.enter_context(ModbusServer(*args, **keys))


@pytest.fixture
async def connect():
    """Makes links, all from one driver."""
    driver, links = ModbusDriver(), []

    def connect(device, *points):
        links.append(driver.link(driver.Device(**device), [driver.Point(**point) for point in points]))
        return links[-1]

    yield connect
    for link in links:
        await link.close()
