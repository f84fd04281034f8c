import pytest

from support.bacnet_peer import bacnet_peer


@pytest.fixture(scope="session")
def running_bacnet_peer():
    with bacnet_peer() as peer:
        yield peer


@pytest.fixture
def peer(running_bacnet_peer):
    running_bacnet_peer.call("reset")
    return running_bacnet_peer
