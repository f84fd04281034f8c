"""Owns a site's controller: starts it, steers it, replaces it on a reload, and hands the units back."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Any

from coolward.daemon.clock import Clock
from coolward.daemon.config.installation import Installation, Mode
from coolward.daemon.events import Observer, Steered
from coolward.daemon.field.bus import Drivers
from coolward.daemon.field.release import joined, pauses_s
from coolward.daemon.guard.decide import with_groups
from coolward.daemon.guard.ownership import QUICK_TRIES
from coolward.daemon.operator.alarms.board import AlarmBoard
from coolward.daemon.operator.describe import describe, hand_back_fault
from coolward.daemon.operator.status import Status
from coolward.daemon.operator.words import listed
from coolward.daemon.policy.failover import Failover
from coolward.daemon.runtime.controller import Controller
from coolward.daemon.runtime.situation import Situation
from coolward.daemon.state.ledger import starting_record
from coolward.daemon.state.orders import Orders
from coolward.daemon.subscribers import Subscribers
from coolward.plugins import CoolwardError, Driver, Registry
from coolward.plugins.loader import choices
from coolward.plugins.renames import Identity

LONGEST_ORDER_HOURS = 24 * 366
_QUIET_WITHIN_S = 5.0
_GATHER_S = 0.01

Faults = dict[str, str | None]  # by unit: None if its hand-back was confirmed, or else what went wrong


class Supervisor:
    """Implements `Steering`."""

    def __init__(
        self,
        installation: Installation,
        registry: Registry,
        failover: Failover,
        clock: Clock,
        observers: Iterable[Observer] = (),
        driver: Driver | None = None,
    ) -> None:
        self.subscribers = Subscribers(observers)
        self._alarms = AlarmBoard(self.subscribers)
        self._clock = clock
        self._policies = list(registry.offers("policies"))
        self._releasing = asyncio.Lock()
        self._swapping = asyncio.Lock()  # a policy that is slow to start cannot hold up a hand-back
        self._orders = orders = Orders(installation.state_dir, clock)
        record = starting_record(installation, orders, clock)
        drivers = Drivers(registry, driver)
        self._controller = Controller(installation, drivers, failover, orders, record, self.subscribers, clock)
        self._failover = failover
        failover.prefer(orders.policy(installation))

    @property
    def installation(self) -> Installation:
        return self._controller.installation

    def start_poll(self) -> None:
        self._controller.start_poll()

    def decide_soon(self) -> None:
        self._controller.decide_soon()

    async def wait_for_news(self, at_most_s: float) -> None:
        """Returns when a cycle is due. A reading waits a moment for the other devices'."""
        with suppress(TimeoutError):
            async with asyncio.timeout(at_most_s):
                await self._controller.woken.wait()
        if self._controller.awaits_devices:
            await asyncio.sleep(_GATHER_S)

    async def cycle(self) -> None:
        controller = self._controller
        await controller.cycle()
        self._alarms.update(self._clock.wall(), controller.situation())

    async def poll_and_cycle(self) -> None:
        """All that one poll brings, for a clock that stands still meanwhile."""
        await self._clock.overlap(self._controller.start_poll())
        await self.cycle()
        if self._controller.woken.is_set():
            await self.cycle()

    def situation(self) -> Situation:
        return self._controller.situation()

    def status(self) -> Status:
        orders = self._orders.holds.shown(), self._orders.mutes.shown()
        return describe(self.situation(), list(self._alarms.active.values()), *orders, self._policies, self._clock)

    async def set_policy(self, name: str, options: dict[str, Any], who: str, lasting: bool = True) -> None:
        async with self._swapping:
            choice = self.installation.policy.overridden(name, options)
            try:
                await self._failover.swap(choice)
            except CoolwardError as error:
                self._steered(who, f"asked for the policy {name}, which was refused: {error}")
                raise
            self._controller.decide_soon(afresh=True)
            self._steered(who, f"set the policy to {name}" + (f" with {options}" if options else ""))
            if lasting:
                self._orders.set_policy(choice, self.installation)
                await self._save_orders(f"The policy is {name}")

    async def set_mode(self, mode: Mode, who: str) -> Faults:
        if mode == "control" and not self.situation().in_control:
            self._controller.decide_soon(afresh=True)
        self._orders.set_mode(mode, self.installation)
        self._steered(who, f"switched to {mode} mode")
        if mode == "control":
            await self._save_orders("The daemon is in control mode")
            return {}
        unsaved, faults = await asyncio.gather(self._orders.save(), self._hand_back_all())
        if unsaved:
            failed = ", ".join(name for name, fault in faults.items() if fault)
            outcome = f"{failed} did not confirm the hand-back" if failed else "every held unit confirmed the hand-back"
            raise _not_saved(f"The daemon is in shadow mode and {outcome}", unsaved)
        return faults

    async def hold(self, crac: str, reason: str, hours: float | None, who: str) -> str | None:
        self._orders.holds.give(self._unit_named(crac), reason, who, _checked(hours))
        self._steered(who, f"put {crac} on hold {_how_long(hours, 'resumed')}: {reason}")
        site = self.installation.site
        names = {site.owners[index].name for index in with_groups(site, site.units_named({crac}))}
        unsaved, faults = await asyncio.gather(self._orders.save(), self._hand_back(names))
        if unsaved:
            raise _not_saved(f"{crac} is on hold", unsaved)
        return joined(list(faults.values()))

    async def resume(self, crac: str | None, who: str) -> None:
        if crac and crac not in (*self.situation().leftover_faults, *self._orders.holds.astray):
            self._unit_named(crac)
        names = {crac} if crac else {unit.name for unit in self.installation.site.owners}
        for name in names:
            self._orders.holds.lift(name)
        self._controller.resume(names)
        if crac:
            self._controller.forget_leftover(crac)
        self._steered(who, f"resumed {crac or 'every unit'}")
        await self._controller.save_record()
        await self._save_orders(f"{crac or 'Every unit'} is resumed")
        site = self.installation.site
        members = (site.cracs[unit].name for owner in site.units_named(names) for unit in site.members[owner])
        if crac in {group.name for group in site.groups} and (held := self._orders.holds.names.intersection(members)):
            raise CoolwardError(f"{crac} stays on hold for as long as its units are. Resume {listed(sorted(held))}.")

    async def mute(self, sensor: str, reason: str, hours: float | None, who: str) -> list[str]:
        sensors = self.situation().sensors
        names = sensors.meant_by(sensor)
        for name in names:
            self._orders.mutes.give(sensors.identities[name], reason, who, _checked(hours))
        self._steered(who, f"muted {sensor} {_how_long(hours, 'unmuted')}: {reason}")
        await self._save_orders(f"{sensor} is muted")
        return names

    async def unmute(self, sensor: str, who: str) -> list[str]:
        names = self.situation().sensors.meant_by(sensor)
        for name in names:
            self._orders.mutes.lift(name)
        self._controller.believe(names)
        self._steered(who, f"unmuted {sensor}")
        await self._save_orders(f"{sensor} is unmuted")
        return names

    async def reload(self, installation: Installation, who: str = "SIGHUP") -> None:
        """What the operator has set stays, unless the file changes that very key."""
        async with self._swapping:
            if installation.state_dir != self.installation.state_dir:
                raise CoolwardError("state_dir cannot change without a restart.")
            failover = self._failover.anew(installation)
            unchanged = installation.policy == self.installation.policy
            await failover.swap(self._failover.choice if unchanged else installation.policy)
            async with self._releasing:
                await self._replace_controller(installation, failover)
            self.note_reload_fault(None)
            self._steered(who, "reloaded the site file")
        await self._release_leftovers()

    def note_reload_fault(self, why: str | None) -> None:
        self._alarms.reload_fault = why
        self._controller.woken.set()

    def watch_deliveries(self, faults: Callable[[], Faults]) -> None:
        self._alarms.delivery_faults = faults

    def watch_history(self, fault: Callable[[], str | None]) -> None:
        self._alarms.history_fault = fault

    def note_damaged_history(self, file: str | None) -> None:
        self._alarms.damaged_history = file

    def refresh_orders(self) -> None:
        self._orders.refresh()

    async def retry_releases(self) -> None:
        if not self._releasing.locked():
            await self._release_leftovers()

    async def stop(self) -> Faults:
        self._controller.stopping = True
        faults = await self._hand_back_all()
        await self._controller.save_sensors()
        await self.close()
        return faults

    async def close(self) -> None:
        await self._controller.close()
        await self._failover.close()

    async def _release_leftovers(self) -> Faults:
        async with self._releasing:
            return await self._controller.release_leftovers()

    async def _hand_back_all(self) -> Faults:
        names = [crac.name for crac in self._controller.site.owners]
        faults, leftovers = await asyncio.gather(self._hand_back(names), self._release_leftovers())
        await self._controller.save_record()
        return {name: joined([faults.get(name), leftovers.get(name)]) for name in faults | leftovers}

    async def _hand_back(self, names: Collection[str]) -> Faults:
        """The guard returns what it may no longer steer. This hurries it, and waits for the outcome."""
        now, misses = self.situation(), Counter[int]()
        names = {now.site.owners[unit].name for unit in now.site.units_named(names) if now.held(unit)}
        for pause_s, tried in pauses_s(now.site.limits.settle_s, self._clock) if names else ():
            await self._clock.overlap(self._controller.poll_units())
            await self._clock.pause(pause_s)
            await self.cycle()
            now = self.situation()
            misses.update(now.permits.polled & now.permits.missed)
            held = [knob for unit in now.site.units_named(names) for knob in now.held(unit)]
            hopeful = any(max(misses[knob], now.guard.tracks[knob].failures) < QUICK_TRIES for knob in held)
            if not held or (tried and (not hopeful or (now.snapshot and now.snapshot.fire))):
                break
        await self._controller.save_record()
        return {now.site.owners[unit].name: hand_back_fault(now, unit) for unit in sorted(now.site.units_named(names))}

    async def _replace_controller(self, installation: Installation, failover: Failover) -> None:
        """The old guard works until the instant at which the new one does."""
        old, old_failover = self._controller, self._failover
        with suppress(TimeoutError):
            async with asyncio.timeout(_QUIET_WITHIN_S):
                await old.come_to_rest()
        self._controller, self._failover = old.successor(installation, failover), failover
        await old.close()
        await old_failover.close()
        self._controller.start_poll()

    def _unit_named(self, name: str) -> Identity:
        units = {crac.name: crac.fingerprint for crac in self._controller.site.owners}
        if name not in units:
            raise CoolwardError(f"The site has no unit '{name}'. {choices(name, units)}")
        return Identity(name, units[name])

    def _steered(self, who: str, what: str) -> None:
        self.subscribers.tell(Steered(self._clock.wall(), who, what))
        self._controller.woken.set()

    async def _save_orders(self, done: str) -> None:
        if unsaved := await self._orders.save():
            raise _not_saved(done, unsaved)


def _checked(hours: float | None) -> float | None:
    if hours is not None and not 0 < hours <= LONGEST_ORDER_HOURS:
        raise CoolwardError(
            f"An order lasts more than 0 and at most {LONGEST_ORDER_HOURS} hours, or until it is lifted."
        )
    return hours


def _how_long(hours: float | None, ended: str) -> str:
    return f"until {ended}" if hours is None else f"for {hours:g} h"


def _not_saved(done: str, why: str) -> CoolwardError:
    return CoolwardError(f"{done}, but the order was not saved, and may not outlast a restart: {why}.")
