"""The status of a running controller, from what was read and what was written."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from coolward.daemon.clock import Clock
from coolward.daemon.controller import Controller
from coolward.daemon.events import Alarm
from coolward.daemon.field.release import ON_FIRE, joined, why_held
from coolward.daemon.guard.ownership import Owner
from coolward.daemon.status import CracStatus, SetpointStatus, Status
from coolward.daemon.words import listed, setpoint_in_words
from coolward.plugins import Kind, Mask, Quality, Signal
from coolward.plugins.catalogue import Equipment

_IN_FIELDS = (Signal.SUPPLY, Signal.RETURN, Signal.RUNNING, Signal.ALARM, *Kind)  # of a unit's status, or its alarms


def describe(controller: Controller, alarms: list[Alarm], policies: list[str], clock: Clock) -> Status:
    site, snapshot, consultation = controller.site, controller.snapshot, controller.consultation
    installation, (arm, _) = controller.installation, consultation.trial_block()
    hottest_c = np.fmax.reduce(snapshot.inlet_c, axis=1) if snapshot else np.array([math.nan])
    alarms = sorted(alarms, key=lambda alarm: alarm.severity != "critical")
    mode, watched, fresh = controller.orders.mode(installation), controller.health.watched, _fresh_inlets(controller)
    safety, summary = _safety(controller, alarms, watched & ~fresh)
    can_steer = len(steerable_units(controller))
    details = dict(consultation.setpoints.details) if consultation.setpoints else {}
    if mode == "control" and not can_steer:
        details.pop("predicted_saving_kw", None)
    return Status(
        site=site.name,
        mode=mode,
        filed_mode=installation.mode if installation.mode != mode else None,
        policy=consultation.advisor.proposing(arm),
        chosen_policy=consultation.advisor.choice.name,
        policies=policies,
        simulated=installation.simulated,
        arm=arm,
        safety=safety,
        at=clock.wall(),
        poll_age_s=clock.now() - snapshot.time_s if snapshot else None,
        max_inlet_c=_number(np.fmax.reduce(hottest_c)),
        headroom_k=_number(np.fmin.reduce(site.redline_c - hottest_c)),
        reason=_reason(controller, mode == "control" and not can_steer),
        details=details,
        cracs=_cracs(controller),
        alarms=alarms,
        summary=summary,
        racks_watched=int(watched.any(axis=1).sum()),
        racks_read=int(fresh.any(axis=1).sum()),
        can_steer=can_steer,
        mutes=controller.orders.mutes.shown(),
    )


def steerable_units(controller: Controller) -> frozenset[int]:
    if not controller.verdict or not controller.snapshot or controller.snapshot.fire:
        return frozenset()
    return controller.verdict.steered - controller.guard.room.unreachable


def hand_back_fault(controller: Controller, unit: int) -> str | None:
    """Why the unit is still held, if it is."""
    site, live = controller.site, _live(controller)
    held = {knob: track for knob in site.knobs_of[unit] if (track := controller.guard.tracks[knob]).held}
    if held and controller.snapshot and controller.snapshot.fire:
        return ON_FIRE
    outages = {knob: controller.bus.outages.get(controller.read_from[knob]) for knob in held}
    return joined([why_held(site.knobs[k][1], track, outages[k], not math.isnan(live[k])) for k, track in held.items()])


def unit_in_words(controller: Controller, unit: int) -> str:
    site, live, crac = controller.site, _live(controller), controller.site.cracs[unit]
    parts = []
    for knob in site.knobs_of[unit]:
        track, read = (
            controller.guard.tracks[knob],
            knob not in controller.permits.missed and not math.isnan(live[knob]),
        )
        setpoint = controller.guard.setpoints[knob]
        parts.append(setpoint_in_words(setpoint, track, live[knob] if read else math.nan, crac.controls_on))
    return ", ".join(parts)


def _live(controller: Controller) -> Sequence[float]:
    return controller.verdict.live if controller.verdict else [math.nan] * len(controller.site.knobs)


def _number(value: float) -> float | None:
    return round(float(value), 3) if math.isfinite(value) else None


def _fresh_inlets(controller: Controller) -> Mask:
    has_inlet = controller.site.has_inlet
    if not controller.readings:
        return np.zeros_like(has_inlet)
    quality = controller.readings.quality[controller.layout.slices[Signal.INLET]]
    return np.asarray(quality.reshape(has_inlet.shape) == Quality.GOOD)


def _reason(controller: Controller, powerless: bool) -> str:
    if powerless and controller.verdict:
        return "coolward can steer no unit, so no proposal is carried out"
    return controller.consultation.setpoints.reason if controller.consultation.setpoints else ""


def _safety(controller: Controller, alarms: list[Alarm], unproven: Mask) -> tuple[Any, str]:
    """`alarms` has the critical ones first. `unproven` are the watched inlets without a fresh reading."""
    room, site = controller.guard.room, controller.site
    for state in ("fire", "emergency", "hot", "blind"):
        if alarm := next((alarm for alarm in alarms if alarm.code == state), None):
            return state, alarm.happened
    if not room.seen:
        return "starting", "Waiting for the first good poll."
    if alarms and alarms[0].severity == "critical":
        return "critical", alarms[0].happened
    if unproven.any():
        racks = listed([site.racks[rack].name for rack in np.flatnonzero(unproven.any(axis=1))])
        return "unsure", f"The readings of {racks} are old, missing or not believed."
    muted = len(site.racks) - int(controller.health.watched.any(axis=1).sum())
    return "safe", "Every rack was just read under its redline" + (f", but for {muted} muted." if muted else ".")


def _cracs(controller: Controller) -> list[CracStatus]:
    site, snapshot, guard, holds = (
        controller.site,
        controller.snapshot,
        controller.guard,
        controller.orders.holds.shown(),
    )
    live = _live(controller)
    proposed = proposal.values if (proposal := controller.consultation.proposal) else [math.nan] * len(live)
    others = {
        signal.spec.key: (values, signal.spec.quantity.symbol)
        for signal in Equipment.CRAC.points
        if snapshot and signal not in _IN_FIELDS and (values := snapshot.of(signal)) is not None
    }
    cracs, sensors = [], controller.health.sensors.by_name
    for unit, crac in enumerate(site.cracs):
        owners = {track.owner for track in controller.tracks_of(unit)}
        paused = crac.name in holds or not (crac.control and controller.in_control)
        states: dict[Any, bool] = {
            "returning": paused and bool(owners & {Owner.OURS, Owner.RETURNING}),
            "not controlled": not crac.control,
            "on hold": crac.name in holds,
            "overridden": Owner.THEIRS in owners,
            "held": owners != {Owner.LOCAL},
        }
        setpoints = {
            str(site.knobs[index][1]): SetpointStatus(
                live=_number(live[index]),
                proposed=_number(proposed[index]),
                fallback=site.knobs[index][2].fallback,
                reason=controller.reasons.get(index, ""),
                owner=guard.tracks[index].owner,
                unit=site.knobs[index][1].spec.quantity.symbol,
            )
            for index in site.knobs_of[unit]
        }
        cracs.append(
            CracStatus(
                name=crac.name,
                state=next((name for name, true in states.items() if true), "free"),
                controls_on=crac.controls_on,
                running=unit not in guard.room.stopped,
                supply_c=_number(snapshot.supply_c[unit]) if snapshot else None,
                return_c=_number(snapshot.return_c[unit]) if snapshot else None,
                setpoints=setpoints,
                readings={
                    key: (_number(values[unit]), symbol)
                    for key, (values, symbol) in others.items()
                    if f"{crac.name}/{key}" in sensors
                },
                hold=holds.get(crac.name),
                summary=unit_in_words(controller, unit),
            )
        )
    return cracs
