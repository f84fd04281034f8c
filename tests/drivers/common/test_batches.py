import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from coolward.drivers.common.batches import Batches, RefusedError, TooMuchError
from coolward.drivers.common.datagrams import SilenceError


@settings(max_examples=60)
@given(
    st.integers(0, 90), st.integers(1, 50), st.sampled_from([TooMuchError, SilenceError]), st.sets(st.integers(0, 90))
)
def test_batches_find_every_value_whatever_the_device_takes(count, limit, failure, poisoned):
    async def ask(keys):
        if len(keys) > limit:
            raise failure
        if poisoned.intersection(keys):
            raise RefusedError("bad")
        return [-key for key in keys]

    batches = Batches(ask, 40)
    for _ in range(2):
        assert asyncio.run(batches.read(range(count))) == ["bad" if key in poisoned else -key for key in range(count)]
