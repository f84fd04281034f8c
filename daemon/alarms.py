"""When each alarm is on. `alarms.yaml` has their words."""

import math
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import numpy as np
import yaml

from coolward.daemon.audience import Audience
from coolward.daemon.controller import Controller
from coolward.daemon.events import Alarm, Alarmed
from coolward.daemon.guard.decide import live_values
from coolward.plugins import Snapshot

TEXTS = yaml.load((files("coolward.daemon") / "alarms.yaml").read_bytes(), yaml.CSafeLoader)
_NAMES_SHOWN = 5

# An alarm's code, its subject, and the facts that its words need.
Condition = tuple[str, str, dict[str, Any]]


class AlarmBoard:
    """Tells of each alarm once when it begins, and once when it ends."""

    def __init__(self, audience: Audience) -> None:
        self.active: dict[tuple[str, str], Alarm] = {}
        self.reload_fault: str | None = None
        self._audience = audience

    def update(self, at: float, controller: Controller, snapshot: Snapshot) -> None:
        conditions = [*_of_hall(controller, snapshot), *_of_units(controller, snapshot), *_of_daemon(controller)]
        if self.reload_fault:
            conditions.append(("reload-failed", "", {"why": self.reload_fault}))
        before = self.active
        self.active = {condition[:2]: _worded(*condition, controller.mode == "control") for condition in conditions}
        for these, those, active in ((before, self.active, False), (self.active, before, True)):
            for key, alarm in these.items():
                if key not in those:
                    self._audience.tell(Alarmed(at, alarm, active))


def _worded(code: str, subject: str, facts: dict[str, Any], in_control: bool) -> Alarm:
    text = TEXTS[code]
    did = text.get("did") or (text["acts"] if in_control else "Nothing: it is in shadow mode.")
    happened, to_do = (text[key].format(subject=subject, **facts) for key in ("happened", "to_do"))
    return Alarm(code, subject, text["severity"], happened, did, to_do)


def _listed(first: list[str], count: int) -> str:
    return ", ".join(first) + (f" and {count - len(first)} more" if count > len(first) else "")


def _of_hall(controller: Controller, snapshot: Snapshot) -> Iterator[Condition]:
    site, room = controller.site, controller.guard.room
    if snapshot.fire:
        yield "fire", "", {}
    if snapshot.leak:
        yield "leak", "", {}
    if room.hot_since is not None:
        hottest_c = np.fmax.reduce(snapshot.inlet_c, axis=1)
        rack = int(np.nanargmax(hottest_c - site.redline_c))
        facts = {"rack": site.racks[rack].name, "inlet_c": hottest_c[rack], "redline_c": site.redline_c[rack]}
        yield "hot", "", facts
        if room.emergency_since is not None:
            yield "emergency", "", facts
    if room.blind:
        yield "blind", "", {"unread": np.isnan(snapshot.rack_c).sum(), "racks": len(site.racks)}
    elif room.seen and controller.sensors.lost_inlets.any() and controller.bus.all_tried:
        lost = np.argwhere(controller.sensors.lost_inlets)
        first = [f"{site.racks[rack].name} inlet {inlet + 1}" for rack, inlet in lost[:_NAMES_SHOWN]]
        yield "sensor-lost", "", {"sensors": _listed(first, len(lost))}


def _of_units(controller: Controller, snapshot: Snapshot) -> Iterator[Condition]:
    site, guard = controller.site, controller.guard
    for code, units in (
        ("override", guard.overridden),
        ("unit-stopped", guard.room.stopped),
        ("not-following", guard.room.failing),
        ("unit-alarm", snapshot.alarmed.nonzero()[0].tolist()),
    ):
        yield from ((code, site.cracs[unit].name, {}) for unit in units)
    if controller.mode != "control":
        return
    refusals = controller.refusals
    for index, (track, live) in enumerate(zip(guard.tracks, live_values(site, snapshot), strict=True)):
        if track.ignored or index in refusals:
            unit, kind, _ = site.knobs[index]
            why = refusals.get(index) or f"it still shows {track.value:g}"
            yield "not-applied", site.cracs[unit].name, {"kind": kind, "why": why}
        elif math.isnan(live) and not controller.bus.outages and controller.bus.all_tried:
            unit, kind, _ = site.knobs[index]
            yield "setpoint-unread", site.cracs[unit].name, {"kind": kind}


def _of_daemon(controller: Controller) -> Iterator[Condition]:
    advisor, ledger = controller.consultation.advisor, controller.ledger
    for device, why in controller.bus.outages.items():
        yield "device-unreachable", device, {"why": why}
    if advisor.failure:
        yield "policy-failed", advisor.choice.name, {"why": advisor.failure}
    if ledger.error:
        yield "disk", "", {"why": ledger.error}
    if stranded := [unit.name for unit in ledger.leftovers if unit.name not in ledger.untried]:
        yield "still-held", "", {"units": _listed(stranded[:_NAMES_SHOWN], len(stranded))}
    if controller.orders.damaged:
        yield "orders-lost", "", {}
    if controller.orders.shadow and controller.installation.mode == "control":
        yield "handed-back", "", {}
