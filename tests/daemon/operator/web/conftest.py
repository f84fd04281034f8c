import pytest

from support.operator import make_installation
from support.served import served


@pytest.fixture
def daemon(tmp_path):
    with served(make_installation(tmp_path)) as services:
        yield services


@pytest.fixture
def reader(daemon):
    with daemon.client() as client:
        yield client


@pytest.fixture
def operator(daemon):
    with daemon.client(daemon.token) as client:
        yield client
