import asyncio

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coolward.drivers.modbus.config import ModbusPoint
from coolward.plugins import DeviceError

HIGH, LOW = ({"holding": 0, "bits": bits} for bits in ([8, 15], [0, 7]))


@given(st.integers(0, 2**32 - 1), st.integers(0, 31), st.integers(0, 31), st.booleans(), st.data())
def test_a_field_changes_its_own_bits_alone(register, first, last, signed, data):
    field = ModbusPoint(holding=0, type="int32" if signed else "uint32", bits=[first, last]).field
    value = data.draw(st.integers(*field.limits))
    changed = field.placed_in(register, value)
    assert field.value_in(changed) == value
    outside = [bit for bit in range(33) if not min(first, last) <= bit <= max(first, last)]
    assert not any((changed ^ register) >> bit & 1 for bit in outside)


@pytest.mark.parametrize("bits", [[8, 15], [15, 8], "8-15", "15..8", "15:8", "8, 15", ["8-15"]])
def test_bits_are_typed_as_manuals_give_them(bits):
    assert ModbusPoint(holding=0, bits=bits).location == "holding 0 bits 8-15"


async def test_fields_are_read(serve, connect):
    server = serve()
    server.set("holding", 0, 0x19F3, 0x0120)
    across = {"holding": 0, "type": "uint32", "word_order": "little", "bits": [12, 23]}
    raw, _ = await connect(server.device(), HIGH, LOW, LOW | {"type": "int16"}, across).read()
    assert raw.tolist() == [0x19, 0xF3, -13, 0x201]


async def test_fields_that_are_written_at_once_keep_each_other_and_the_rest(serve, connect):
    server = serve()
    server.set("holding", 0, 0x1913)
    points = [ModbusPoint(**HIGH), ModbusPoint(holding=0, bits=[4, 7], type="int16"), ModbusPoint(holding=0, bit=2)]
    writes = (connect(server.device()).write(point, raw) for point, raw in zip(points, [0x11, -2, 1], strict=True))
    assert await asyncio.gather(*writes) == [0x11, -2, 1]
    assert server.get("holding", 0) == 0x11E7


async def test_a_field_is_not_written_while_its_register_cannot_be_read(serve, connect):
    server = serve()
    server.set("holding", 0, 0x1913)
    server.fail("exception", functions=[3])
    with pytest.raises(DeviceError):
        await connect(server.device()).write(ModbusPoint(**LOW), 0x11)
    assert not server.writes


@pytest.mark.parametrize(("meanwhile", "sent"), [(0x1913, 0x1150), (0x1713, 0x1750)])
async def test_a_write_that_shows_late_is_not_undone_and_nor_is_a_persons(serve, connect, meanwhile, sent):
    server = serve()
    server.set("holding", 0, 0x1913)
    server.fail("ignore-write")
    link = connect(server.device())
    await link.write(ModbusPoint(**HIGH), 0x11)
    server.set("holding", 0, meanwhile)
    await link.write(ModbusPoint(**LOW), 0x50)
    assert server.writes[-1].values == (sent,)


@pytest.mark.parametrize(
    ("meaning", "scale", "value"),
    [
        ("exponent", -2, 21.5),
        ("exponent", 1, 21500),
        ("decimals", 2, 21.5),
        ("factor", 40_000, 86e6),
        ("divisor", 100, 21.5),
        ("exponent", -32768, np.nan),
        ("factor", 0, np.nan),
    ],
)
async def test_a_reading_takes_its_scale_from_another_register(serve, connect, meaning, scale, value):
    server = serve()
    server.set("input", 0, 2150, 0x7FFF)
    server.set("holding", 300, scale)
    keys = {"scale_at": 300, "scale_table": "holding", "scale_is": meaning, "invalid": [0x7FFF]}
    raw, faults = await connect(server.device(), {"input": 0} | keys, {"input": 1} | keys, {"input": 0}).read()
    np.testing.assert_allclose(raw, [value, 0x7FFF, 2150])
    assert list(faults) == [0] * bool(np.isnan(value))


async def test_a_scale_that_changes_during_a_poll_or_is_missing_gives_no_wrong_reading(serve, connect):
    def change_range():
        if len(server.requests) == 2:
            server.set("input", 0, 215)
            server.set("input", 300, -1)

    server = serve()
    server.set("input", 0, 2150)
    server.set("input", 300, -2)
    server.on_request = change_range
    link = connect(server.device(), *({"input": 0, "scale_at": at, "scale_is": "exponent"} for at in (300, 900)))
    faults = (await link.read()).faults
    assert "changed" in faults[0]
    assert "no such address" in faults[1]
    np.testing.assert_allclose((await link.read()).raw, [21.5, np.nan])
