"""Owns a site's controller: starts it, steers it, replaces it on a reload, and hands the units back."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from coolward.daemon.alarms import AlarmBoard
from coolward.daemon.audience import Audience
from coolward.daemon.auditor import Auditor
from coolward.daemon.bus import Drivers
from coolward.daemon.clock import Clock
from coolward.daemon.controller import Controller
from coolward.daemon.describe import describe
from coolward.daemon.events import Observer, Steered
from coolward.daemon.installation import Installation, Mode
from coolward.daemon.ledger import HeldUnit
from coolward.daemon.policy.advisor import Advisor
from coolward.daemon.release import ON_FIRE, release
from coolward.daemon.standing_orders import StandingOrders
from coolward.daemon.status import Status
from coolward.daemon.wiring import SETPOINT_SIGNALS
from coolward.plugins import CoolwardError, Driver, Registry, Snapshot
from coolward.plugins.loader import choices

LONGEST_HOLD_HOURS = 24 * 366


class Supervisor:
    """Implements `Steering`."""

    def __init__(
        self,
        installation: Installation,
        registry: Registry,
        advisor: Advisor,
        clock: Clock,
        observers: Iterable[Observer] = (),
        leftovers: Iterable[HeldUnit] = (),
        driver: Driver | None = None,
    ) -> None:
        self.audience = Audience(observers)
        self._registry, self._clock = registry, clock
        self._policies = list(registry.offers("policies"))
        self.alarms = AlarmBoard(self.audience)
        self._steering = asyncio.Lock()
        self._swapping = asyncio.Lock()  # apart, so that a policy that is slow to start cannot hold up a hand-back
        orders = StandingOrders(installation.state_dir, clock)
        drivers = Drivers(registry, driver)
        self.controller = Controller(installation, drivers, advisor, orders, leftovers, self.audience, clock)
        if installation.mode == "control" and not orders.shadow:
            self.controller.take_control()

    async def cycle(self, *, poll_complete: bool) -> None:
        await self.controller.cycle(poll_complete=poll_complete)
        assert self.snapshot
        self.alarms.update(self._clock.wall(), self.controller, self.snapshot)

    @property
    def snapshot(self) -> Snapshot | None:
        return self.controller.snapshot

    def status(self) -> Status:
        return describe(self.controller, list(self.alarms.active.values()), self._policies, self._clock)

    async def set_policy(self, name: str, options: dict[str, Any], who: str) -> None:
        async with self._swapping:
            consultation = self.controller.consultation
            await consultation.advisor.swap(self.controller.installation.policy.overridden(name, options))
            consultation.proposal, consultation.due = None, True
            self._steered(who, f"set the policy to {name}" + (f" with {options}" if options else ""))

    async def set_mode(self, mode: Mode, who: str) -> dict[str, str | None]:
        async with self._steering:
            orders = self.controller.orders
            orders.shadow = mode == "shadow" and self.controller.installation.mode == "control"
            orders.save()
            self._steered(who, f"switched to {mode} mode")
            return await self._enter(mode)

    async def hold(self, crac: str, reason: str, hours: float | None, who: str) -> None:
        self._check_unit(crac)
        if hours is not None and not 0 < hours <= LONGEST_HOLD_HOURS:
            raise CoolwardError(f"A hold lasts more than 0 and at most {LONGEST_HOLD_HOURS} hours, or until `resume`.")
        self.controller.orders.hold(crac, reason, who, hours)
        self._steered(who, f"put {crac} on hold {'until resumed' if hours is None else f'for {hours:g} h'}: {reason}")
        if error := await self.controller.orders.save():
            raise CoolwardError(f"{crac} is on hold, but that will not outlast a restart: {error}.")

    async def resume(self, crac: str | None, who: str) -> None:
        controller = self.controller
        names = {self._check_unit(crac)} if crac else {unit.name for unit in controller.site.cracs}
        for name in names:
            controller.orders.lift(name)
        controller.orders.overridden -= names
        controller.set_overridden(controller.guard.overridden - controller.units(names))
        self._steered(who, f"resumed {crac or 'every unit'}")
        await controller.orders.save()

    async def reload(self, installation: Installation) -> None:
        """What the operator has set since start-up stays, unless the file changes that very key."""
        async with self._swapping:
            old = self.controller
            if installation.state_dir != old.installation.state_dir:
                raise CoolwardError("state_dir cannot change without a restart.")
            unchanged = installation.policy == old.installation.policy
            choice = old.consultation.advisor.choice if unchanged else installation.policy
            advisor = Advisor(replace(installation, policy=choice), self._registry, isolated=True)
            await advisor.swap(choice)
            async with self._steering:
                await self._replace_controller(installation, advisor)
                self._steered("SIGHUP", "reloaded the site file")
                if installation.mode != old.installation.mode:
                    old.orders.shadow = False
                    old.orders.save()
                    await self._enter(installation.mode)
                if self.controller.mode == "control":
                    await self._release_leftovers()

    async def stop(self) -> dict[str, str | None]:
        async with self._steering:
            outcomes = await self._enter("shadow") if self.controller.mode == "control" else {}
            await self.controller.close()
            await self.controller.consultation.advisor.close()
            await self.controller.orders.saved()
            return outcomes

    async def _replace_controller(self, installation: Installation, advisor: Advisor) -> None:
        old = self.controller
        new = Controller(installation, Drivers(self._registry), advisor, old.orders, (), self.audience, self._clock)
        mode, old.mode = old.mode, "shadow"
        await old.writer.drain()
        await asyncio.gather(*old.ledger.saving)
        new.ledger.leftovers = old.ledger.leftovers + self._held_entries()
        if mode == "control":
            new.take_control()
        if _same_setpoints(old.installation, installation):
            new.guard = new.guard._replace(tracks=old.guard.tracks)
            new.writer.commanded = old.writer.commanded
        if old.snapshot and old.snapshot.fire:
            new.sensors.assume_fire()
        self.controller = new
        old.woken.set()
        await old.close()
        await old.consultation.advisor.close()

    async def _enter(self, mode: Mode) -> dict[str, str | None]:
        controller = self.controller
        if mode == "control":
            if controller.mode != "control":
                controller.take_control()
                controller.woken.set()
            return {}
        controller.mode = "shadow"
        await controller.writer.drain()
        controller.ledger.leftovers += self._held_entries()
        controller.guard = controller.guard._replace(held=frozenset())
        controller.writer.commanded = frozenset()
        outcomes = await self._release_leftovers()
        for signal in SETPOINT_SIGNALS.values():
            controller.bus.forget(controller.sensors.layout.slices[signal])
        return outcomes

    def _held_entries(self) -> list[HeldUnit]:
        controller = self.controller
        guard, held = controller.guard, sorted(controller.guard.held | controller.writer.commanded)
        entries = controller.ledger.entries(held, guard.room.dew_floor_c)
        for unit, entry in zip(held, entries, strict=True):
            for index, setpoint in zip(controller.site.knobs_of[unit], entry.setpoints, strict=True):
                setpoint.in_flight = bool(guard.tracks[index].sent)
        return entries

    async def _release_leftovers(self) -> dict[str, str | None]:
        controller, ledger = self.controller, self.controller.ledger
        units = list(ledger.leftovers)
        if self.snapshot and self.snapshot.fire:
            faults: list[str | None] = [ON_FIRE] * len(units)
        else:
            controller.releasing = True
            faults = await release(units, controller.drivers, Auditor(self.audience, self._clock))
            controller.releasing = False
        ledger.leftovers = [unit for unit, fault in zip(units, faults, strict=True) if fault]
        await asyncio.gather(*ledger.saving)
        ledger.keep(controller.guard.held | controller.writer.commanded, controller.guard.room.dew_floor_c)
        await asyncio.gather(*ledger.saving)
        return {unit.name: fault for unit, fault in zip(units, faults, strict=True)}

    def _check_unit(self, name: str) -> str:
        names = [crac.name for crac in self.controller.site.cracs]
        if name not in names:
            raise CoolwardError(f"The site has no unit '{name}'. {choices(name, names)}")
        return name

    def _steered(self, who: str, what: str) -> None:
        self.audience.tell(Steered(self._clock.wall(), who, what))
        self.controller.woken.set()


def _same_setpoints(one: Installation, other: Installation) -> bool:
    def places(installation: Installation) -> list[object]:
        wiring = installation.wiring
        return [(key, wiring.devices[device], point) for key, (device, point) in sorted(wiring.outputs.items())]

    return places(one) == places(other)
