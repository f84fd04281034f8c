"""The site file's own keys. A driver's models give those of a device and of a point's address."""

from typing import Any, Literal, NamedTuple

from pydantic import ConfigDict, Field

from coolward.daemon.installation import DEFAULT_POLICY, DEFAULT_STATE_DIR, Mode
from coolward.plugins import Limits, Options, SitePath
from coolward.plugins.physics import PAPER_COP, PAPER_FAN_KW, PAPER_FLOW_M3S

MAX_RACKS = 20_000
MAX_CRACS = 1_000
MAX_POINTS = 100_000  # inlets in all, and rows of a point list
MAX_INLETS = 32  # of one rack

Points = Any  # checked apart, by the driver of each point's device


class Keys(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class SiteKeys(Keys):
    name: str | None = Field(None, min_length=1)
    mode: Mode = "shadow"
    policy: Any = DEFAULT_POLICY
    model: SitePath | None = None
    state_dir: SitePath = DEFAULT_STATE_DIR
    poll_interval_s: float = Field(10, ge=0.001, le=3600)
    control_interval_s: float = Field(300, ge=0.001, le=86400)
    limits: Limits = Field(default_factory=Limits)
    cop: tuple[float, float, float] = PAPER_COP
    devices: Any = None
    cracs: Any = None
    racks: Any = None
    meters: Any = None
    interlocks: Any = None
    point_lists: Any = None


class CracKeys(Keys):
    device: str | None = None
    profile: str | None = None
    control: bool = True
    controls_on: Literal["supply", "return"] | None = None
    fan_kw: float = Field(PAPER_FAN_KW, ge=0, le=1000)
    airflow_m3s: float = Field(PAPER_FLOW_M3S, gt=0, le=1000)
    supply: Points = None
    return_: Points = Field(None, alias="return")
    humidity: Points = None
    power: Points = None
    running: Points = None
    alarm: Points = None
    heartbeat: Points = None
    supply_setpoint: Points = None
    return_setpoint: Points = None
    fan_setpoint: Points = None
    humidity_setpoint: Points = None


class RackKeys(Keys):
    device: str | None = None
    profile: str | None = None
    redline_c: float | None = Field(None, ge=15, le=45)
    row: str | None = None
    humidity_min_pct: float | None = Field(None, ge=0, le=100)
    humidity_max_pct: float | None = Field(None, ge=0, le=100)
    report_every_s: float | None = Field(None, gt=0)
    inlets: Points = None
    humidity: Points = None
    age: Points = None
    link: Points = None
    battery: Points = None
    power: Points = None


class MeterKeys(Keys):
    device: str | None = None
    it: Points = None
    cooling: Points = None


class InterlockKeys(Keys):
    device: str | None = None
    fire: Points = None
    leak: Points = None


class Span(NamedTuple):
    low: float
    high: float
    fallback: float


class SetpointKeys(Keys):
    resolution: float | None = Field(None, gt=0)
    readback: Points = None


class CelsiusKeys(SetpointKeys):
    min_c: float = Field(ge=5, le=50, description="the coldest that may be written, in °C whatever the point's unit")
    max_c: float = Field(ge=5, le=50, description="the warmest that may be written, in °C whatever the point's unit")
    fallback_c: float = Field(description="the safe value, written when coolward hands the unit back")

    @property
    def span(self) -> Span:
        return Span(self.min_c, self.max_c, self.fallback_c)


class PercentKeys(SetpointKeys):
    min_pct: float = Field(ge=0, le=100, description="the least that may be written")
    max_pct: float = Field(gt=0, le=100, description="the most that may be written")
    fallback_pct: float = Field(description="the safe value, written when coolward hands the unit back")

    @property
    def span(self) -> Span:
        return Span(self.min_pct, self.max_pct, self.fallback_pct)


class HeartbeatKeys(Keys):
    every_s: float = Field(gt=0, description="how often to write it, well inside the unit's own timeout")
    values: tuple[float, ...] = Field((0, 1), min_length=1)


class PointListKeys(Keys):
    file: SitePath = Field(description="a CSV file or a workbook")
    sheet: str | None = None
    device: str | None = None


class ProfileKeys(Keys):
    description: str = ""
    source: str = ""
    driver: str = Field(description="the driver that its addresses are for")
    device: dict[str, Any] = Field(default_factory=dict)
    points: dict[str, dict[str, Any]] = Field(description="each point by name, as in a site file")
