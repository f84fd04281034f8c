"""Starts and stops what watches the daemon. Each has a thread of its own, so that none can delay the cycle."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from coolward.daemon.config.installation import Installation
from coolward.daemon.events import Observer
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.writer import History
from coolward.daemon.operator.delivery.dispatch import Dispatch
from coolward.daemon.operator.status import Steering
from coolward.daemon.operator.web.feed import Feed
from coolward.daemon.operator.web.server import WebServer


@asynccontextmanager
async def serving(
    installation: Installation, steering: Steering, dispatch: Dispatch, starting: bool = False
) -> AsyncIterator[list[Observer]]:
    history = None
    async with AsyncExitStack() as stack:
        if installation.state_dir:
            history = await stack.enter_async_context(History(Recorder(installation.state_dir, installation, starting)))
        feed = Feed(installation, steering, history, dispatch)
        await stack.enter_async_context(WebServer(feed))
        yield [observer for observer in (history, feed) if observer]
