"""The JSON API. A route's docstring is its description in OpenAPI."""

import math
import secrets
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPBearer

from coolward.daemon.history.views import Trail, TrendPoint, read_trail, read_trend
from coolward.daemon.operator.status import Status
from coolward.daemon.operator.web import schemas
from coolward.daemon.operator.web.feed import Feed, View
from coolward.plugins import Quality

_LONGEST_TREND_H = 24 * 366 * 10
_QUALITIES: dict[int, Any] = {quality: quality.name.lower() for quality in Quality}


def reading_routes(feed: Feed) -> APIRouter:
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
        unit_sensors: dict[str, list[str]] = {}
        for sensor in (await feed.view()).sensors.by_name.values():
            if not sensor.racks:
                unit_sensors.setdefault(sensor.owner, []).append(sensor.name)
        return schemas.Hall(site=installation.site, tariff=installation.operator.tariff, unit_sensors=unit_sensors)

    @router.get("/live")
    async def live() -> schemas.Live:
        """The status with the last poll's inlets and power, and the sensors that are in doubt."""
        view = await feed.view()
        details = {key: value for key, value in view.status.details.items() if key != "influence"}
        return schemas.Live(
            edition=edition,
            status=view.status.model_copy(update={"details": details}),
            healthy=feed.is_healthy(view.status),
            faults=feed.faults,
            inlet_c=view.snapshot.inlet_c[installation.site.has_inlet].round(2).tolist() if view.snapshot else [],
            rack_kw=view.snapshot.rack_kw.round(2).tolist() if view.snapshot else [],
            doubts=_doubts(view),
            power=_power(view),
        )

    @router.get("/trend")
    async def trend(hours: Annotated[float, Query(gt=0, le=_LONGEST_TREND_H)] = 24) -> list[TrendPoint]:
        """The hall over the last hours, in up to 240 steps. Steps with nothing recorded are left out."""
        now = (await feed.view()).status.at
        return await feed.query(lambda state_dir: read_trend(state_dir, now - hours * 3600, now))

    @router.get("/history/{trail}")
    async def history(
        trail: Trail,
        before: Annotated[int | None, Query(ge=0, lt=2**62, description="the last `id` already seen")] = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> list[dict[str, Any]]:
        """The audit trail, newest first."""
        return await feed.query(lambda state_dir: read_trail(state_dir, trail, before, limit))

    return router


def steering_routes(feed: Feed) -> APIRouter:
    router = APIRouter(
        tags=["steering"],
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # describes the token; `Access` has checked it
        responses={401: {"model": schemas.Problem}, 409: {"model": schemas.Problem, "description": "Refused"}},
    )

    @router.post("/policy")
    async def policy(change: schemas.PolicyChange, request: Request) -> Status:
        """Swaps the policy. The new one starts from the live setpoints."""
        await feed.steer(lambda steering: steering.set_policy(change.name, change.options, _who(change, request)))
        return (await feed.view()).status

    @router.post("/mode")
    async def mode(change: schemas.ModeChange, request: Request) -> schemas.HandedBack:
        """`shadow` hands every held unit back, and answers once each has confirmed or failed."""
        units = await feed.steer(lambda steering: steering.set_mode(change.mode, _who(change, request)))
        cracs = (await feed.view()).status.cracs
        return schemas.HandedBack(
            units=units,
            setpoints={crac.name: crac.summary for crac in cracs},
            states={crac.name: crac.state for crac in cracs},
        )

    @router.post("/hold")
    async def hold(change: schemas.HoldChange, request: Request) -> Status:
        """Hands a unit back, and then keeps the daemon off it. Its state is `returning` until it has confirmed."""
        await feed.steer(
            lambda steering: steering.hold(change.crac, change.reason, change.hours, _who(change, request))
        )
        return (await feed.view()).status

    @router.post("/resume")
    async def resume(change: schemas.ResumeChange, request: Request) -> Status:
        """Ends a hold or a panel override."""
        await feed.steer(lambda steering: steering.resume(change.crac, _who(change, request)))
        return (await feed.view()).status

    @router.post("/mute")
    async def mute(change: schemas.MuteChange, request: Request) -> Status:
        """Sets a sensor aside."""
        who = _who(change, request)
        await feed.steer(lambda steering: steering.mute(change.sensor, change.reason, change.hours, who))
        return (await feed.view()).status

    @router.post("/unmute")
    async def unmute(change: schemas.UnmuteChange, request: Request) -> Status:
        """Believes a sensor again."""
        await feed.steer(lambda steering: steering.unmute(change.sensor, _who(change, request)))
        return (await feed.view()).status

    return router


def _who(change: schemas.Change, request: Request) -> str:
    client = f"HTTP from {request.client.host}" if request.client else "HTTP"
    return f"{change.who} ({client})" if change.who else client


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
    return schemas.Power(
        it_kw=view.summary.it_kw,
        it_metered=not math.isnan(view.snapshot.it_kw),
        cooling_kw=view.summary.cooling_kw,
        cooling_metered=not math.isnan(view.snapshot.cooling_kw),
        fallback_kw=view.summary.fallback_kw,
    )
