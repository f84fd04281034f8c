import asyncio

import pytest

from coolward.drivers.opcua.deadline import deadline


class CancelledWithResultError(asyncio.CancelledError):
    pass


async def test_a_reply_that_comes_with_the_deadline_is_a_timeout():
    async def call():
        async with deadline(0):
            try:
                await asyncio.sleep(1)
            except asyncio.CancelledError:
                raise CancelledWithResultError from None

    with pytest.raises(TimeoutError):
        await call()
