"""Changes, each under the name of who made it."""

from collections.abc import Iterable

from fastapi import APIRouter, Depends, Request
from fastapi.security import HTTPBearer

from coolward.daemon.operator.status import Order, Status, Steering
from coolward.daemon.operator.web import schemas
from coolward.daemon.operator.web.feed import Feed
from coolward.plugins import CoolwardError


def routes(feed: Feed) -> APIRouter:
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
        terms = change.reason, change.hours, _who(change, request)
        await feed.steer(lambda steering: _holds_seen(steering, change.crac, change).hold(change.crac, *terms))
        return (await feed.view()).status

    @router.post("/resume")
    async def resume(change: schemas.ResumeChange, request: Request) -> Status:
        """Ends a hold or a panel override."""
        who = _who(change, request)
        await feed.steer(lambda steering: _holds_seen(steering, change.crac, change).resume(change.crac, who))
        return (await feed.view()).status

    @router.post("/mute")
    async def mute(change: schemas.MuteChange, request: Request) -> Status:
        """Sets a sensor aside."""
        terms = change.reason, change.hours, _who(change, request)
        await feed.steer(lambda steering: _mutes_seen(steering, change).mute(change.sensor, *terms))
        return (await feed.view()).status

    @router.post("/unmute")
    async def unmute(change: schemas.UnmuteChange, request: Request) -> Status:
        """Believes a sensor again."""
        await feed.steer(lambda steering: _mutes_seen(steering, change).unmute(change.sensor, _who(change, request)))
        return (await feed.view()).status

    return router


def _who(change: schemas.Change, request: Request) -> str:
    """A token's name goes before any that the client gives."""
    client = f"HTTP from {request.client.host}" if request.client else "HTTP"
    if name := request.scope["holder"].name:
        return f"{name} (signed in, {client}" + (f", for {change.who})" if change.who else ")")
    return f"{change.who} ({client})" if change.who else client


def _holds_seen(steering: Steering, unit: str | None, change: schemas.OrderChange) -> Steering:
    if change.seen is not None:
        cracs = (crac for crac in steering.status().cracs if unit in (None, crac.name))
        _refuse_unseen(((f"put {crac.name} on hold", crac.hold) for crac in cracs), change.seen)
    return steering


def _mutes_seen(steering: Steering, change: schemas.UnmuteChange) -> Steering:
    if change.seen is not None:
        mutes, sensors = steering.status().mutes, steering.situation().sensors.meant_by(change.sensor)
        _refuse_unseen(((f"muted {sensor}", mutes.get(sensor)) for sensor in sensors), change.seen)
    return steering


def _refuse_unseen(standing: Iterable[tuple[str, Order | None]], seen: list[Order]) -> None:
    """An order's `until` is left out, as it follows the wall clock."""
    for done, order in standing:
        if order and not any((order.who, order.reason) == (each.who, each.reason) for each in seen):
            raise CoolwardError(f"Nothing was changed. Meanwhile, {order.who} has {done}: {order.reason}")
