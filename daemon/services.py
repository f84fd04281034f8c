"""Starts and stops what watches the daemon from outside its cycle."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from coolward.daemon.events import Observer
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.writer import History
from coolward.daemon.installation import Installation
from coolward.daemon.status import Steering


@asynccontextmanager
async def serving(installation: Installation, steering: Steering) -> AsyncIterator[list[Observer]]:
    async with AsyncExitStack() as stack:
        observers: list[Observer] = []
        if installation.state_dir:
            observers.append(await stack.enter_async_context(History(Recorder(installation.state_dir, installation))))
        yield observers
