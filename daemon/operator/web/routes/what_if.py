"""The loss of each unit, and room for more load."""

from fastapi import APIRouter

from coolward.daemon.operator import what_if
from coolward.daemon.operator.web import schemas
from coolward.daemon.operator.web.feed import Feed
from coolward.plugins.outlook import WhatIf


def routes(feed: Feed) -> APIRouter:
    router = APIRouter(tags=["reading"], responses={503: {"model": schemas.Problem}})

    @router.get("/what-if")
    async def answers() -> WhatIf:
        """The worst rack if each unit is lost, and how many more kW each rack can take."""
        installation, view = feed.installation, await feed.view()
        return what_if.live(view.status) or what_if.stored(installation.site, installation.state_dir)

    return router
