from types import SimpleNamespace

import pytest

from coolward.daemon.field.bus import Device
from coolward.plugins import DeviceError


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (TimeoutError(), "its driver gave no answer within 20 s"),
        (ConnectionResetError(), "its driver failed: it gave no cause (ConnectionResetError)"),
        (ValueError("a short frame"), "its driver failed: a short frame (ValueError)"),
    ],
)
async def test_what_a_plugins_driver_raises_is_put_in_words(error, words):
    async def read():
        raise error

    drivers = {"plugin": SimpleNamespace(link=lambda *_: SimpleNamespace(read=read))}
    with pytest.raises(DeviceError) as raised:
        await Device(drivers, SimpleNamespace(driver="plugin", timeout_s=1), []).read()
    assert str(raised.value) == words
