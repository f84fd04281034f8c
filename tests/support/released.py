"""The files that an earlier release wrote: see tests/fixtures/v1/README.md."""

import json
import shutil

from support.shared import ROOT

V1 = ROOT / "tests/fixtures/v1"


def released_site(folder):
    """Copies the site file and its state folder, and returns the site file."""
    shutil.copytree(V1 / "state", folder / "state")
    return shutil.copyfile(V1 / "site.yaml", folder / "site.yaml")


def recorded(name):
    return json.loads((V1 / "expected" / f"{name}.json").read_text())
