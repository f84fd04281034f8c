"""A new setpoint is one entry in the catalogue, and nothing else."""

import csv
import re
import shutil

import httpx
import pytest

from support.live_site import LiveSite
from support.modbus_server import wait_until
from support.shared import ROOT

# More cooling is up, which no rule written for temperatures would get right by luck.
ENTRY = """
    BOOST = (
        "boost",
        SetpointType(
            *(CRAC, "boost_setpoint", Quantity("bar", "bar", (), ("pascals", 1e5)), (1, 99)),
            field="boost_bar",
            cooling=Cooling.UP,
            step=2,
            hot_step=7,
            headroom_k=0.1,
        ),
    )
"""
POLICY = """
from coolward.plugins import Kind, Setpoints, hookimpl

class Lean:
    def __init__(self, context): ...

    def propose(self, snapshot):
        return Setpoints.by_kind({Kind.TEMPERATURE: snapshot.setpoints.supply_c, Kind.BOOST: [-5, 0]})

@hookimpl
def coolward_policies():
    return {"lean": Lean}
"""
BOOST = 20  # its register


@pytest.fixture
def live(tmp_path):
    """The real daemon, from a copy of the source with that one entry added."""
    source = tmp_path / "source"
    shutil.copytree(ROOT / "src/coolward", source / "coolward", ignore=shutil.ignore_patterns("__pycache__"))
    catalogue = source / "coolward/plugins/catalogue.py"
    catalogue.write_text(catalogue.read_text().replace("\n\nPoint = ", f"{ENTRY}\n\nPoint = "))
    (source / "lean.py").write_text(POLICY)
    (about := source / "lean-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: lean\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[coolward]\nlean = lean\n")
    with LiveSite(tmp_path) as site:
        site.units.set("holding", BOOST, 30)
        site.start(policy="fixed").wait_polls().stop()  # history from before the entry
        site.env["PYTHONPATH"] = str(source)
        yield site


def test_a_made_up_setpoint_is_guarded_recorded_exported_and_shown(live):
    live.site["cracs"]["crac-1"]["boost_setpoint"] = {"holding": BOOST, "min_bar": 21, "max_bar": 45}
    live.save()
    assert "fallback_bar" in live.command("check").stderr
    live.site["cracs"]["crac-1"]["boost_setpoint"]["fallback_bar"] = 30
    live.save()
    assert re.search(r"crac-1 boost setpoint .* 30 bar +good", live.command("check").stdout)

    live.start(policy="lean")
    wait_until(lambda: live.written(BOOST) == [28, 26, 24, 22, 21])
    wait_until(lambda: "boost 21 bar" in live.command("status").stdout)
    url = wait_until(lambda: live.logged(event="serving the page")[1:])[0]["url"]
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        assert (
            'coolward_crac_boost_setpoint_pascals{crac="crac-1",source="live"} 2.1e+06' in client.get("/metrics").text
        )
        assert client.get("/api/site").json()["site"]["cracs"][0]["boost"]["low"] == 21
        assert client.get("/api/live").json()["status"]["cracs"][0]["setpoints"]["boost"]["unit"] == "bar"
    assert (live.command("mode", "shadow").returncode, live.written(BOOST)[5:]) == (0, [30])

    live.hall.show("a01/1", 27.5)
    live.command("mode", "control")
    wait_until(lambda: live.units.get("holding", BOOST) == 45)
    assert live.stop() == 0
    assert live.written(BOOST)[6:] in ([37, 44, 45], [37, 45])  # a step may be overtaken while it waits its turn

    rows = list(csv.DictReader(live.command("export").stdout.splitlines()))
    first = next(row for row in rows if row["crac-1 setpoint fan_pct"])  # the very first poll may be late
    assert (first["crac-1 setpoint boost_bar"], first["crac-1 setpoint fan_pct"]) == ("", "90")
    assert "21" in {row["crac-1 setpoint boost_bar"] for row in rows}
    assert "boost" in live.command("export", "writes").stdout
