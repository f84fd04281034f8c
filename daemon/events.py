"""What the daemon tells its observers: the log, history, the page, a benchmark's score.

`at` is seconds since 1970 on the wall clock, which can step; `Snapshot.time_s` cannot.
"""

from dataclasses import dataclass
from typing import Literal

from coolward.daemon.config.installation import Mode
from coolward.daemon.guard.reasons import Reason
from coolward.plugins import Kind, Setpoints, Snapshot

Arm = Literal["policy", "baseline"]
AlarmKey = tuple[str, str]  # its code and its subject

_LIMITS_ON_A_POLICY = (Reason.RANGE, Reason.STEP, Reason.HEADROOM, Reason.MODEL)
_LONGEST_REASON = 300  # of a policy's, as it is copied to each write


@dataclass(frozen=True, slots=True)
class Polled:
    """Once a poll interval."""

    at: float
    snapshot: Snapshot
    mode: Mode
    policy: str  # the one that is proposing: trim-respond after a takeover
    arm: Arm | None  # in a trial
    block: int | None  # the trial block's number; blocks 2n and 2n + 1 are a pair, with one of each arm


@dataclass(frozen=True, slots=True)
class Proposed:
    """A decision, or an early answer that adds cooling."""

    at: float
    policy: str
    setpoints: Setpoints
    decision_ms: float
    early: bool


@dataclass(frozen=True, slots=True)
class Intervened:
    """The guard did other than the policy asked. Told once a proposal for each setpoint and reason."""

    at: float
    crac: str
    kind: Kind
    proposed: float  # NaN if nothing was
    allowed: float
    reason: str


@dataclass(frozen=True, slots=True)
class Writing:
    """A write is about to go out. It waits briefly for `Observer.flushed`."""

    at: float
    id: str
    crac: str
    kind: Kind
    old: float
    new: float
    reason: str  # the guard's

    def full_reason(self, proposed: Proposed | None) -> str:
        """One that follows the last proposal has the policy's own reason, and any limit that the guard put on it."""
        limited = self.reason in _LIMITS_ON_A_POLICY
        kind = Kind.FAN if self.kind is Kind.PRESSURE else self.kind  # a policy may move the one by the other
        if not proposed or proposed.setpoints.of(kind) is None or not (limited or self.reason == Reason.POLICY):
            return self.reason
        said = f"{proposed.policy}: {proposed.setpoints.reason[:_LONGEST_REASON] or 'no reason given'}"
        return f"{said} (the guard's limit: {self.reason})" if limited else said


@dataclass(frozen=True, slots=True)
class Written:
    at: float
    id: str  # of its `Writing`
    read_back: float  # NaN if none
    error: str | None


@dataclass(frozen=True, slots=True)
class Alarm:
    code: str  # such as "emergency"
    subject: str  # the unit, rack or device; empty for the hall
    severity: Literal["warning", "critical"]
    happened: str
    did: str
    to_do: str
    since: float = 0  # when it began
    racks: tuple[str, ...] = ()  # those that it affects, where it is not the whole hall

    @property
    def key(self) -> AlarmKey:
        return self.code, self.subject


@dataclass(frozen=True, slots=True)
class Alarmed:
    at: float
    alarm: Alarm
    active: bool  # False when it clears


@dataclass(frozen=True, slots=True)
class Steered:
    at: float
    who: str
    what: str


Event = Polled | Proposed | Intervened | Writing | Written | Alarmed | Steered


class Observer:
    def notice(self, event: Event) -> None:
        """Runs inside the cycle, so it must not block."""

    async def flushed(self) -> None:
        """Returns once what was noticed would survive a kill."""
