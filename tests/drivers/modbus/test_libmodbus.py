import contextlib
import os
import shutil
import subprocess
import sys

import pytest

from coolward.drivers.modbus.config import ModbusPoint
from support.modbus_server import wait_until
from support.peers import libmodbus
from support.shared import ROOT, missing_peer


@contextlib.contextmanager
def null_modem(one_end, other_end):
    if not shutil.which("socat"):
        missing_peer("socat")
    with subprocess.Popen(["socat", *(f"pty,raw,echo=0,link={end}" for end in (one_end, other_end))]) as cable:
        try:
            wait_until(other_end.exists)
            yield
        finally:
            cable.terminate()


@pytest.fixture(params=["tcp", "serial"])
def device(request, tmp_path):
    keys = {"driver": "modbus", "timeout_s": 20}
    if request.param == "tcp":
        with libmodbus("tcp", 1, 0) as [port]:
            yield keys | {"host": "127.0.0.1", "port": port}
    else:
        with null_modem(tmp_path / "ours", tmp_path / "theirs"), libmodbus("rtu", tmp_path / "theirs"):
            yield keys | {"serial": tmp_path / "ours"}


async def test_floats_are_read_up_to_the_end_of_the_map(device, connect):
    raw, faults = await connect(device, *({"input": 2 * n, "type": "float32"} for n in range(4800, 5001))).read()
    assert raw[:-1].tolist() == [n / 4 for n in range(4800, 5000)]
    assert list(faults) == [200]


async def test_each_write_function_is_understood(device, connect):
    points = [{"coil": 9}, {"holding": 0}, {"holding": 1, "write_function": 16}, {"holding": 2, "type": "int64"}]
    values = [1, 204, 80, -(2**40)]
    link = connect(device, *points)
    for point, value in zip(points, values, strict=True):
        assert await link.write(ModbusPoint(**point), value) == value
    assert (await link.read()).raw.tolist() == values


@pytest.mark.parametrize("device", ["tcp"], indirect=True)
def test_the_benchmark_reads_its_ten_thousand_points_right(device):
    script, flags = ROOT / "tests/benchmarks/modbus_polling.py", "--maps scattered --latency-ms 0 --polls 1 --peers"
    printed = subprocess.check_output(
        [sys.executable, script, *flags.split()], env=os.environ | {"PYTHONPATH": ROOT / "tests"}
    )
    assert b"| scattered | 0 ms |" in printed
