import struct

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from coolward.drivers.modbus.config import ModbusPoint
from coolward.drivers.modbus.registers import Image, encode

CODES = {
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}
ORDERS = st.sampled_from(["big", "little"])
POINTS = st.builds(
    ModbusPoint, holding=st.integers(0, 400), type=st.sampled_from(list(CODES)), word_order=ORDERS, byte_order=ORDERS
)


def by_struct(point, memory):
    words = [memory[2 * at : 2 * at + 2] for at in range(point.address, point.address + point.words)]
    words = [word[::-1] if point.byte_order == "little" else word for word in words]
    return struct.unpack(">" + CODES[point.type], b"".join(words[:: -1 if point.word_order == "little" else 1]))[0]


@settings(max_examples=60)
@given(
    st.lists(POINTS, min_size=1, max_size=20), st.integers(4, 125), st.integers(0, 60), st.integers(0), st.booleans()
)
def test_any_map_is_read_in_whole_values_within_the_cap(points, max_block, max_gap, seed, halved):
    memory = np.random.default_rng(seed).bytes(810)
    image = Image(1, points, max_block, max_gap)
    for block in (part for whole in image.blocks for part in (halved and whole.halves()) or [whole]):
        assert block.count <= max_block
        assert all(block.start <= span.start and span.end <= block.start + block.count for span in block.spans)
        image.store(block, memory[2 * block.start : 2 * (block.start + block.count)])
    np.testing.assert_equal(image.decode(), [float(by_struct(point, memory)) for point in points])


@given(POINTS, st.integers(0, 2**15 - 1), st.booleans())
def test_a_value_is_encoded_as_it_is_decoded(point, size, negative):
    value = size * (-1 if negative and point.type[0] != "u" else 1) * (1 if point.whole else 0.25)
    registers = encode(point, value)
    assert by_struct(point, bytes(2 * point.address) + struct.pack(f">{len(registers)}H", *registers)) == value
