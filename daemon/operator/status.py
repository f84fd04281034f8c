"""What a running daemon shows of itself, and how it is steered. The command line and HTTP share both."""

from typing import Any, Literal, Protocol

from pydantic import BaseModel

from coolward.daemon.config.installation import Mode
from coolward.daemon.events import Alarm, Arm
from coolward.daemon.guard.ownership import Owner
from coolward.daemon.runtime.situation import Situation
from coolward.plugins.catalogue import Equipment


class Order(BaseModel):
    """A hold or a mute."""

    reason: str
    who: str
    until: float | None  # seconds since 1970; None lasts until it is lifted


class SetpointStatus(BaseModel):
    live: float | None  # on a unit that controls on return air, all three are return temperatures
    proposed: float | None
    fallback: float
    reason: str  # the guard's last word on it
    owner: Owner = Owner.LOCAL
    unit: str


class CracStatus(BaseModel):
    """A unit or, after all the units, a group, the chilled water or watched equipment."""

    name: str
    state: Literal["free", "held", "returning", "on hold", "overridden", "not controlled"]
    controls_on: Literal["supply", "return"]
    running: bool
    supply_c: float | None
    return_c: float | None
    setpoints: dict[str, SetpointStatus]  # by `Kind`
    hold: Order | None
    readings: dict[str, tuple[float | None, str]] = {}  # its other sensors, by key, each with its unit
    equipment: Equipment = Equipment.CRAC
    units: list[str] = []  # of a group, or served by the water
    standby: bool = False  # it is stopped, and that is in order
    summary: str = ""  # its setpoints as they were last read, and whose they are


class Status(BaseModel):
    site: str
    mode: Mode
    filed_mode: Mode | None = None  # the site file's, where an operator has switched to the other
    policy: str  # the one that is proposing
    chosen_policy: str  # differs after a takeover
    policies: list[str]  # installed
    simulated: str | None
    arm: Arm | None
    safety: Literal["starting", "safe", "unsure", "critical", "blind", "hot", "emergency", "fire"]
    at: float  # the daemon's wall clock
    poll_age_s: float | None
    max_inlet_c: float | None
    headroom_k: float | None  # the least distance from an inlet to its redline
    reason: str  # the last proposal's
    details: dict[str, Any]  # the last proposal's
    cracs: list[CracStatus]
    alarms: list[Alarm]
    summary: str = ""  # what `safety` rests on
    racks_watched: int = 0  # those that have an inlet which is not muted
    racks_read: int = 0  # of those, the ones that gave a good reading at their last poll
    hottest_rack: str | None = None  # that of `max_inlet_c`
    worst_rack: str | None = None  # that of `headroom_k`
    can_steer: int = 0  # the units that would follow the policy now
    mutes: dict[str, Order] = {}  # by sensor


class Steering(Protocol):
    """A refusal is a `CoolwardError`. `who` goes into the audit trail."""

    def situation(self) -> Situation: ...

    def status(self) -> Status: ...

    async def set_policy(self, name: str, options: dict[str, Any], who: str, lasting: bool = True) -> None:
        """A `lasting` choice outlasts a restart."""

    async def set_mode(self, mode: Mode, who: str) -> dict[str, str | None]:
        """Shadow mode hands every held unit back: by name, None if it confirmed, or else what went wrong."""

    async def hold(self, crac: str, reason: str, hours: float | None, who: str) -> str | None:
        """Hands the unit back first: None if it confirmed, or else what went wrong."""

    async def resume(self, crac: str | None, who: str) -> None:
        """Ends a hold or an override, on every unit if `crac` is None."""

    async def mute(self, sensor: str, reason: str, hours: float | None, who: str) -> list[str]:
        """Returns the sensors that `sensor` stands for."""

    async def unmute(self, sensor: str, who: str) -> list[str]: ...
