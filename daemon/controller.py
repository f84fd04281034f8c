"""The cycle. A real site, a dry run and the benchmark all run it; only the clock and the driver differ."""

import asyncio
from collections.abc import Iterable

import numpy as np

from coolward.daemon.audience import Audience
from coolward.daemon.auditor import Auditor
from coolward.daemon.bus import Bus, Drivers
from coolward.daemon.clock import Clock
from coolward.daemon.events import Intervened, Polled, Steered
from coolward.daemon.guard.decide import Permits, Proposal, State, Verdict, decide
from coolward.daemon.guard.track import Track
from coolward.daemon.installation import Installation, Mode
from coolward.daemon.ledger import HeldUnit, Ledger
from coolward.daemon.policy.advisor import Advisor
from coolward.daemon.policy.consultation import Consultation
from coolward.daemon.sensors import Sensors
from coolward.daemon.standing_orders import StandingOrders
from coolward.daemon.writer import Writer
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
    ) -> None:
        self.installation, self.site, self.drivers, self.orders = installation, installation.site, drivers, orders
        self.woken = asyncio.Event()  # something has changed that the guard should see
        self.sensors = Sensors(self.site, installation.wiring)
        self.bus = Bus(installation.wiring, self.sensors.layout, drivers, clock)
        self.bus.on_reading = self.woken.set
        self.consultation = Consultation(installation, advisor, audience, clock, self.woken.set)
        self.ledger = Ledger(installation, leftovers, self.woken.set)
        self.writer = Writer(installation, self.bus.devices, Auditor(audience, clock), self._write_failed)
        self.mode: Mode = "shadow"
        self.guard = State((Track(),) * len(self.site.knobs), overridden=self.units(orders.overridden))
        self.releasing = False
        self.snapshot: Snapshot | None = None
        self.reasons: dict[int, str] = {}  # the guard's last word, by knob
        self._audience, self._clock = audience, clock
        self._told: tuple[Proposal | None, set[tuple[int, str]]] = None, set()

    async def cycle(self, *, poll_complete: bool) -> None:
        """Runs when a poll is complete, and also in between, whenever there is news."""
        permits = self._permits()
        snapshot = self._freeze(permits)
        if poll_complete or not self.bus.waiting:
            self.consultation.ask(snapshot)
            await self._clock.overlap(self.consultation.asking)
        self.woken.clear()
        verdict = decide(self.site, self.guard, snapshot, self.consultation.proposal, self._permits())
        self._carry_out(snapshot, verdict)
        await self._clock.overlap((*self.ledger.saving, *self.writer.tasks))
        self._record(snapshot, verdict, poll_complete)

    def units(self, names: set[str]) -> frozenset[int]:
        return (
            frozenset(index for index, crac in enumerate(self.site.cracs) if crac.name in names)
            if names
            else frozenset()
        )

    def take_control(self) -> None:
        """Begins from the live values: whatever changed while we were only watching is no override."""
        tracks = tuple(Track(written_at=track.written_at) for track in self.guard.tracks)
        self.guard = self.guard._replace(tracks=tracks, held=self.guard.held | self.ledger.adopt())
        self.mode = "control"
        self.consultation.proposal, self.consultation.due = None, True

    def set_overridden(self, units: frozenset[int]) -> None:
        self.guard = self.guard._replace(held=self.guard.held - units, overridden=units)

    def _permits(self) -> Permits:
        for name in self.orders.expired():
            self.orders.lift(name)
            self.orders.save()
            self._audience.tell(Steered(self._clock.wall(), "coolward", f"the hold on {name} expired"))
        return Permits(self.mode == "control", self.units(self.orders.held_off), self.ledger.recorded)

    def _freeze(self, permits: Permits) -> Snapshot:
        movable = np.array([permits.control and crac.control for crac in self.site.cracs])
        for unit in permits.on_hold | self.guard.overridden:
            movable[unit] = False
        stale_after_s = max(self.site.limits.stale_after_s, 1.5 * self.site.poll_interval_s)
        return self.sensors.freeze(self._clock.now(), *self.bus.latest(stale_after_s), movable)

    def _carry_out(self, snapshot: Snapshot, verdict: Verdict) -> None:
        self.snapshot, self.guard = snapshot, verdict.state
        if snapshot.fire:
            self.writer.drop_queued()
        self.writer.send(verdict)
        self.ledger.keep(self.guard.held | self.writer.commanded, self.guard.room.dew_floor_c)
        overridden = {self.site.cracs[unit].name for unit in self.guard.overridden}
        if overridden != self.orders.overridden:
            for unit in self.units(overridden - self.orders.overridden):
                self.writer.withdraw(unit)
            self.orders.overridden = overridden
            self.orders.save()

    def _record(self, snapshot: Snapshot, verdict: Verdict, poll_complete: bool) -> None:
        at, proposal = self._clock.wall(), self.consultation.proposal
        if self._told[0] is None or proposal is None or self._told[0].expires_at != proposal.expires_at:
            self._told = proposal, set()
            self.reasons = {}
        for index, proposed, allowed, reason in verdict.changes:
            if (index, reason) not in self._told[1]:
                self._told[1].add((index, reason))
                unit, kind, _ = self.site.knobs[index]
                self._audience.tell(Intervened(at, self.site.cracs[unit].name, kind, proposed, allowed, reason))
        self.reasons.update((ruling.knob, ruling.reason) for ruling in verdict.writes + verdict.changes)
        if poll_complete:
            arm, block = self.consultation.trial_block()
            self._audience.tell(Polled(at, snapshot, self.mode, self.consultation.advisor.proposing(arm), arm, block))

    def _write_failed(self, knob: int, error: DeviceError) -> None:
        tracks = list(self.guard.tracks)
        if isinstance(error, OutrankedError):
            tracks[knob] = tracks[knob]._replace(sent=(), ignored=False)
            self.set_overridden(self.guard.overridden | {self.site.knobs[knob][0]})
            self.writer.refusals.pop(knob)
            self.woken.set()
        else:
            tracks[knob] = tracks[knob]._replace(failed=True)
        self.guard = self.guard._replace(tracks=tuple(tracks))

    async def close(self) -> None:
        await self.consultation.close()
        await self.writer.drain()
        await asyncio.gather(*self.ledger.saving)
        await self.bus.close()
