import pytest

from support.live_site import LiveSite


@pytest.fixture
def live(tmp_path):
    with LiveSite(tmp_path) as site:
        yield site
