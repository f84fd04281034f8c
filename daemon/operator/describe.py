"""The status of a running daemon, from what was read and what was written."""

import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from coolward.daemon.clock import Clock
from coolward.daemon.events import Alarm
from coolward.daemon.field.release import ON_FIRE, joined, why_held
from coolward.daemon.guard.ownership import Owner
from coolward.daemon.operator.status import CracStatus, Order, SetpointStatus, Status
from coolward.daemon.operator.words import left_cooler, listed, setpoint_in_words
from coolward.daemon.runtime.situation import Situation
from coolward.plugins import Array, Kind, Mask, Quality, Signal, Site
from coolward.plugins.catalogue import Equipment

_IN_FIELDS = (Signal.SUPPLY, Signal.RETURN, Signal.RUNNING, Signal.ALARM)  # of a unit's status, or its alarms

Orders = dict[str, Order]


def describe(
    situation: Situation, alarms: list[Alarm], holds: Orders, mutes: Orders, policies: list[str], clock: Clock
) -> Status:
    site, snapshot, installation, policy = situation.site, situation.snapshot, situation.installation, situation.policy
    hottest_c = snapshot.hottest_inlet_c if snapshot else np.array([math.nan])
    alarms = sorted(alarms, key=lambda alarm: alarm.severity != "critical")
    mode, watched, fresh = situation.mode, situation.watched, _fresh_inlets(situation)
    safety, summary = _safety(situation, alarms, watched & ~fresh)
    can_steer = len(steerable_units(situation))
    details = dict(policy.answer.details) if policy.answer else {}
    if mode == "control" and not can_steer:
        details.pop("predicted_saving_kw", None)
    return Status(
        site=site.name,
        mode=mode,
        filed_mode=installation.mode if installation.mode != mode else None,
        policy=policy.proposing,
        chosen_policy=policy.chosen,
        policies=policies,
        simulated=installation.simulated,
        arm=policy.arm,
        safety=safety,
        at=clock.wall(),
        poll_age_s=clock.now() - snapshot.time_s if snapshot else None,
        max_inlet_c=_number(np.fmax.reduce(hottest_c)),
        headroom_k=_number(np.fmin.reduce(site.redline_c - hottest_c)),
        reason=_reason(situation, mode == "control" and not can_steer),
        details=details,
        cracs=_cracs(situation, holds),
        alarms=alarms,
        summary=summary,
        racks_watched=int(watched.any(axis=1).sum()),
        racks_read=int(fresh.any(axis=1).sum()),
        hottest_rack=_rack_with_least(site, -hottest_c),
        worst_rack=_rack_with_least(site, site.redline_c - hottest_c),
        can_steer=can_steer,
        mutes=mutes,
    )


def steerable_units(situation: Situation) -> frozenset[int]:
    if not situation.snapshot or situation.snapshot.fire:
        return frozenset()
    site, steered = situation.site, situation.steered
    of_air = (owner for owner in steered if site.knobs_of[owner] and site.equipment_of[owner] is not Equipment.WATER)
    moved = {unit for owner in of_air for unit in site.members[owner]}
    return frozenset(moved - situation.guard.room.unreachable)


def hand_back_fault(situation: Situation, unit: int) -> str | None:
    """Why the unit is still held, if it is."""
    site, live = situation.site, situation.live
    held = {knob: situation.guard.tracks[knob] for knob in situation.held(unit)}
    if held and situation.snapshot and situation.snapshot.fire:
        return ON_FIRE
    outages = {knob: situation.outages.get(situation.read_from[knob]) for knob in held}
    return joined([why_held(site.knobs[k][1], track, outages[k], not math.isnan(live[k])) for k, track in held.items()])


def left_to_check(situation: Situation, handed_back: Collection[str]) -> Iterator[str]:
    """What a person should know after a stop. A unit takes longer to start than the stop may wait."""
    site, guard = situation.site, situation.guard
    for (unit, kind, knob), track in zip(site.knobs, guard.tracks, strict=True):
        if (name := site.owners[unit].name) in handed_back:
            if kind is Kind.RUN and unit in guard.room.stopped:
                yield f"told {name} to run, and stopped before it was seen running"
            elif words := left_cooler(kind, knob, track):
                yield f"left {name} with {words}"


def unit_in_words(situation: Situation, unit: int) -> str:
    site, live, crac = situation.site, situation.live, situation.site.owners[unit]
    parts = []
    for knob in site.knobs_of[unit]:
        setpoint, track = situation.guard.setpoints[knob], situation.guard.tracks[knob]
        value = math.nan if knob in situation.permits.missed else live[knob]
        parts.append(setpoint_in_words(setpoint, track, value, crac.controls_on))
    return ", ".join(parts) or "no setpoint of its own"


def _number(value: float) -> float | None:
    return round(float(value), 3) if math.isfinite(value) else None


def _rack_with_least(site: Site, values: Array) -> str | None:
    return None if np.isnan(values).all() else site.racks[np.nanargmin(values)].name


def _fresh_inlets(situation: Situation) -> Mask:
    has_inlet = situation.site.has_inlet
    if not situation.snapshot:
        return np.zeros_like(has_inlet)
    return np.asarray(situation.snapshot.quality[Signal.INLET].reshape(has_inlet.shape) == Quality.GOOD)


def _reason(situation: Situation, powerless: bool) -> str:
    if powerless and situation.snapshot:
        return "coolward can steer no unit, so no proposal is carried out"
    return situation.policy.answer.reason if situation.policy.answer else ""


def _safety(situation: Situation, alarms: list[Alarm], unproven: Mask) -> tuple[Any, str]:
    """`alarms` has the critical ones first. `unproven` are the watched inlets without a fresh reading."""
    room, site = situation.guard.room, situation.site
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
    if room.hot_since is not None:
        return "unsure", "One reading has touched its redline. It may be noise."
    muted = len(site.racks) - int(situation.watched.any(axis=1).sum())
    unsensed = len(site.unsensed_racks)
    others = " and ".join(f"{count} {why}" for count, why in ((muted, "muted"), (unsensed, "with no sensor")) if count)
    return "safe", "Every rack was just read under its redline" + (f", but for {others}." if others else ".")


def _cracs(situation: Situation, holds: Orders) -> list[CracStatus]:
    site, snapshot, guard, live = situation.site, situation.snapshot, situation.guard, situation.live
    proposed = proposal.values if (proposal := situation.policy.proposal) else [math.nan] * len(live)
    others = {
        signal: values
        for signal in Signal
        if snapshot and signal not in _IN_FIELDS and (values := snapshot.of(signal)) is not None
    }
    cracs, sensors = [], situation.sensors.by_name
    for unit, crac in enumerate(site.owners):
        equipment = site.equipment_of[unit]
        air = snapshot if equipment is Equipment.CRAC else None
        owners = {guard.tracks[knob].owner for knob in site.knobs_of[unit]}
        on_hold = crac.name in holds or unit in situation.permits.on_hold
        paused = on_hold or not (crac.control and situation.in_control)
        states: dict[Any, bool] = {
            "returning": paused and bool(owners & {Owner.OURS, Owner.RETURNING}),
            "not controlled": not crac.control,
            "on hold": on_hold,
            "overridden": Owner.THEIRS in owners,
            "held": bool(owners - {Owner.LOCAL}),
        }
        setpoints = {
            str(site.knobs[index][1]): SetpointStatus(
                live=_number(live[index]),
                proposed=_number(proposed[index]),
                fallback=site.knobs[index][2].fallback,
                reason=situation.reasons.get(index, ""),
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
                supply_c=_number(air.supply_c[unit]) if air else None,
                return_c=_number(air.return_c[unit]) if air else None,
                setpoints=setpoints,
                readings={
                    signal.spec.key: (_number(values[site.places(signal, unit)[0]]), signal.spec.quantity.symbol)
                    for signal, values in others.items()
                    if signal.spec.of is equipment and f"{crac.name}/{signal.spec.key}" in sensors
                },
                equipment=equipment,
                units=list(getattr(crac, "units", ())),
                standby=unit in guard.room.duty.standby,
                hold=holds.get(crac.name),
                summary=unit_in_words(situation, unit),
            )
        )
    return cracs
