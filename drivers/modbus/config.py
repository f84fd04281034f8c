"""The site-file keys of a Modbus device and of its points."""

import re
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import Field, field_validator, model_validator

from coolward.drivers.common.numbers import limits
from coolward.drivers.common.scales import Meaning, require_both
from coolward.drivers.modbus.bit_fields import BitField
from coolward.plugins import DeviceConfig, PointConfig, SitePath

Table = Literal["input", "holding", "coil", "discrete"]
Type = Literal["int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
Order = Literal["big", "little"]
WireAddress = Annotated[int, Field(ge=0)]
BitNumber = Annotated[int, Field(ge=0)]

TABLES: tuple[Table, ...] = get_args(Table)
BIT_TABLES = ("coil", "discrete")
_WORDS: dict[str, int] = {name: np.dtype(name).itemsize // 2 for name in get_args(Type)}
_FIRST_IN_MANUALS = {"input": 30001, "holding": 40001, "discrete": 10001}


class ModbusDevice(DeviceConfig):
    host: str | None = Field(None, min_length=1, description="the name or IP address of the device or its gateway")
    port: int = Field(502, ge=1, le=0xFFFF, description="the TCP port")
    framing: Literal["tcp", "rtu"] = Field(
        "tcp", description="`rtu` for a gateway that passes serial frames as they are"
    )
    serial: SitePath | None = Field(None, description="a serial port, in place of `host`")
    baud: int = Field(9600, ge=300, le=4_000_000, description="the speed of the serial port, or of the gateway's line")
    parity: Literal["none", "even", "odd"] = Field("none", description="the serial port's parity")
    stop_bits: int = Field(1, ge=1, le=2, description="the serial port's stop bits")
    unit_id: int = Field(1, ge=0, le=255, description="the device's address on its line")
    pause_s: float = Field(0, ge=0, le=10, description="the quiet that the device needs before a request")
    max_block: int = Field(125, ge=1, le=125, description="the most registers in one read")
    max_gap: int | None = Field(None, ge=0, description="the most unused registers that one read may cross")

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str | None) -> str | None:
        if host and (host.count(":") == 1 or "/" in host or host != "".join(host.split())):
            raise ValueError("give only the name or IP address; a port goes under `port`, a serial port under `serial`")
        return host

    @model_validator(mode="after")
    def _one_line(self) -> Self:
        if (self.host is None) == (self.serial is None):
            raise ValueError("give either `host`, for a network, or `serial`, for a serial port")
        if self.rtu and self.unit_id == 0:
            raise ValueError("`unit_id` 0 would write to every device on the line; give the device's own, from 1")
        return self

    @property
    def rtu(self) -> bool:
        return self.serial is not None or self.framing == "rtu"

    @property
    def widest_gap(self) -> int:
        """Over TCP, a request costs more than any registers. At 9600 baud, it costs as much as about 16."""
        usual = 16 if self.rtu else self.max_block
        return usual if self.max_gap is None else self.max_gap

    @property
    def where(self) -> str:
        return str(self.serial or f"{self.host}:{self.port}")


class ModbusPoint(PointConfig):
    input: WireAddress | None = Field(None, description="an input register's zero-based wire address")
    holding: WireAddress | None = Field(None, description="a holding register's zero-based wire address")
    coil: WireAddress | None = Field(None, description="a coil's zero-based wire address")
    discrete: WireAddress | None = Field(None, description="a discrete input's zero-based wire address")
    type: Type = Field("uint16", description="how the registers hold the number")
    word_order: Order = Field("big", description="`little` if the low register comes first")
    byte_order: Order = Field("big", description="`little` if the two bytes of each register are swapped")
    bit: int | None = Field(None, ge=0, le=15, description="one bit of a register; 0 is the lowest")
    bits: tuple[BitNumber, BitNumber] | None = Field(None, description="a field's first and last bit, such as [8, 15]")
    write_function: int | None = Field(None, description="6 or 16; unless given, whichever the device takes")
    scale_at: WireAddress | None = Field(None, le=0xFFFF, description="the register that holds this reading's scale")
    scale_is: Meaning | None = Field(None, description="what the number at `scale_at` is")
    scale_table: Literal["input", "holding"] | None = Field(None, description="unless given, the reading's own")
    scale_type: Type | None = Field(None, description="unless given, int16 for an exponent and otherwise uint16")

    @field_validator("bits", mode="before")
    @classmethod
    def _as_manuals_write_it(cls, bits: object) -> object:
        if isinstance(bits, list | tuple) and len(bits) == 1:
            [bits] = bits
        if isinstance(bits, str):
            bits = re.split(r"\s*(?:[-\u2013:,;]|\.\.+)\s*", bits.strip())
        if bits is not None and not (isinstance(bits, list | tuple) and len(bits) == 2):
            raise ValueError("give the field's first and last bit, as in [8, 15]")
        return bits

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if sum(getattr(self, table) is not None for table in TABLES) != 1:
            raise ValueError("give the address under one of `input`, `holding`, `coil` and `discrete`")
        if self.table in BIT_TABLES and (self.words > 1 or self.bit is not None):
            raise ValueError(f"a `{self.table}` is a single bit; leave out `type` and `bit`")
        if self.bit is not None and self.words > 1:
            raise ValueError("`bit` picks from one register; leave out `type`")
        if self.address > 100_000 and self.address % 100_000:
            raise ValueError(f"this is a manual's register number; its wire address is {self.address % 100_000 - 1}")
        if self.address + self.words > 0x10000:
            raise ValueError(f"a {self.type} at {self.address} runs past the last register, 65535")
        if self.write_function not in (None, 6, 16):
            raise ValueError("`write_function` is 6 or 16")
        if self.write_function == 6 and self.words > 1:
            raise ValueError(f"function 6 would write half of a {self.type}; leave out `write_function`")
        return self

    @model_validator(mode="after")
    def _one_field(self) -> Self:
        if self.bits and (self.bit is not None or self.table in BIT_TABLES or not self.whole or self.words > 2):
            raise ValueError("`bits` picks from an integer of one or two registers, and takes the place of `bit`")
        if self.bits and max(self.bits) >= 16 * self.words:
            raise ValueError(f"the bits of a {self.type} are 0 to {16 * self.words - 1}")
        return self

    @model_validator(mode="after")
    def _whole_scale(self) -> Self:
        require_both(self.scale_at, self.scale_is)
        if self.scale_at is None and (self.scale_table or self.scale_type):
            raise ValueError("give the scale's register under `scale_at`")
        if self.scale_at is not None and (self.table in BIT_TABLES or self.bit is not None):
            raise ValueError("a single bit has no scale; leave out `scale_at`")
        if self.scale_at is not None and self.scale_at + _WORDS[self.scale_type or "int16"] > 0x10000:
            raise ValueError("the scale runs past the last register, 65535")
        return self

    @property
    def table(self) -> Table:
        return next(table for table in TABLES if getattr(self, table) is not None)

    @property
    def address(self) -> int:
        return int(getattr(self, self.table))

    @property
    def words(self) -> int:
        return _WORDS[self.type]

    @property
    def location(self) -> str:
        if self.bits:
            return f"{self.table} {self.address} bits {min(self.bits)}-{max(self.bits)}"
        return f"{self.table} {self.address}" + ("" if self.bit is None else f" bit {self.bit}")

    @property
    def footprint(self) -> list[tuple[Table, int, int]]:
        """Its bits, as they lie in the registers."""
        lowest, width, _ = self.field or (0, 16 * self.words, False)
        registers = range(self.address, self.address + self.words)[:: -1 if self.word_order == "big" else 1]
        swap = 8 if self.byte_order == "little" else 0
        return [(self.table, registers[bit // 16], bit % 16 ^ swap) for bit in range(lowest, lowest + width)]

    @property
    def field(self) -> BitField | None:
        if self.bits:
            return BitField(min(self.bits), max(self.bits) - min(self.bits) + 1, self.type.startswith("int"))
        return None if self.bit is None else BitField(self.bit, 1, signed=False)

    @property
    def container(self) -> "ModbusPoint":
        """The whole number of which this point is a field."""
        return self.model_copy(update={"bit": None, "bits": None, "type": f"uint{16 * self.words}"})

    @property
    def scale_point(self) -> "ModbusPoint":
        held_as = self.scale_type or ("int16" if self.scale_is == "exponent" else "uint16")
        orders = {"word_order": self.word_order, "byte_order": self.byte_order}
        return ModbusPoint.model_validate({self.scale_table or self.table: self.scale_at, "type": held_as, **orders})

    @property
    def held_as(self) -> str:
        return "bool" if self.table in BIT_TABLES else self.type

    @property
    def raw_range(self) -> tuple[float, float]:
        return self.field.limits if self.field else limits(self.held_as)

    @property
    def whole(self) -> bool:
        return "int" in self.type

    @property
    def writable(self) -> bool:
        return self.table in ("holding", "coil") and self.scale_at is None

    def alternatives(self) -> dict[str, "ModbusPoint"]:
        table, address = self.table, self.address
        changes: dict[str, dict[str, Any]] = {}
        if self.words > 1:
            order = "little" if self.word_order == "big" else "big"
            changes[f"word_order: {order}"] = {"word_order": order}
        for meant in (address - _FIRST_IN_MANUALS.get(table, 1), address - 1, address + 1):
            if 0 <= meant <= 0x10000 - self.words:
                changes[f"{table}: {meant}"] = {table: meant}
        other = {"input": "holding", "holding": "input", "coil": "discrete", "discrete": "coil"}[table]
        changes[f"{other}: {address}"] = {table: None, other: address}
        return {cure: self.model_copy(update=change) for cure, change in changes.items()}
