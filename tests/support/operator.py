"""A hall made of plain values, for testing what watches the daemon."""

import math
import shutil
import subprocess

import numpy as np

from coolward.daemon.config.installation import Installation, PolicyChoice
from coolward.daemon.config.operator_settings import OperatorSettings
from coolward.daemon.config.wiring import Wiring
from coolward.daemon.events import Alarm, Polled
from coolward.plugins import Crac, Knob, Rack, Setpoints, Site, Snapshot
from support.shared import missing_peer

EPOCH = 1_800_000_000.0
ALARM = Alarm("hot", "r1", "critical", "r1 is at its redline.", "Cooled every unit.", "Look at the rack.")


def make_site(racks=("r0", "r1", "r2"), cracs=2, **keys):
    knobs = {"temperature": Knob(low=16, high=27, fallback=18), "fan": Knob(low=30, high=100, fallback=100)}
    return Site(
        name="hall",
        cracs=tuple(Crac(name=f"crac-{unit + 1}", **knobs) for unit in range(cracs)),
        racks=tuple(Rack(name=name, inlets=3, redline_c=27) for name in racks),
        **keys,
    )


def make_installation(state_dir, site=None, **operator):
    settings = OperatorSettings.model_validate({"http": {"listen": "127.0.0.1:0"}} | operator)
    return Installation(
        site or make_site(), Wiring({}, [], {}), "control", PolicyChoice("fixed", {}), None, state_dir, settings
    )


def make_snapshot(site, time_s=0.0, inlet_c=22.0, supply_c=20.0, fan_pct=60.0, **changes):
    def each_unit(value):
        return np.full(len(site.cracs), value)

    inlets = np.array(np.broadcast_to(inlet_c, site.has_inlet.shape), float)
    values = {
        "inlet_c": inlets,
        "rack_c": np.fmax.reduce(inlets, axis=1),
        "rack_kw": np.full(len(site.racks), np.nan),
        "inlet_humidity_pct": inlets * np.nan,
        "supply_c": each_unit(supply_c),
        "return_c": each_unit(supply_c + 10),
        "return_humidity_pct": each_unit(np.nan),
        "crac_kw": each_unit(np.nan),
        "running": each_unit(True),
        "alarmed": each_unit(False),
        "setpoints": Setpoints(each_unit(supply_c), each_unit(fan_pct), each_unit(np.nan)),
        "return_offset_k": each_unit(0.0),
        "movable": each_unit(True),
        **dict.fromkeys(("dew_point_c", "it_kw", "cooling_kw"), math.nan),
        **dict.fromkeys(("fire", "leak", "doubtful"), False),
    }
    return Snapshot(time_s=time_s, **values | changes)


def make_poll(site, time_s, step_s=0, arm=None, block=None, mode="control", **snapshot):
    return Polled(EPOCH + time_s + step_s, make_snapshot(site, time_s, **snapshot), mode, "fixed", arm, block)


def promtool(*arguments, text=None):
    if not shutil.which("promtool"):
        missing_peer("promtool")
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
