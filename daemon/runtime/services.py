"""Starts and stops what watches the daemon. Each has a thread of its own, so that none can delay the cycle."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from coolward.daemon.config.installation import Installation
from coolward.daemon.events import Observer
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.writer import History
from coolward.daemon.operator.outbox import OutboxSaver, outbox_of
from coolward.daemon.operator.status import Steering
from coolward.daemon.operator.web.feed import Feed
from coolward.daemon.operator.web.server import WebServer
from coolward.daemon.operator.webhook import AlarmPoster


@asynccontextmanager
async def serving(installation: Installation, steering: Steering) -> AsyncIterator[list[Observer]]:
    history = poster = None
    async with AsyncExitStack() as stack:
        if installation.state_dir:
            history = await stack.enter_async_context(History(Recorder(installation.state_dir, installation)))
        # A dry run of a real site must not wake the people on call for it.
        if (webhook := installation.operator.webhook) and not installation.simulated:
            outbox = await asyncio.to_thread(outbox_of, installation.state_dir)
            await stack.enter_async_context(OutboxSaver(outbox))
            poster = await stack.enter_async_context(AlarmPoster(webhook, installation.site.name, outbox))
        feed = Feed(installation, steering, history, poster)
        await stack.enter_async_context(WebServer(feed))
        yield [observer for observer in (history, poster, feed) if observer]
