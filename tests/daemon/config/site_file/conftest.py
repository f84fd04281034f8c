import pytest

from coolward.daemon.config.site_file.load import load_site
from coolward.plugins import CoolwardError, Registry


@pytest.fixture(scope="session")
def registry():
    return Registry()


@pytest.fixture
def load(tmp_path, registry):
    def load(text, **options):
        (tmp_path / "site.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_site(tmp_path / "site.yaml", registry, **options)

    return load


@pytest.fixture
def refusal(load):
    def refusal(text, **options):
        with pytest.raises(CoolwardError) as raised:
            load(text, **options)
        return str(raised.value)

    return refusal
