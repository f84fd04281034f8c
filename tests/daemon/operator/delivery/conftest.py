import pytest

from coolward.daemon.operator.delivery import courier
from support.receiver import Receiver


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(courier, "_FIRST_RETRY_S", 0.01)
    monkeypatch.setattr(courier, "_LAST_RETRY_S", 0.05)
    with Receiver() as receiver:
        yield receiver
