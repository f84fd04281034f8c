"""What history holds."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query

from coolward.daemon.history.energy import EnergySpan, EnergyTotals, Span
from coolward.daemon.history.series import Series, read_series
from coolward.daemon.history.timeline import Filter, Timeline, read_timeline
from coolward.daemon.history.views import TRAIL_COLUMNS, Trail, TrendPoint, read_trail, read_trend
from coolward.daemon.operator.web import schemas
from coolward.daemon.operator.web.feed import Feed

_LONGEST_TREND_H = 24 * 366 * 10
_AHEAD_S = 86_400  # entries from a clock that was set far ahead would head the timeline for good
_NUMBER = r"\d{1,20}(\.\d{1,20})?"

Moment = Annotated[float | None, Query(ge=0, le=1e11, description="seconds since 1970")]
Limit = Annotated[int, Query(ge=1, le=1000)]


def routes(feed: Feed) -> APIRouter:
    router = APIRouter(tags=["history"], responses={503: {"model": schemas.Problem}})
    totals = EnergyTotals(feed.installation.operator.tariff, feed.installation.operator.zone)

    async def now() -> float:
        return (await feed.view()).status.at

    async def hours_until(
        hours: Annotated[float, Query(gt=0, le=_LONGEST_TREND_H)] = 24, until: Moment = None
    ) -> tuple[float, float]:
        end = await now() if until is None else until
        return end - hours * 3600, end

    @router.get("/trend")
    async def trend(span: Annotated[tuple[float, float], Depends(hours_until)]) -> list[TrendPoint]:
        """The hall over the `hours` up to now or `until`, in up to 240 steps. Empty steps are left out."""
        return await feed.query(lambda state_dir: read_trend(state_dir, *span))

    @router.get("/series")
    async def series(of: schemas.Name, span: Annotated[tuple[float, float], Depends(hours_until)]) -> Series:
        """One rack's or unit's points over the `hours` up to now or `until`, in up to 480 steps."""
        return await feed.query(lambda state_dir: read_series(state_dir, of, *span))

    @router.get("/energy")
    async def energy() -> dict[Span, EnergySpan]:
        """Energy used and saved today, this week, month and year, in the site's time zone."""
        until = await now()
        return await feed.query(lambda state_dir: totals.read(state_dir, until))

    @router.get("/timeline")
    async def timeline(
        trail: Annotated[list[Trail] | None, Query(description="may be repeated; all unless given")] = None,
        of: Annotated[schemas.Name | None, Query(description="a rack or a unit")] = None,
        who: schemas.Name | None = None,
        since: Moment = None,
        until: Moment = None,
        before: Annotated[str | None, Query(pattern=rf"^{_NUMBER}_\d_{_NUMBER}$", description="an `older`")] = None,
        limit: Limit = 100,
    ) -> Timeline:
        """The whole audit trail as one, newest first."""
        wanted = Filter(trail or TRAIL_COLUMNS, of, who, since or 0, await now() + _AHEAD_S if until is None else until)
        return await feed.query(lambda state_dir: read_timeline(state_dir, wanted, before, limit))

    @router.get("/history/{trail}")
    async def history(
        trail: Trail,
        before: Annotated[int | None, Query(ge=0, lt=2**62, description="the last `id` already seen")] = None,
        limit: Limit = 100,
    ) -> list[dict[str, Any]]:
        """One table of the audit trail, newest first."""
        return await feed.query(lambda state_dir: read_trail(state_dir, trail, before, limit))

    return router
