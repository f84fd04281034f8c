"""The cycle. A real site, a dry run and the benchmark all run it; only the clock and the driver differ."""

import asyncio
import math
from collections.abc import Iterable

import numpy as np

from coolward.daemon.audience import Audience
from coolward.daemon.auditor import Auditor
from coolward.daemon.bus import Bus, Drivers
from coolward.daemon.clock import Clock
from coolward.daemon.events import Intervened, Polled, Steered
from coolward.daemon.guard.decide import Permits, Ruling, State, Verdict, decide
from coolward.daemon.guard.track import Track, same
from coolward.daemon.installation import Installation, Mode
from coolward.daemon.ledger import HeldUnit, Ledger
from coolward.daemon.policy.advisor import Advisor
from coolward.daemon.policy.consultation import Consultation
from coolward.daemon.sensors import Sensors
from coolward.daemon.standing_orders import StandingOrders
from coolward.daemon.writer import DroppedError, Writer
from coolward.plugins import DeviceError, OutrankedError, Snapshot


class Controller:
    def __init__(
        self,
        installation: Installation,
        drivers: Drivers,
        advisor: Advisor,
        orders: StandingOrders,
        leftovers: Iterable[HeldUnit],
        audience: Audience,
        clock: Clock,
        bus: Bus | None = None,
    ) -> None:
        self.installation, self.site, self.drivers, self.orders = installation, installation.site, drivers, orders
        self.woken = asyncio.Event()  # something has changed that the guard should see
        self.sensors = Sensors(self.site, installation.wiring)
        self.bus = bus or Bus(installation.wiring, self.sensors.layout, drivers, clock)
        self.bus.on_reading = self.woken.set
        self.consultation = Consultation(installation, advisor, audience, clock, self._check_setpoints)
        self.ledger = Ledger(installation, leftovers, self.woken.set)
        self.auditor = Auditor(audience, clock)
        self.writer = Writer(installation, self.bus.devices, self.auditor, self._written)
        self.mode: Mode = "shadow"
        self.guard = State((Track(),) * len(self.site.knobs), overridden=self.units(orders.overridden))
        self.snapshot: Snapshot | None = None
        self.reasons: dict[int, str] = {}  # the guard's last word, by knob
        self.refusals: dict[int, str] = {}  # why the last write failed, by knob
        # When each unit's release ended, or inf. Until it has been read again, the guard only watches it.
        self.released_at: dict[int, float] = {}
        self._audience, self._clock = audience, clock
        self._read_from = [installation.wiring.live[unit, kind].device for unit, kind, _ in self.site.knobs]
        self._controllable = frozenset(unit for unit, crac in enumerate(self.site.cracs) if crac.control)
        self._poll_open = self._poll_overdue = False
        self._told_until: float | None = None
        self._told: set[tuple[int, str]] = set()

    def start_poll(self) -> Iterable[asyncio.Task[None]]:
        self._poll_overdue, self._poll_open = self._poll_open, True
        if self._poll_overdue:
            self.woken.set()
        return self.bus.poll().values()

    async def cycle(self) -> None:
        """Runs when a poll is complete, and also in between, whenever there is news."""
        permits = self._permits()
        snapshot = self._freeze(permits)
        if self._poll_overdue or not self.bus.waiting:
            self.consultation.ask(snapshot)
            await self._clock.overlap(self.consultation.asking)
        verdict = decide(self.site, self.guard, snapshot, self.consultation.proposal, permits)
        self._carry_out(snapshot, verdict, permits)
        await self._clock.overlap((*self.ledger.saving, *self.writer.tasks))
        self._record(snapshot, verdict)

    def units(self, names: set[str]) -> frozenset[int]:
        return frozenset(unit for unit, crac in enumerate(self.site.cracs) if crac.name in names)

    def set_overridden(self, units: frozenset[int]) -> None:
        self.guard = self.guard._replace(held=self.guard.held - units, overridden=units)

    def set_track(self, knob: int, track: Track) -> None:
        self.guard = self.guard._replace(tracks=(*self.guard.tracks[:knob], track, *self.guard.tracks[knob + 1 :]))

    def keep_record(self) -> None:
        self.ledger.keep(self.guard.held | self.writer.commanded, self.guard.room.dew_floor_c)

    async def close(self) -> None:
        await self.consultation.close()
        await self.writer.drain()
        await asyncio.gather(*self.ledger.saving)

    def _permits(self) -> Permits:
        for name in self.orders.expired():
            self.orders.lift(name)
            self.orders.save()
            self._audience.tell(Steered(self._clock.wall(), "coolward", f"the hold on {name} expired"))
        control = self._controllable.difference(self.released_at) if self.mode == "control" else frozenset()
        decided_at, read_at = self.snapshot.time_s if self.snapshot else -math.inf, self.bus.read_at
        unchecked = frozenset(knob for knob, device in enumerate(self._read_from) if read_at[device] < decided_at)
        return Permits(control, self.units(self.orders.held_off), self.ledger.recorded, unchecked)

    def _freeze(self, permits: Permits) -> Snapshot:
        movable = np.zeros(len(self.site.cracs), bool)
        movable[list(permits.control - permits.on_hold - self.guard.overridden)] = True
        stale_after_s = max(self.site.limits.stale_after_s, 1.5 * self.site.poll_interval_s)
        return self.sensors.freeze(self._clock.now(), *self.bus.latest(stale_after_s), movable)

    def _check_setpoints(self) -> None:
        """A new proposal is carried out on a new reading, in case someone is at the panel."""
        self.bus.poll({device for device in self._read_from if self.bus.read_at[device] < self._clock.now()})

    def _carry_out(self, snapshot: Snapshot, verdict: Verdict, permits: Permits) -> None:
        self.woken.clear()
        self.snapshot, self.guard = snapshot, verdict.state
        overridden = {self.site.cracs[unit].name for unit in self.guard.overridden}
        if overridden != self.orders.overridden:
            self.writer.withdraw(self.units(overridden - self.orders.overridden))
            self.orders.overridden = overridden
            self.orders.save()
        self.writer.drop_queued(permits.control if snapshot.fire else permits.on_hold)
        self.writer.send(verdict)
        self.keep_record()
        self.released_at = {
            unit: at
            for unit, at in self.released_at.items()
            if any(self.bus.read_at[self._read_from[knob]] < at for knob in self.site.knobs_of[unit])
        }

    def _record(self, snapshot: Snapshot, verdict: Verdict) -> None:
        at, proposal = self._clock.wall(), self.consultation.proposal
        if (until := proposal.expires_at if proposal else None) != self._told_until:
            self._told_until, self._told, self.reasons = until, set(), {}
        for knob, proposed, allowed, reason in verdict.changes:
            if (knob, reason) not in self._told:
                self._told.add((knob, reason))
                unit, kind, _ = self.site.knobs[knob]
                self._audience.tell(Intervened(at, self.site.cracs[unit].name, kind, proposed, allowed, str(reason)))
        self.reasons.update((ruling.knob, str(ruling.reason)) for ruling in verdict.writes + verdict.changes)
        if self._poll_overdue or (self._poll_open and not self.bus.waiting):
            self._poll_overdue, self._poll_open = False, self.bus.waiting
            arm, block = self.consultation.trial_block()
            self._audience.tell(Polled(at, snapshot, self.mode, self.consultation.advisor.proposing(arm), arm, block))

    def _written(self, write: Ruling, outcome: float | DeviceError) -> None:
        (unit, _, knob), track = self.site.knobs[write.knob], self.guard.tracks[write.knob]
        self.refusals.pop(write.knob, None)
        if isinstance(outcome, DroppedError | OutrankedError):
            sent = tuple(value for value in track.sent if value != write.new)
            track = track._replace(sent=sent, failed=True, ignored=False)
            if isinstance(outcome, OutrankedError) and unit not in self.guard.overridden:
                self.set_overridden(self.guard.overridden | {unit})
                self.woken.set()
        elif isinstance(outcome, DeviceError):
            self.refusals[write.knob] = str(outcome)
            track = track._replace(failed=True)
        elif (
            track.sent
            and math.isfinite(outcome)
            and not any(same(knob, outcome, known) for known in (track.value, *track.sent))
        ):
            # The unit has rounded or clamped our value: that is no override.
            track = track._replace(sent=(outcome, *track.sent))
        self.set_track(write.knob, track)
