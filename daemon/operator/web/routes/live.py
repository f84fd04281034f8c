"""The hall as it is now."""

import math
import secrets
from typing import Any

from fastapi import APIRouter, Request

from coolward.daemon.operator import what_if
from coolward.daemon.operator.status import Status
from coolward.daemon.operator.web import schemas
from coolward.daemon.operator.web.feed import Feed, View
from coolward.plugins import Quality
from coolward.plugins.outlook import WHAT_IF, WhatIf

_QUALITIES: dict[int, Any] = {quality: quality.name.lower() for quality in Quality}
_LARGE_DETAILS = ("influence", "guessed_racks", WHAT_IF)


def routes(feed: Feed) -> APIRouter:
    router = APIRouter(tags=["reading"], responses={503: {"model": schemas.Problem}})
    installation = feed.installation
    edition = secrets.token_hex(4)

    @router.get("/status")
    async def status() -> Status:
        """The mode, the policy, safety, each unit's setpoints and the active alarms."""
        return (await feed.view()).status

    @router.get("/site")
    async def site() -> schemas.Hall:
        """The units, racks and limits. Device addresses are left out."""
        return schemas.Hall(
            site=installation.site,
            tariff=installation.operator.tariff,
            time_zone=installation.operator.zone.key,
            filed_options={installation.policy.name: list(installation.policy.options)},
        )

    @router.get("/live")
    async def live(request: Request) -> schemas.Live:
        """The status with the last poll's inlets and power, and the sensors that are in doubt."""
        view = await feed.view()
        details = {key: value for key, value in view.status.details.items() if key not in _LARGE_DETAILS}
        return schemas.Live(
            edition=edition,
            signed_in=request.scope["holder"],
            status=view.status.model_copy(update={"details": details}),
            healthy=feed.is_healthy(view.status),
            faults=feed.faults,
            inlet_c=view.snapshot.inlet_c[installation.site.has_inlet].round(2).tolist() if view.snapshot else [],
            rack_kw=view.snapshot.rack_kw.round(2).tolist() if view.snapshot else [],
            doubts=_doubts(view),
            power=_power(view),
        )

    @router.get("/sensors")
    async def sensors(of: schemas.Name) -> list[schemas.Reading]:
        """What each sensor of one rack or unit gave at the last poll."""
        view = await feed.view()
        if not (readings := view.readings):
            return []
        return [
            schemas.Reading(
                name=sensor.name,
                value=readings.read[sensor.place],
                unit=sensor.point.signal.spec.quantity.symbol,
                quality=_QUALITIES[readings.quality[sensor.place]],
            )
            for sensor in view.sensors.by_name.values()
            if sensor.owner == of
        ]

    @router.get("/what-if")
    async def answers() -> WhatIf:
        """The worst rack if each unit is lost, and how many more kW each rack can take."""
        view = await feed.view()
        return what_if.live(view.status) or what_if.stored(installation.site, installation.state_dir, view.status)

    return router


def _doubts(view: View) -> dict[str, schemas.Doubt]:
    if not view.readings:
        return {}
    sensors, quality, read = view.sensors, view.readings.quality, view.readings.read
    places = sensors.places[quality[sensors.places] != Quality.GOOD]
    return {
        sensors.by_place[place].name: schemas.Doubt(_QUALITIES[why], value)
        for place, why, value in zip(*(each.tolist() for each in (places, quality[places], read[places])), strict=True)
    }


def _power(view: View) -> schemas.Power | None:
    if not view.snapshot or not view.summary:
        return None
    saved_kw = view.summary.fallback_kw - view.summary.cooling_kw
    return schemas.Power(
        it_kw=view.summary.it_kw,
        it_metered=not math.isnan(view.snapshot.it_kw),
        cooling_kw=view.summary.cooling_kw,
        cooling_metered=not math.isnan(view.snapshot.cooling_kw),
        fallback_kw=view.summary.fallback_kw,
        saving_low_kw=saved_kw - view.summary.saving_margin_kw,
        saving_high_kw=saved_kw + view.summary.saving_margin_kw,
    )
