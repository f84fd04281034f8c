"""Hands each alarm to the destinations that want it. It outlasts a reload, so no alarm falls between two of them."""

import asyncio
import math
from pathlib import Path

import structlog

from coolward.daemon.config.installation import Installation
from coolward.daemon.config.operator_settings import WEBHOOK
from coolward.daemon.events import Alarmed, AlarmKey, Event, Observer, Polled
from coolward.daemon.operator.delivery.courier import Courier
from coolward.daemon.operator.delivery.outbox import Outbox, OutboxSaver
from coolward.daemon.operator.delivery.sender import DeliveryError, Sender
from coolward.daemon.operator.delivery.services import ServiceSender
from coolward.daemon.operator.delivery.webhook import WebhookSender

_log = structlog.get_logger()


def senders_of(installation: Installation) -> dict[str, Sender]:
    settings, site = installation.operator, installation.site.name
    services: dict[str, Sender] = {name: ServiceSender(to, site, settings.zone) for name, to in settings.notify.items()}
    return {WEBHOOK: WebhookSender(settings.webhook, site, settings.zone), **services} if settings.webhook else services


def unusable_destinations(installation: Installation) -> list[str]:
    """Nothing is sent."""
    problems = []
    for name, sender in senders_of(installation).items():
        try:
            sender.check()
        except DeliveryError as error:
            problems.append(f"Alarms cannot be sent to {name}: {error}. Correct it, then run `coolward test-alarm`.")
    return problems


class Dispatch(Observer):
    def __init__(self) -> None:
        self._couriers: dict[str, Courier] = {}
        self._savers: list[OutboxSaver] = []
        self._active: dict[AlarmKey, Alarmed] = {}
        self._first_poll_s = self._slowest_alarm_s = math.inf

    async def follow(self, installation: Installation) -> None:
        """A destination that is new, or now wants more, is told of the alarms that are on."""
        site, limits = installation.site, installation.site.limits
        self._slowest_alarm_s = max(limits.hot_for_s, limits.stale_after_s, limits.settle_s) + site.control_interval_s
        # A dry run of a real site must not wake the people on call for it.
        senders = {} if installation.simulated else senders_of(installation)
        for name in senders.keys() - self._couriers.keys():
            await self._open(name, installation.state_dir)
        for name, courier in self._couriers.items():
            before, sender = courier.sender, senders.get(name)
            courier.use(sender)
            for event in self._active.values():
                if _wants(name, sender, event) and not _wants(name, before, event):
                    courier.add(event)
            if before and not sender and courier.outbox:
                _log.warning("alarms wait for a destination that is gone", destination=name, count=len(courier.outbox))

    async def close(self) -> None:
        for threads in (self._couriers.values(), self._savers):
            await asyncio.gather(*(thread.__aexit__() for thread in threads))

    def notice(self, event: Event) -> None:
        if isinstance(event, Alarmed):
            self._pass_on(event)
        elif isinstance(event, Polled):
            self._clear_ended(event)

    def faults(self) -> dict[str, str | None]:
        """Why alarms do not reach each destination, or None."""
        return {name: courier.fault for name, courier in list(self._couriers.items()) if courier.sender}

    def _pass_on(self, event: Alarmed) -> None:
        if event.active:
            self._active[event.alarm.key] = event
        else:
            self._active.pop(event.alarm.key, None)
        for name, courier in self._couriers.items():
            if _wants(name, courier.sender, event):
                courier.add(event)

    def _clear_ended(self, poll: Polled) -> None:
        """Sends the clearings that a destination has missed, as when the cause ended while the daemon was stopped.

        After a start it waits until an alarm whose cause is still there would have been raised again.
        """
        self._first_poll_s = min(self._first_poll_s, poll.snapshot.time_s)
        if poll.snapshot.time_s - self._first_poll_s >= self._slowest_alarm_s:
            for courier in self._couriers.values():
                for alarm in courier.outbox.uncleared(self._active) if courier.sender else ():
                    courier.add(Alarmed(poll.at, alarm, active=False))

    async def _open(self, name: str, state_dir: Path | None) -> None:
        outbox = await asyncio.to_thread(Outbox, state_dir, name)
        self._savers.append(await OutboxSaver(outbox).__aenter__())
        self._couriers[name] = await Courier(outbox).__aenter__()


def _wants(name: str, sender: Sender | None, event: Alarmed) -> bool:
    """A destination is not told that it cannot be reached."""
    alarm = event.alarm
    return bool(sender and sender.destination.takes(alarm.severity) and alarm.key != ("undelivered", name))
