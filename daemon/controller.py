"""The cycle. A real site, a dry run and the benchmark all run it; only the clock and the driver differ."""

import asyncio
from collections.abc import Collection, Iterable
from functools import partial

import numpy as np

from coolward.daemon.audience import Audience
from coolward.daemon.auditor import Auditor
from coolward.daemon.bus import Bus, Drivers
from coolward.daemon.clock import Clock
from coolward.daemon.events import Intervened, Polled, Steered
from coolward.daemon.field.health import Health, Readings
from coolward.daemon.field.layout import Layout
from coolward.daemon.field.snapshots import Snapshots
from coolward.daemon.guard import ownership
from coolward.daemon.guard.decide import (
    Permits,
    Ruling,
    State,
    Verdict,
    decide,
    is_still_wanted,
    setpoints_of,
    units_owned,
)
from coolward.daemon.guard.ownership import Owner, Track
from coolward.daemon.guard.room import Room
from coolward.daemon.installation import Installation
from coolward.daemon.policy.advisor import Advisor
from coolward.daemon.policy.consultation import Consultation
from coolward.daemon.state import sensor_memory
from coolward.daemon.state.ledger import Ledger
from coolward.daemon.state.orders import Orders
from coolward.daemon.state.record import Record
from coolward.daemon.state.stored import Keeper
from coolward.daemon.writer import Writer
from coolward.plugins import DeviceError, Signal, Snapshot

_REMEMBER_INTERVALS = 2  # between two saves of what is known of the sensors


class Controller:
    def __init__(
        self,
        installation: Installation,
        drivers: Drivers,
        advisor: Advisor,
        orders: Orders,
        record: Record,
        audience: Audience,
        clock: Clock,
        bus: Bus | None = None,
    ) -> None:
        site, wiring = installation.site, installation.wiring
        self.installation, self.site, self.drivers, self.orders = installation, site, drivers, orders
        self.woken = asyncio.Event()  # something has changed that the guard should see
        self.layout = Layout(site, wiring)
        self.bus = bus or Bus(wiring, self.layout, drivers, clock)
        self.bus.on_reading = self.woken.set
        self.health = Health(site, wiring, self.layout)
        self.consultation = Consultation(installation, advisor, audience, clock, self._check_setpoints)
        self.ledger = Ledger(installation, clock, self._check_setpoints)
        self.auditor = Auditor(audience, clock)
        self._writer = Writer(installation, self.bus, self.auditor, self._is_wanted, self._written)
        self._snapshots = Snapshots(site, wiring, self.layout, record.interlocks_on)
        self._sensor_keeper = Keeper[object]()
        self._audience, self._clock = audience, clock

        outputs = (self.bus.devices[wiring.outputs[unit, kind].device] for unit, kind, _ in site.knobs)
        setpoints = setpoints_of(site, {knob for knob, device in enumerate(outputs) if device.ranks_writers})
        self.guard = State(setpoints, tuple(map(ownership.taken_over, setpoints, self.ledger.take_over(record))))
        orders.follow(installation, lambda: list(self.health.sensors.identities.values()))
        self.stopping = False
        # Of the last cycle.
        self.readings: Readings | None = None
        self.snapshot: Snapshot | None = None
        self.verdict: Verdict | None = None
        self.permits = Permits()
        self.reasons: dict[int, str] = {}  # the guard's last word, by knob

        self.read_from = [wiring.live[unit, kind].device for unit, kind, _ in site.knobs]
        self._fire_devices = {point.address.device for point in wiring.inputs if point.signal is Signal.FIRE}
        self._decided_on = dict.fromkeys(self.read_from, 0)  # like `Bus.polled_at`
        self._poll_open = self._poll_overdue = False
        self._told_until: float | None = None
        self._told: set[tuple[int, str]] = set()

    def start_poll(self) -> Iterable[asyncio.Task[None]]:
        self._poll_overdue, self._poll_open = self._poll_open, True
        if self._poll_overdue:
            self.woken.set()
        return self.bus.poll().values()

    def poll_units(self) -> Iterable[asyncio.Task[None]]:
        """Only what a hand-back needs."""
        return self.bus.poll({*self.read_from, *self._fire_devices}).values()

    async def cycle(self) -> None:
        """Runs when a poll is complete, and also in between, whenever there is news."""
        permits = self._permits()
        snapshot = self._freeze(permits)
        if self._poll_overdue or not self.bus.waiting:
            self.consultation.ask(snapshot)
            await self._clock.overlap(self.consultation.asking)
        verdict = decide(self.site, self.guard, snapshot, self.consultation.proposal, permits)
        self._carry_out(snapshot, verdict, permits)
        await self._clock.overlap(self._background())
        self._record(snapshot, verdict)

    @property
    def in_control(self) -> bool:
        return not self.stopping and self.orders.mode(self.installation) == "control"

    def units(self, names: Collection[str]) -> frozenset[int]:
        return frozenset(unit for unit, crac in enumerate(self.site.cracs) if crac.name in names)

    def tracks_of(self, unit: int) -> list[Track]:
        return [self.guard.tracks[knob] for knob in self.site.knobs_of[unit]]

    def resume(self, names: Collection[str]) -> None:
        for knob in (knob for unit in self.units(names) for knob in self.site.knobs_of[unit]):
            self.guard = self.guard.with_track(knob, ownership.resumed(self.guard.tracks[knob]))

    def record(self) -> Record:
        return self.ledger.record(self.guard.tracks, self._snapshots.interlocks_on)

    async def save_record(self) -> str | None:
        """Returns why it is not saved."""
        return await self.ledger.keeper.flush(self._keep_record)

    def succeed(self, old: "Controller") -> None:
        """Takes over from the controller of the site file's last edition, beyond what the record has."""
        if old.bus is self.bus:
            room, self._snapshots.running = old.guard.room, old._snapshots.running
        else:
            room = Room(
                **{name: getattr(old.guard.room, name) for name in ("hot_since", "emergency_since", "stepped_at")}
            )
        self.guard = self.guard._replace(room=room)
        sensor_memory.recall(self.health, sensor_memory.memory_of(old.health)())

    async def come_to_rest(self) -> None:
        while busy := self._background():
            await asyncio.wait(busy)

    async def close(self) -> None:
        await self.consultation.close()
        await self._writer.drain()
        await self.come_to_rest()

    async def remember_sensors(self) -> None:
        await self._sensor_keeper.flush(partial(self._keep_sensors, "now"))

    def _background(self) -> list[asyncio.Task[None]]:
        keepers = self.ledger.keeper, self.orders.keeper, self._sensor_keeper
        return [task for tasks in (*(keeper.saving for keeper in keepers), self._writer.tasks) for task in tasks]

    def _permits(self) -> Permits:
        orders, bus = self.orders, self.bus
        for what, ended in (("hold", orders.holds.expire()), ("mute", orders.mutes.expire())):
            for name in ended:
                orders.changed()
                self._audience.tell(Steered(self._clock.wall(), "coolward", f"the {what} on {name} expired"))
        # A unit that has been rewired is first handed back at its old addresses.
        untried = {unit.name for unit in self.ledger.leftovers} - self.ledger.leftover_faults.keys()
        cracs = enumerate(self.site.cracs) if self.in_control else ()
        polled = zip(self.read_from, self._writer.ended_at, strict=True)
        return Permits(
            control=frozenset(unit for unit, crac in cracs if crac.control and crac.name not in untried),
            on_hold=self.units(orders.holds.names),
            recorded=self.ledger.recorded,
            polled=frozenset(
                knob
                for knob, (device, written) in enumerate(polled)
                if bus.polled_at[device] > max(self._decided_on[device], written)
            ),
            missed=frozenset(knob for knob, device in enumerate(self.read_from) if device in bus.outages),
            interlocks_polled=all(bus.polled_at[device] for device in self._fire_devices),
        )

    def _freeze(self, permits: Permits) -> Snapshot:
        site, now = self.site, self._clock.now()
        self._decided_on = self.bus.polled_at.copy()
        movable = np.zeros(len(site.cracs), bool)
        movable[list(permits.control - permits.on_hold - units_owned(site, self.guard.tracks, Owner.THEIRS))] = True
        stale_after_s = max(site.limits.stale_after_s, 1.5 * site.poll_interval_s)
        self.health.mute(self.orders.mutes.names)
        self.readings = self.health.screen(now, *self.bus.latest(stale_after_s, max(site.poll_interval_s, 1)))
        return self._snapshots.freeze(now, self.readings, self.health.watched, movable)

    def _check_setpoints(self) -> None:
        """A new proposal is carried out on a new reading, in case someone is at the panel."""
        self.bus.poll({device for device in self.read_from if self.bus.read_at[device] < self._clock.now()})

    def _carry_out(self, snapshot: Snapshot, verdict: Verdict, permits: Permits) -> None:
        self.woken.clear()
        self.snapshot, self.verdict, self.permits, self.guard = snapshot, verdict, permits, verdict.state
        self._writer.send(verdict)
        self._keep_record()
        self.orders.keep()
        if self.installation.state_dir and self.guard.room.seen:
            period = snapshot.time_s // max(_REMEMBER_INTERVALS * self.site.control_interval_s, 1)
            self._keep_sensors((period, self.health.inlets.distrusted))

    def _keep_record(self) -> None:
        self.ledger.keep(self.guard.tracks, self._snapshots.interlocks_on)

    def _keep_sensors(self, edition: object) -> None:
        self._sensor_keeper.keep(
            edition, partial(sensor_memory.prepare_store, self.health, self.installation.state_dir)
        )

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
            mode, policy = self.orders.mode(self.installation), self.consultation.advisor.proposing(arm)
            self._audience.tell(Polled(at, snapshot, mode, policy, arm, block))

    def _is_wanted(self, write: Ruling) -> bool:
        assert self.snapshot
        return is_still_wanted(write, self.guard.tracks[write.knob], self.snapshot)

    def _written(self, write: Ruling, outcome: float | DeviceError | None) -> None:
        before = self.guard.tracks[write.knob]
        track = ownership.after_outcome(self.guard.setpoints[write.knob], before, write.new, outcome)
        self.guard = self.guard.with_track(write.knob, track)
        if track.owner is not before.owner:
            self.woken.set()
