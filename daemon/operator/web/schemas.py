"""What the API takes and gives, besides `Status`. A figure that is not known is null."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from coolward.daemon.config.installation import Mode
from coolward.daemon.config.operator_settings import Tariff
from coolward.daemon.config.site_file.document import MAX_DEPTH
from coolward.daemon.operator.status import Order, Status
from coolward.daemon.operator.web.tokens import Holder
from coolward.plugins import Options, Site

Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class Change(Options):
    model_config = ConfigDict(defer_build=False)  # built late, FastAPI's wrapper of it logs a warning

    who: Name | None = Field(None, description="a name for the audit trail, which also gets the client's address")


class PolicyChange(Change):
    name: Name
    options: dict[str, Any] = Field(default_factory=dict)

    @field_validator("options")
    @classmethod
    def _shallow(cls, options: dict[str, Any]) -> dict[str, Any]:
        level = list(options.values())
        for _ in range(MAX_DEPTH):
            nests = (
                each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
            )
            level = [item for nest in nests for item in nest]
        if level:
            raise ValueError(f"they are nested more than {MAX_DEPTH} deep")
        return options


class ModeChange(Change):
    mode: Mode


class OrderChange(Change):
    seen: list[Order] | None = Field(
        None, description="the holds or mutes that the client knows of; it is refused if it would end any other"
    )


class HoldChange(OrderChange):
    crac: Name
    reason: Words
    hours: float | None = Field(None, gt=0, le=24 * 366, description="null lasts until it is resumed")


class ResumeChange(OrderChange):
    crac: Name | None = Field(None, description="null resumes every unit")


class UnmuteChange(OrderChange):
    sensor: Name = Field(description="a rack, RACK/N for one inlet, or a unit's sensor, such as crac-1/supply")


class MuteChange(UnmuteChange):
    reason: Words
    hours: float | None = Field(None, gt=0, le=24 * 366, description="null lasts until it is unmuted")


class HandedBack(BaseModel):
    units: dict[str, str | None] = Field(description="each unit that was held: null if it confirmed, or else why not")
    setpoints: dict[str, str] = Field(
        description="every unit: its setpoints as they were then read, and whose they are"
    )
    states: dict[str, str] = Field(description="every unit: its `state`, as in the status")


class Hall(BaseModel):
    site: Site
    tariff: Tariff
    time_zone: str
    filed_options: dict[str, list[str]] = Field(description="the site file's policy, and the names of its options")


class Power(BaseModel):
    it_kw: float | None
    it_metered: bool
    cooling_kw: float | None
    cooling_metered: bool
    fallback_kw: float | None = Field(description="an estimate of `cooling_kw` at the fallback setpoints")
    saving_low_kw: float | None = Field(description="with `saving_high_kw`, the range of the difference")
    saving_high_kw: float | None


@dataclass(slots=True)
class Doubt:  # not a model: a silent gateway makes thousands
    quality: Literal["late", "suspect", "frozen", "stale", "bad", "muted"]
    value: float | None


class Reading(BaseModel):
    name: str
    value: float | None
    unit: str
    quality: Literal["good", "late", "suspect", "frozen", "stale", "bad", "muted"]


class Live(BaseModel):
    """Lists follow the order of the site's racks, and are empty before the first poll."""

    edition: str = Field(description="changes when the site may have, as on a reload")
    signed_in: Holder | None = Field(description="whose token came with the request; the shared one has no name")
    status: Status = Field(description="without the large `details`: `influence`, `guessed_racks`, `what_if`")
    healthy: bool = Field(description="whether the cycle is polling on time")
    faults: dict[str, str | None] = Field(description="why history or the webhook is failing")
    inlet_c: list[float | None] = Field(description="rack by rack, as many for each as its `inlets`")
    rack_kw: list[float | None]
    doubts: dict[str, Doubt] = Field(description="by name, each sensor whose reading is not good, and what it gave")
    power: Power | None


class Problem(BaseModel):
    detail: str
