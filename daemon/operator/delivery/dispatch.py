"""Hands each alarm to the destinations that want it. It outlasts a reload, so no alarm falls between two of them."""

import asyncio
from pathlib import Path

import structlog

from coolward.daemon.config.installation import Installation
from coolward.daemon.config.operator_settings import WEBHOOK
from coolward.daemon.events import Alarmed, Event, Observer
from coolward.daemon.operator.delivery.courier import Courier
from coolward.daemon.operator.delivery.outbox import Outbox, OutboxSaver
from coolward.daemon.operator.delivery.sender import DeliveryError, Sender
from coolward.daemon.operator.delivery.services import ServiceSender
from coolward.daemon.operator.delivery.webhook import WebhookSender

_log = structlog.get_logger()

UNDELIVERED = "undelivered"  # the code of the alarm about a destination


def senders_of(installation: Installation) -> dict[str, Sender]:
    settings, site = installation.operator, installation.site.name
    kinds = [
        (WEBHOOK, WebhookSender, settings.webhook),
        *((name, ServiceSender, to) for name, to in settings.notify.items()),
    ]
    return {name: kind(destination, site, settings.zone) for name, kind, destination in kinds if destination}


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
        self._active: dict[tuple[str, str], Alarmed] = {}

    async def follow(self, installation: Installation) -> None:
        """A destination that is new, or now wants more, is told of the alarms that are on."""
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
        if not isinstance(event, Alarmed):
            return
        key = event.alarm.code, event.alarm.subject
        if event.active:
            self._active[key] = event
        else:
            self._active.pop(key, None)
        for name, courier in self._couriers.items():
            if _wants(name, courier.sender, event):
                courier.add(event)

    def faults(self) -> dict[str, str | None]:
        """Why alarms do not reach each destination, or None."""
        return {name: courier.fault for name, courier in list(self._couriers.items()) if courier.sender}

    async def _open(self, name: str, state_dir: Path | None) -> None:
        outbox = await asyncio.to_thread(Outbox, state_dir, name)
        self._savers.append(await OutboxSaver(outbox).__aenter__())
        self._couriers[name] = await Courier(outbox).__aenter__()


def _wants(name: str, sender: Sender | None, event: Alarmed) -> bool:
    """A destination is not told that it cannot be reached."""
    alarm = event.alarm
    return bool(
        sender and sender.destination.takes(alarm.severity) and (alarm.code, alarm.subject) != (UNDELIVERED, name)
    )
