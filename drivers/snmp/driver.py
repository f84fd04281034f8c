"""The SNMP driver: batched gets, in which a missing object spoils only its own point."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from coolward.drivers.common.batches import Batches
from coolward.drivers.common.datagrams import Pacer
from coolward.drivers.common.scales import rescaled
from coolward.drivers.snmp import listing
from coolward.drivers.snmp.agent import Agent, Value
from coolward.drivers.snmp.config import SnmpDevice, SnmpPoint
from coolward.plugins import DeviceError, FoundPoint, Progress, Reading

_BATCH = 40  # objects whose reply fits one Ethernet frame
# Such as `21.5`, `21.5 °C` or `41 %RH`. A degree sign in Latin-1 decodes as U+FFFD.
_TEXT = re.compile(r"\s*([-+]?\d{1,20}(?:\.\d+)?)\s*(?:[°\ufffd]?\s*(C|F|K|W|kW|MW|%)(?: ?RH)?)?[\s\0]*")


class SnmpLink:
    def __init__(self, agent: Agent, points: Sequence[SnmpPoint]) -> None:
        self._agent = agent
        self._batches = Batches[str, Value](agent.get, _BATCH)
        self._points = points
        self._oids = list(
            dict.fromkeys(oid for point in points for oid in (point.oid, point.scale_at, *point.only_if) if oid)
        )

    async def read(self) -> Reading:
        values = dict(zip(self._oids, await self._batches.read(self._oids), strict=True))
        found = [_value_or_fault(point, values) for point in self._points]
        faults = {index: fault for index, fault in enumerate(found) if isinstance(fault, str)}
        return Reading(np.array([np.nan if isinstance(value, str) else value for value in found], float), faults)

    async def write(self, point: SnmpPoint, raw: float) -> float:
        raise DeviceError("coolward only reads over SNMP")

    async def browse(self, start: str | None, progress: Progress) -> list[FoundPoint]:
        return await listing.browse(self._agent, start, progress)

    async def describe(self, points: Sequence[SnmpPoint]) -> list[FoundPoint]:
        """An agent says nothing of its objects, but MIBs number their states from 1 (RFC 2578, section 7.1.1)."""
        doubt = "if its MIB counts states from 1, as in true(1) and false(2), it needs `on_when` ever to show off"
        return [FoundPoint({}, doubt=doubt)] * len(points)

    async def close(self) -> None:
        await self._agent.close()


def _value_or_fault(point: SnmpPoint, values: Mapping[str, Value | str]) -> float | str:
    reading = _number(values[point.oid], [point.unit] if point.unit else ["C", "kW", "%"])
    if not isinstance(reading, str):
        for oid, good in point.only_if.items():
            if isinstance(found := _number(values[oid], []), str):
                return f"`only_if` needs {oid}, but {found}"
            if found not in good:
                return f"{oid} is {found:g}, where `only_if` needs {' or '.join(f'{value:g}' for value in good)}"
        if point.scale_at:
            if isinstance(scale := _number(values[point.scale_at], []), str):
                return f"its scale cannot be read: {scale}"
            return rescaled(point, reading, scale, point.scale_is)
    return reading


def _number(value: Value | str, units: Sequence[str]) -> float | str:
    """Text may name its unit, if that is the point's: `70 F` must never pass for °C."""
    if not isinstance(value, bytes):
        return value
    text = value.decode(errors="replace")
    if not (found := _TEXT.fullmatch(text)):
        return f"it holds {text[:40]!r}, not a number"
    if found[2] and found[2] not in units:
        return f"it holds {text[:40]!r}, which needs `unit: {found[2]}`"
    return float(found[1])


class SnmpDriver:
    """SNMP v2c and v3, polled and read-only."""

    Device = SnmpDevice
    Point = SnmpPoint

    def __init__(self) -> None:
        self._pacer = Pacer()

    def link(self, device: SnmpDevice, points: Sequence[SnmpPoint]) -> SnmpLink:
        return SnmpLink(Agent(device, self._pacer), points)
