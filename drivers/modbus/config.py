"""The site-file keys of a Modbus device and of its points."""

from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import Field, field_validator, model_validator

from coolward.drivers.common.numbers import limits
from coolward.plugins import DeviceConfig, PointConfig, SitePath

Table = Literal["input", "holding", "coil", "discrete"]
Type = Literal["int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
Order = Literal["big", "little"]
WireAddress = Annotated[int, Field(ge=0)]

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
    baud: int = Field(9600, ge=300, le=4_000_000, description="the serial port's speed")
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
        return self.max_gap if self.max_gap is not None else 16 if self.rtu else self.max_block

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
    bit: int | None = Field(None, ge=0, le=15, description="one bit of a status register; 0 is the lowest")
    write_function: int | None = Field(None, description="6 or 16; unless given, whichever the device takes")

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
        return f"{self.table} {self.address}" + ("" if self.bit is None else f" bit {self.bit}")

    @property
    def held_as(self) -> str:
        return "bool" if self.table in BIT_TABLES or self.bit is not None else self.type

    @property
    def raw_range(self) -> tuple[float, float]:
        return limits(self.held_as)

    @property
    def whole(self) -> bool:
        return "int" in self.type

    @property
    def writable(self) -> bool:
        return self.table in ("holding", "coil") and self.bit is None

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
