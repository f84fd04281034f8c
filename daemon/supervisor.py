"""Owns a site's controller: starts it, steers it, replaces it on a reload, and hands the units back."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from coolward.daemon import handover
from coolward.daemon.alarms import AlarmBoard
from coolward.daemon.audience import Audience
from coolward.daemon.bus import Drivers
from coolward.daemon.clock import Clock
from coolward.daemon.controller import Controller
from coolward.daemon.describe import describe
from coolward.daemon.events import Observer, Steered
from coolward.daemon.installation import Installation, Mode
from coolward.daemon.ledger import HeldUnit
from coolward.daemon.policy.advisor import Advisor
from coolward.daemon.standing_orders import StandingOrders
from coolward.daemon.status import Status
from coolward.plugins import CoolwardError, Driver, Registry, Snapshot
from coolward.plugins.loader import choices

LONGEST_HOLD_HOURS = 24 * 366
_QUIET_WITHIN_S = 5.0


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
        # A daemon that has only ever watched must not write, even to hand back what another left.
        self._has_controlled = installation.mode == "control" and not orders.shadow
        if self._has_controlled:
            handover.take_control(self.controller)

    async def cycle(self) -> None:
        await self.controller.cycle()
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
            advisor = Advisor(replace(installation, policy=choice), self._registry)
            await advisor.swap(choice)
            async with self._steering:
                await self._replace_controller(installation, advisor)
                self._steered("SIGHUP", "reloaded the site file")
                if installation.mode != old.installation.mode:
                    old.orders.shadow = False
                    old.orders.save()
                    await self._enter(installation.mode)
                if self.controller.mode == "control":
                    await handover.hand_back(self.controller, self.controller.ledger.leftovers)

    async def finish_releases(self) -> None:
        """Tries again on the units that could not be handed back, unless the guard has taken them up since."""
        if self._has_controlled and not self._steering.locked():
            async with self._steering:
                controller = self.controller
                ours = {crac.name for crac in controller.site.cracs if crac.control and controller.mode == "control"}
                if units := [unit for unit in controller.ledger.leftovers if unit.name not in ours]:
                    await handover.hand_back(controller, units)

    async def stop(self) -> dict[str, str | None]:
        async with self._steering:
            outcomes = await self._enter("shadow") if self._has_controlled else {}
            await self.close()
            return outcomes

    async def close(self) -> None:
        await self.controller.close()
        await self.controller.bus.close()
        await self.controller.consultation.advisor.close()
        await self.controller.orders.saved()

    async def _replace_controller(self, installation: Installation, advisor: Advisor) -> None:
        """The old guard works until the instant at which the new one does."""
        old = self.controller
        with suppress(TimeoutError):
            async with asyncio.timeout(_QUIET_WITHIN_S):
                while busy := [*old.ledger.saving, *old.writer.tasks]:
                    await asyncio.wait(busy)
        drivers, bus = (
            (old.drivers, old.bus)
            if installation.wiring == old.installation.wiring
            else (Drivers(self._registry), None)
        )
        self.controller = Controller(installation, drivers, advisor, old.orders, (), self.audience, self._clock, bus)
        handover.succeed(old, self.controller)
        old.woken.set()
        await old.close()
        await old.consultation.advisor.close()
        if not bus:
            await old.bus.close()
        self.controller.start_poll()

    async def _enter(self, mode: Mode) -> dict[str, str | None]:
        if mode == "shadow":
            await handover.let_go(self.controller)
            return await handover.hand_back(self.controller, self.controller.ledger.leftovers)
        if self.controller.mode != "control":
            self._has_controlled = True
            handover.take_control(self.controller)
        return {}

    def _check_unit(self, name: str) -> str:
        names = [crac.name for crac in self.controller.site.cracs]
        if name not in names:
            raise CoolwardError(f"The site has no unit '{name}'. {choices(name, names)}")
        return name

    def _steered(self, who: str, what: str) -> None:
        self.audience.tell(Steered(self._clock.wall(), who, what))
        self.controller.woken.set()
