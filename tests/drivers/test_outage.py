"""An outage may last for weeks."""

import gc
import socket

import pytest

from coolward.plugins import DeviceError, Registry
from support.peers import free_port


@pytest.mark.parametrize("name", ["modbus", "opcua", "bacnet", "snmp"])
async def test_failed_polls_leave_nothing_behind(name, tmp_path):
    (tmp_path / "secret").write_text("community: public")
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        udp = {"host": "127.0.0.1", "port": silent.getsockname()[1]}
        device, point = {
            "modbus": ({"host": "127.0.0.1", "port": free_port()}, {"input": 0}),
            "opcua": ({"url": f"opc.tcp://127.0.0.1:{free_port()}", "security": "none"}, {"node": "ns=2;i=1"}),
            "bacnet": (udp, {"object": "analog-input,1"}),
            "snmp": (udp | {"version": "2c", "credentials": tmp_path / "secret"}, {"oid": "1.3.6.1.2.1.1.3.0"}),
        }[name]
        driver = Registry().load("drivers", name)()
        link = driver.link(driver.Device(driver=name, timeout_s=0.01, **device), [driver.Point(**point)])
        counts = []
        for _ in range(2):
            for _ in range(20):
                with pytest.raises(DeviceError):
                    await link.read()
            gc.collect()
            counts.append(sum(issubclass(type(each), Exception) for each in gc.get_objects()))
        await link.close()
    assert counts[1] - counts[0] < 5
