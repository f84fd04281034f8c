"""The driver contract. A driver moves raw numbers; `PointConfig` turns them into °C, kW and percent."""

import math
from argparse import Namespace
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, Self, runtime_checkable

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from coolward.plugins.base import Array, Options

Unit = Literal["C", "F", "K", "W", "kW", "MW", "%", "Pa", "inH2O"]

# value = reading × gain + zero
_CONVERSIONS: dict[Unit | None, tuple[float, float]] = {
    "F": (5 / 9, -160 / 9),
    "K": (1, -273.15),
    "W": (1e-3, 0),
    "MW": (1e3, 0),
    "inH2O": (249.089, 0),
}


def _beside_site_file(path: Path, info: ValidationInfo) -> Path:
    context = info.context or {}
    context.get("named", set()).add(path)  # for a backup
    return Path(context.get("folder", ""), path.expanduser()).absolute()


SitePath = Annotated[Path, AfterValidator(_beside_site_file)]


class DeviceError(Exception):
    """A device cannot be reached, or refused. After a write, the outcome is unknown."""


class OutrankedError(DeviceError):
    """The device took the write, but another controller's value prevails."""


class DeviceConfig(Options):
    """A device's keys in the site file. They are stored with the held units, so they name secrets and hold none."""

    driver: str
    timeout_s: float = Field(2, gt=0, le=60, description="the longest wait for one reply")
    report_every_s: float | None = Field(None, gt=0, description="how often the inlet sensors behind it report")

    @property
    def location(self) -> str:
        """Two devices with the same one are the same device."""
        return self.model_dump_json(exclude=set(DeviceConfig.model_fields) - {"driver"}, exclude_defaults=True)


class PointConfig(Options):
    """A point's keys in the site file. A driver's subclass adds the address."""

    scale: float = Field(1, description="what one raw count is worth, in `unit`")
    offset: float = Field(0, description="added after scaling, in `unit`")
    unit: Unit | None = Field(None, description="°C, kW, Pa or percent unless given")
    invalid: tuple[float, ...] = Field((), description="raw values by which the device says that it has no reading")
    on_when: tuple[float, ...] = Field((), description="the raw values of a status that mean on; otherwise any but 0")

    _is_interlock: bool = False

    @field_validator("scale")
    @classmethod
    def _not_zero(cls, scale: float) -> float:
        if scale == 0:
            raise ValueError("a scale of 0 would make every reading the same")
        return scale

    @property
    def gain(self) -> float:
        return self.scale * _CONVERSIONS.get(self.unit, (1, 0))[0]

    @property
    def zero(self) -> float:
        """The value of a raw 0: value = raw × gain + zero."""
        gain, zero = _CONVERSIONS.get(self.unit, (1, 0))
        return self.offset * gain + zero

    @property
    def whole(self) -> bool:
        """Whether the device holds only whole raw numbers."""
        return False

    @property
    def raw_range(self) -> tuple[float, float]:
        return -math.inf, math.inf

    @property
    def location(self) -> str:
        """The address alone, for people."""
        address = self.model_dump(exclude=set(PointConfig.model_fields), exclude_unset=True)
        return " ".join(f"{key} {value}" for key, value in address.items())

    @property
    def footprint(self) -> Collection[object]:
        """The parts of the device that a write changes. No two setpoints may share one."""
        return [self.location]

    def as_meter(self) -> Self:
        """Any power is plausible, so the usual codes for no reading, a full register, are `invalid` unasked."""
        low, high = self.raw_range
        codes = (high, high // 2 if low == 0 else low) if self.whole and 0x7FFF <= high < math.inf else ()
        return self.model_copy(update={"invalid": (*self.invalid, *codes)}) if codes else self

    def as_interlock(self) -> Self:
        point = self.as_state().model_copy()
        point._is_interlock = True
        return point

    def counts_even_if_forced(self, raw: float) -> bool:
        """A forced value no longer follows its source. But an interlock that someone has forced on is on."""
        return self._is_interlock and (raw in self.on_when if self.on_when else abs(raw) > 0)

    def as_state(self) -> Self:
        """The point as a setpoint or a status, which may rightly stand unchanged for months."""
        return self

    @property
    def writable(self) -> bool:
        return True

    def alternatives(self) -> Mapping[str, "PointConfig"]:
        """Addresses that the user may have meant, each under its cure, for `check` to try on a bad point."""
        return {}


class Reading(NamedTuple):
    raw: Array  # in the order of the link's points; NaN where the quality is bad
    faults: Mapping[int, str]  # why, by the point's index


class Link(Protocol):
    """One device. It connects when it needs to, keeps to its timeout, and never sends a write twice."""

    async def read(self) -> Reading:
        """Raises `DeviceError` if the whole device is out of reach. One read runs at a time; writes may overlap it."""

    async def write(self, point: Any, raw: float) -> float:
        """Returns the raw value read back, or NaN if none could be. `point` need not be one that is polled."""

    async def close(self) -> None: ...


@runtime_checkable
class Relinquishing(Protocol):
    """A link whose writes outlive the writer until they are withdrawn."""

    async def relinquish(self, point: Any) -> bool:
        """Returns False for a point that keeps only its last value: release then writes the fallback."""


@runtime_checkable
class Sharing(Protocol):
    """A link that waits for its turn on a line, and so may take that many times longer before it counts as stuck."""

    @property
    def sharers(self) -> int:
        """The links on its line, itself included."""


class Driver(Protocol):
    """Built once, with no arguments, so that its links can share a connection."""

    Device: ClassVar[type[DeviceConfig]]
    Point: ClassVar[type[PointConfig]]

    def link(self, device: Any, points: Sequence[Any]) -> Link:
        """Touches no network."""


@runtime_checkable
class DryRunning(Protocol):
    """A driver that `coolward run --driver NAME` can run in place of a site."""

    @staticmethod
    def dry_run(args: Namespace) -> int:
        """Takes the flags of `run`, and returns its exit status. It touches no device and no site's state."""
