"""The status of a running controller."""

import math
from typing import Any

import numpy as np

from coolward.daemon.clock import Clock
from coolward.daemon.controller import Controller
from coolward.daemon.events import Alarm
from coolward.daemon.guard.decide import live_values
from coolward.daemon.status import CracStatus, SetpointStatus, Status


def describe(controller: Controller, alarms: list[Alarm], policies: list[str], clock: Clock) -> Status:
    site, snapshot, consultation = controller.site, controller.snapshot, controller.consultation
    arm, _ = consultation.trial_block()
    hottest_c = np.fmax.reduce(snapshot.inlet_c, axis=1) if snapshot else np.array([math.nan])
    return Status(
        site=site.name,
        mode=controller.mode,
        filed_mode=filed if (filed := controller.installation.mode) != controller.mode else None,
        policy=consultation.advisor.proposing(arm),
        chosen_policy=consultation.advisor.choice.name,
        policies=policies,
        simulated=controller.installation.simulated,
        arm=arm,
        safety=_safety(controller),
        at=clock.wall(),
        poll_age_s=clock.now() - snapshot.time_s if snapshot else None,
        max_inlet_c=_number(np.fmax.reduce(hottest_c)),
        headroom_k=_number(np.fmin.reduce(site.redline_c - hottest_c)),
        reason=consultation.setpoints.reason if consultation.setpoints else "",
        details=consultation.setpoints.details if consultation.setpoints else {},
        cracs=_cracs(controller),
        alarms=sorted(alarms, key=lambda alarm: alarm.severity != "critical"),
    )


def _number(value: float) -> float | None:
    return round(float(value), 3) if math.isfinite(value) else None


def _safety(controller: Controller) -> Any:
    room = controller.guard.room
    states = {
        "fire": controller.snapshot and controller.snapshot.fire,
        "emergency": room.emergency_since is not None,
        "hot": room.hot_since is not None,
        "blind": room.blind,
        "starting": not room.seen,
    }
    return next((name for name, true in states.items() if true), "safe")


def _cracs(controller: Controller) -> list[CracStatus]:
    site, snapshot, guard, holds = controller.site, controller.snapshot, controller.guard, controller.orders.holds
    unknown = [math.nan] * len(site.knobs)
    live = live_values(site, snapshot) if snapshot else unknown
    proposed = proposal.values if (proposal := controller.consultation.proposal) else unknown
    cracs = []
    for unit, crac in enumerate(site.cracs):
        states: dict[Any, bool] = {
            "not controlled": not crac.control,
            "on hold": crac.name in holds,
            "overridden": unit in guard.overridden,
            "held": unit in guard.held,
        }
        setpoints = {
            str(site.knobs[index][1]): SetpointStatus(
                live=_number(live[index]),
                proposed=_number(proposed[index]),
                fallback=site.knobs[index][2].fallback,
                reason=controller.reasons.get(index, ""),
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
                hold=holds.get(crac.name),
            )
        )
    return cracs
