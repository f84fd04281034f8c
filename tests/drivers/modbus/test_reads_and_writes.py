import math

import numpy as np
import pytest

from coolward.drivers.modbus.config import ModbusPoint
from coolward.plugins import CoolwardError, DeviceError

FRAMINGS = pytest.mark.parametrize("framing", ["tcp", "rtu", "serial"])


@FRAMINGS
async def test_every_table_and_type_is_read(serve, connect, framing):
    server = serve(framing)
    server.set("input", 0, -55, 65000, 0x41B4, 0, 0, 0x41B4, 0xB441, 0, 0b100)
    server.set("holding", 0, -70000, type="i")
    server.set("holding", 2, 2**40, type="Q")
    server.set("holding", 6, 0.1, type="d")
    server.set("coil", 3, 1, *[0] * 8, 1)
    server.set("discrete", 0, 1)
    expected = [
        ({"input": 0, "type": "int16"}, -55),
        ({"holding": 0, "type": "int32"}, -70000),
        ({"input": 1}, 65000),
        ({"input": 2, "type": "float32"}, 22.5),
        ({"input": 4, "type": "float32", "word_order": "little"}, 22.5),
        ({"input": 6, "type": "float32", "byte_order": "little"}, 22.5),
        ({"input": 8, "bit": 2}, 1),
        ({"input": 8, "bit": 1}, 0),
        ({"holding": 2, "type": "uint64"}, 2**40),
        ({"holding": 6, "type": "float64"}, 0.1),
        ({"coil": 12}, 1),
        ({"coil": 4}, 0),
        ({"discrete": 0}, 1),
    ]
    raw, faults = await connect(server.device(), *(point for point, _ in expected)).read()
    assert (raw.tolist(), faults) == ([value for _, value in expected], {})
    assert len(server.requests) == 4


async def test_a_float_that_is_not_finite_is_a_fault(serve, connect):
    server = serve()
    server.set("input", 0, 0x7F80, 1, 0x7F80, 0, 0x41B4, 0)
    raw, faults = await connect(server.device(), *({"input": at, "type": "float32"} for at in (0, 2, 4))).read()
    np.testing.assert_equal(raw, [np.nan, np.nan, 22.5])
    assert list(faults) == [0, 1]


async def test_a_hole_costs_only_the_point_in_it_and_is_learned(serve, connect):
    server = serve()
    server.set("input", 0, *range(10))
    server.set("input", 20, *range(20, 30))
    link = connect(server.device(), *({"input": at} for at in [*range(10), 15, *range(20, 30)]))
    await link.read()
    server.requests.clear()
    raw, faults = await link.read()
    np.testing.assert_equal(raw, [*range(10), np.nan, *range(20, 30)])
    assert faults == {10: "the device has no such address (Modbus exception 2)"}
    assert len(server.requests) == 3


async def test_a_sensor_that_makes_its_device_report_a_failure_is_the_only_bad_point(serve, connect):
    server = serve()
    server.set("input", 0, *range(8))
    server.fail("exception", address=5, code=4)
    assert list((await connect(server.device(), *({"input": at} for at in range(8))).read()).faults) == [5]


async def test_a_device_that_takes_only_small_blocks_is_read_whole(serve, connect):
    server = serve(max_block=16)
    server.set("input", 0, *range(100), type="f")
    raw, _ = await connect(server.device(), *({"input": 2 * n, "type": "float32"} for n in range(100))).read()
    assert raw.tolist() == list(range(100))


async def test_refusals_during_start_up_leave_the_blocks_whole(serve, connect):
    server = serve()
    server.set("input", 0, *range(8))
    server.fail("exception", code=2)
    link = connect(server.device(), *({"input": at} for at in range(8)))
    assert len((await link.read()).faults) == 8
    server.mend()
    server.requests.clear()
    assert not (await link.read()).faults
    assert len(server.requests) == 1


@FRAMINGS
@pytest.mark.parametrize(
    ("point", "raw", "sent", "read_back"),
    [
        ({"holding": 0, "type": "int16"}, 20.4 / 0.1, (6, (204,)), 204),
        ({"holding": 0, "type": "int16", "write_function": 16}, -2, (16, (0xFFFE,)), -2),
        ({"holding": 0, "type": "int32"}, 70000, (16, (1, 4464)), 70000),
        ({"holding": 0, "type": "float32", "word_order": "little"}, 22.5, (16, (0, 0x41B4)), 22.5),
        ({"coil": 0}, 1, (5, (1,)), 1),
    ],
)
async def test_a_write_is_one_request_and_is_read_back(serve, connect, framing, point, raw, sent, read_back):
    server = serve(framing)
    server.set("holding", 0, 0, 0)
    server.set("coil", 0, 0)
    assert await connect(server.device()).write(ModbusPoint(**point), raw) == read_back
    assert [(write.function, write.values) for write in server.writes] == [sent]


async def test_a_device_without_function_6_gets_16_from_then_on(serve, connect):
    server = serve()
    server.set("holding", 0, 0)
    server.fail("exception", functions=[6], code=1)
    link = connect(server.device())
    assert [await link.write(ModbusPoint(holding=0), raw) for raw in (1, 2)] == [1, 2]
    assert [write.function for write in server.writes] == [6, 16, 16]


@pytest.mark.parametrize(
    ("point", "raw"),
    [
        ({"holding": 0, "type": "float32"}, math.nan),
        ({"holding": 0, "type": "float32"}, 1e39),
        ({"holding": 0, "type": "int16"}, math.inf),
        ({"holding": 0, "type": "int16"}, 32768),
        ({"holding": 0}, -1),
        ({"coil": 0}, 2),
        ({"input": 0}, 1),
        ({"holding": 0, "bit": 3}, 2),
        ({"holding": 0, "bits": [8, 15]}, 256),
        ({"holding": 0, "bits": [0, 7], "type": "int16"}, 128),
        ({"holding": 0, "scale_at": 1, "scale_is": "exponent"}, 1),
    ],
)
async def test_what_a_point_cannot_hold_is_never_sent(serve, connect, point, raw):
    server = serve()
    with pytest.raises(DeviceError, match=r"does not fit|cannot be written"):
        await connect(server.device()).write(ModbusPoint(**point), raw)
    assert not server.requests


async def test_devices_on_one_line_must_agree(serve, connect):
    server = serve("serial")
    connect(server.device(1))
    with pytest.raises(CoolwardError, match="same baud"):
        connect(server.device(2, baud=19200))
