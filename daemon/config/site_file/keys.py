"""The site file's own keys. A driver's models give those of a device and of a point's address."""

from typing import Any, Literal, TypeVar

from pydantic import ConfigDict, Field, create_model

from coolward.daemon.config.installation import DEFAULT_POLICY, DEFAULT_STATE_DIR, Mode
from coolward.plugins import Kind, Limits, Options, ServerFans, SitePath
from coolward.plugins.catalogue import STATUS, Equipment, Point
from coolward.plugins.physics import PAPER_FAN_KW, PAPER_FLOW_M3S
from coolward.plugins.site import CoolingKind

MAX_RACKS = 20_000
MAX_CRACS = 1_000
MAX_POINTS = 100_000  # inlets in all, and rows of a point list
MAX_INLETS = 32  # of one rack

Points = Any  # checked apart, by the driver of each point's device


class Keys(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)


Own = TypeVar("Own", bound=Keys)


class SiteKeys(Keys):
    name: str | None = Field(None, min_length=1)
    mode: Mode = "shadow"
    policy: Any = DEFAULT_POLICY
    model: SitePath | None = None
    state_dir: SitePath = DEFAULT_STATE_DIR
    poll_interval_s: float = Field(10, ge=0.001, le=3600)
    control_interval_s: float = Field(300, ge=0.001, le=86400)
    limits: Limits = Field(default_factory=Limits)
    cooling: CoolingKind | None = None
    cop: tuple[float, float, float] | None = None
    server_fans: ServerFans = Field(default_factory=ServerFans)
    devices: Any = None
    cracs: Any = None
    racks: Any = None
    groups: Any = None
    water: Any = None
    watched: Any = None
    meters: Any = None
    interlocks: Any = None
    outdoor: Any = None
    point_lists: Any = None


class _Owner(Keys):
    device: str | None = None


class OwnCracKeys(_Owner):
    profile: str | None = None
    control: bool = True
    controls_on: Literal["supply", "return"] | None = None
    cooling: CoolingKind | None = None
    at_m: tuple[float, float] | None = None
    fan_kw: float = Field(PAPER_FAN_KW, ge=0, le=1000)
    airflow_m3s: float = Field(PAPER_FLOW_M3S, gt=0, le=1000)
    capacity_kw: float | None = Field(None, gt=0, le=10_000)
    heartbeat: Points = None
    return_setpoint: Points = None


class OwnRackKeys(_Owner):
    profile: str | None = None
    redline_c: float | None = Field(None, ge=15, le=45)
    allowable_c: float | None = Field(None, ge=15, le=55)
    row: str | None = None
    at_m: tuple[float, float] | None = None
    tenant: str | None = Field(None, min_length=1, max_length=100)
    liquid_pct: float = Field(0, ge=0, le=100)
    humidity_min_pct: float | None = Field(None, ge=0, le=100)
    humidity_max_pct: float | None = Field(None, ge=0, le=100)
    report_every_s: float | None = Field(None, gt=0)


class OwnWaterKeys(_Owner):
    control: bool = True


class OwnGroupKeys(OwnWaterKeys):
    units: tuple[str, ...] = Field(min_length=1, description="the names of its units")
    min_running: int | None = Field(None, ge=1)
    supply_setpoint: Points = None
    fan_setpoint: Points = None


def _with_points(own: type[Own], equipment: Equipment) -> type[Own]:
    points: dict[str, Any] = {str(point): (Points, Field(None, alias=point.spec.key)) for point in equipment.points}
    return create_model(own.__name__, __base__=own, **points)


CRAC_POINTS = {point.spec.key: point for point in Equipment.CRAC.points} | {"return_setpoint": Kind.TEMPERATURE}
CracKeys, RackKeys = _with_points(OwnCracKeys, Equipment.CRAC), _with_points(OwnRackKeys, Equipment.RACK)
SHARED_KEYS: dict[Equipment, type[Keys]] = {
    Equipment.GROUP: _with_points(OwnGroupKeys, Equipment.GROUP),
    Equipment.WATER: _with_points(OwnWaterKeys, Equipment.WATER),
    Equipment.WATCHED: _with_points(_Owner, Equipment.WATCHED),
}
HALL_KEYS = {equipment: _with_points(_Owner, equipment) for equipment in Equipment if not equipment.is_named}
# A point list's signals: by whose they are, and by their words there.
SIGNALS: dict[str, dict[str, Point]] = {
    "rack": {point.spec.key.removesuffix("s"): point for point in Equipment.RACK.points},
    "crac": CRAC_POINTS,
    "hall": {str(point): point for equipment in HALL_KEYS for point in equipment.points},
}


class SetpointKeys(Keys):
    """Each kind's model names the three by its unit, as `min_c`, `max_c` and `fallback_c`."""

    low: float
    high: float
    fallback: float
    resolution: float | None = Field(None, gt=0)
    readback: Points = None
    group_wide: bool = False


class CommandKeys(Keys):
    """A command is 0 or 1, and its fallback is 1."""

    readback: Points = None


def _setpoint_keys(kind: Kind) -> type[Keys]:
    quantity, (least, most) = kind.spec.quantity, kind.spec.plausible
    if quantity is STATUS:
        return CommandKeys
    bounds: dict[str, Any] = {"ge": least, "le": 100 if quantity.suffix == "pct" else most}
    unit = f"in {quantity.symbol} whatever the point's unit"
    keys: dict[str, Any] = {
        "low": Field(alias=f"min_{quantity.suffix}", description=f"the least that may be written, {unit}", **bounds),
        "high": Field(alias=f"max_{quantity.suffix}", description=f"the most that may be written, {unit}", **bounds),
        "fallback": Field(alias=f"fallback_{quantity.suffix}", description="the safe value, for a hand-back"),
    }
    fields: dict[str, Any] = {name: (float, field) for name, field in keys.items()}
    return create_model("SetpointKeys", __base__=SetpointKeys, **fields)


SETPOINT_KEYS = {kind: _setpoint_keys(kind) for kind in Kind}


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
