"""Owns a site's controller: starts it, steers it, replaces it on a reload, and hands the units back."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from coolward.daemon.alarms.board import AlarmBoard
from coolward.daemon.audience import Audience
from coolward.daemon.bus import Drivers
from coolward.daemon.clock import Clock
from coolward.daemon.controller import Controller
from coolward.daemon.describe import describe, hand_back_fault
from coolward.daemon.events import Observer, Steered
from coolward.daemon.field.health import Readings
from coolward.daemon.field.release import joined, pauses_s, release
from coolward.daemon.field.sensors import Sensors
from coolward.daemon.guard.ownership import QUICK_TRIES
from coolward.daemon.installation import Installation, Mode
from coolward.daemon.policy.advisor import Advisor
from coolward.daemon.state import sensor_memory
from coolward.daemon.state.ledger import starting_record
from coolward.daemon.state.orders import Orders
from coolward.daemon.status import Status
from coolward.plugins import CoolwardError, Driver, Registry, Signal, Snapshot
from coolward.plugins.loader import choices
from coolward.plugins.renames import Identity

LONGEST_ORDER_HOURS = 24 * 366
_QUIET_WITHIN_S = 5.0

Faults = dict[str, str | None]  # by unit: None if its hand-back was confirmed, or else what went wrong


class Supervisor:
    """Implements `Steering`."""

    def __init__(
        self,
        installation: Installation,
        registry: Registry,
        advisor: Advisor,
        clock: Clock,
        observers: Iterable[Observer] = (),
        driver: Driver | None = None,
    ) -> None:
        self.audience = Audience(observers)
        self.alarms = AlarmBoard(self.audience)
        self._clock = clock
        self._policies = list(registry.offers("policies"))
        self._releasing = asyncio.Lock()
        self._swapping = asyncio.Lock()  # a policy that is slow to start cannot hold up a hand-back
        self._orders = orders = Orders(installation.state_dir, clock)
        record = starting_record(installation, orders, clock)
        drivers = Drivers(registry, driver)
        self.controller = Controller(installation, drivers, advisor, orders, record, self.audience, clock)
        advisor.prefer(orders.policy(installation))
        if installation.state_dir:
            sensor_memory.recall_stored(self.controller.health, installation.state_dir)

    async def cycle(self) -> None:
        controller = self.controller
        await controller.cycle()
        self.alarms.update(self._clock.wall(), controller)

    @property
    def snapshot(self) -> Snapshot | None:
        return self.controller.snapshot

    @property
    def sensed(self) -> tuple[Sensors, Readings | None]:
        return self.controller.health.sensors, self.controller.readings

    def status(self) -> Status:
        return describe(self.controller, list(self.alarms.active.values()), self._policies, self._clock)

    async def set_policy(self, name: str, options: dict[str, Any], who: str, lasting: bool = True) -> None:
        async with self._swapping:
            installation, consultation = self.controller.installation, self.controller.consultation
            choice = installation.policy.overridden(name, options)
            await consultation.advisor.swap(choice)
            consultation.start_afresh()
            self._steered(who, f"set the policy to {name}" + (f" with {options}" if options else ""))
            if lasting:
                self._orders.set_policy(choice, installation)
                await self._save_orders(f"The policy is {name}")

    async def set_mode(self, mode: Mode, who: str) -> Faults:
        controller = self.controller
        if mode == "control" and not controller.in_control:
            controller.consultation.start_afresh()
        self._orders.set_mode(mode, controller.installation)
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
        unsaved, faults = await asyncio.gather(self._orders.save(), self._hand_back({crac}))
        if unsaved:
            raise _not_saved(f"{crac} is on hold", unsaved)
        return faults.get(crac)

    async def resume(self, crac: str | None, who: str) -> None:
        controller, ledger = self.controller, self.controller.ledger
        if crac in ledger.leftover_faults:
            ledger.forget(crac)
            names = {crac}
        else:
            names = {self._unit_named(crac).name} if crac else {unit.name for unit in controller.site.cracs}
        for name in names:
            self._orders.holds.lift(name)
        controller.resume(names)
        self._steered(who, f"resumed {crac or 'every unit'}")
        await controller.save_record()
        await self._save_orders(f"{crac or 'Every unit'} is resumed")

    async def mute(self, sensor: str, reason: str, hours: float | None, who: str) -> list[str]:
        sensors = self.controller.health.sensors
        names = sensors.meant_by(sensor)
        for name in names:
            self._orders.mutes.give(sensors.identities[name], reason, who, _checked(hours))
        self._steered(who, f"muted {sensor} {_how_long(hours, 'unmuted')}: {reason}")
        await self._save_orders(f"{sensor} is muted")
        return names

    async def unmute(self, sensor: str, who: str) -> list[str]:
        names = self.controller.health.sensors.meant_by(sensor)
        for name in names:
            self._orders.mutes.lift(name)
        self.controller.health.believe(names)
        self._steered(who, f"unmuted {sensor}")
        await self._save_orders(f"{sensor} is unmuted")
        return names

    async def reload(self, installation: Installation) -> None:
        """What the operator has set stays, unless the file changes that very key."""
        async with self._swapping:
            old = self.controller
            if installation.state_dir != old.installation.state_dir:
                raise CoolwardError("state_dir cannot change without a restart.")
            unchanged = installation.policy == old.installation.policy
            advisor = old.consultation.advisor.anew(installation)
            await advisor.swap(old.consultation.advisor.choice if unchanged else installation.policy)
            async with self._releasing:
                await self._replace_controller(installation, advisor)
            self._steered("SIGHUP", "reloaded the site file")
        await self.finish_releases()

    async def finish_releases(self) -> Faults:
        """Hands back what is held at addresses that the site no longer has. The guard itself returns the rest."""
        if not self.controller.ledger.leftovers:
            return {}
        async with self._releasing:
            controller, ledger = self.controller, self.controller.ledger
            fire = Signal.FIRE in controller.record().interlocks_on
            released = await release(ledger.leftovers, fire, controller.drivers, controller.auditor)
            ledger.note_release(released.units, released.faults)
            controller.woken.set()
            return released.faults

    async def retry_releases(self) -> None:
        if not self._releasing.locked():
            await self.finish_releases()

    async def stop(self) -> Faults:
        self.controller.stopping = True
        faults = await self._hand_back_all()
        await self.controller.remember_sensors()
        await self.close()
        return faults

    async def close(self) -> None:
        await self.controller.close()
        await self.controller.bus.close()
        await self.controller.consultation.advisor.close()

    async def _hand_back_all(self) -> Faults:
        names = [crac.name for crac in self.controller.site.cracs]
        faults, leftovers = await asyncio.gather(self._hand_back(names), self.finish_releases())
        await self.controller.save_record()
        return {name: joined([faults.get(name), leftovers.get(name)]) for name in faults | leftovers}

    async def _hand_back(self, names: Collection[str]) -> Faults:
        """The guard returns what it may no longer steer. This hurries it, and waits for the outcome."""

        def held() -> list[int]:
            site, tracks = self.controller.site, self.controller.guard.tracks
            return [
                knob
                for unit in sorted(self.controller.units(names))
                for knob in site.knobs_of[unit]
                if tracks[knob].held
            ]

        site = self.controller.site
        were_held, misses = {site.cracs[site.knobs[knob][0]].name for knob in held()}, Counter[int]()
        for pause_s, tried in pauses_s(site.limits.settle_s, self._clock) if were_held else ():
            await self._clock.overlap(self.controller.poll_units())
            await self._clock.pause(pause_s)
            await self.cycle()
            guard, permits, fire = self.controller.guard, self.controller.permits, self.snapshot and self.snapshot.fire
            misses.update(permits.polled & permits.missed)
            hopeful = [knob for knob in held() if max(misses[knob], guard.tracks[knob].failures) < QUICK_TRIES]
            if not held() or (tried and (fire or not hopeful)):
                break
        await self.controller.save_record()
        cracs = self.controller.site.cracs
        return {
            cracs[unit].name: hand_back_fault(self.controller, unit)
            for unit in sorted(self.controller.units(were_held))
        }

    async def _replace_controller(self, installation: Installation, advisor: Advisor) -> None:
        """The old guard works until the instant at which the new one does."""
        old = self.controller
        with suppress(TimeoutError):
            async with asyncio.timeout(_QUIET_WITHIN_S):
                await old.come_to_rest()
        same = installation.wiring == old.installation.wiring
        drivers, bus = (old.drivers, old.bus) if same else (old.drivers.anew(), None)
        self.controller = Controller(
            installation, drivers, advisor, self._orders, old.record(), self.audience, self._clock, bus
        )
        self.controller.succeed(old)
        old.woken.set()
        await old.close()
        await old.consultation.advisor.close()
        if not same:
            await old.bus.close()
        self.controller.start_poll()

    def _unit_named(self, name: str) -> Identity:
        units = {crac.name: crac.fingerprint for crac in self.controller.site.cracs}
        if name not in units:
            raise CoolwardError(f"The site has no unit '{name}'. {choices(name, units)}")
        return Identity(name, units[name])

    def _steered(self, who: str, what: str) -> None:
        self.audience.tell(Steered(self._clock.wall(), who, what))
        self.controller.woken.set()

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
