"""Other people's data, which is read where it lies."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"the outside data ../shared/{name} is absent")
    return path


def missing_peer(what):
    """CI installs every peer, so there a missing one is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
