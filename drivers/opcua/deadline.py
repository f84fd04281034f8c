"""A timeout that holds around asyncua's calls."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


@asynccontextmanager
async def deadline(seconds: float | None) -> AsyncIterator[None]:
    """When a reply arrives as time runs out, asyncua raises its own cancellation, which Python 3.11 lets through."""
    async with asyncio.timeout(seconds):
        try:
            yield
        except asyncio.CancelledError as cancelled:
            raise asyncio.CancelledError from cancelled
