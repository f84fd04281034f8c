"""Runs OpenFOAM on a room, and reads the sensors."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, CoolwardError
from coolward.plugins.physics import AIR_KJ_PER_M3K
from coolward.sim.cfd.fields import ZERO_C_K, write_fields
from coolward.sim.cfd.foam_files import write_mesh
from coolward.sim.cfd.mesh import INLETS, Mesh
from coolward.sim.cfd.numerics import SOLVER, write_numerics, write_run
from coolward.sim.room_file.schema import Room

INSTALL = "micromamba create -y -p ~/openfoam -c conda-forge openfoam=2412 && export FOAM_PREFIX=~/openfoam"

# The iterations from which and to which it runs, and how many of the last are averaged. Each next stage runs only
# while the inlets still move or the heat does not add up.
STAGES = ((0, 300, 100), (300, 800, 400))
STILL_K, BALANCED = 0.03, 0.002
WORST_BALANCE = 0.02
LEAST_RACK_KW = 0.01  # a rack's exhaust is its inlet's mean by flow, so there must be some


class Solution(NamedTuple):
    inlet_c: Array  # racks × inlets
    return_c: Array
    energy_balance_error: float  # the heat that the units take, over the racks' power, less 1
    wobble_k: float  # how much the inlets still moved while they were averaged


class Solver:
    """Threads may share one: every case has a folder of its own."""

    def __init__(self, room: Room) -> None:
        self._program = find_program()
        self._mesh = Mesh(room)
        self._airflow_m3s = np.array([unit.airflow_m3s for unit in room.units])

    def solve(self, supply_c: Array, fan_pct: Array, rack_kw: Array, keep: Path | None = None) -> Solution:
        unit_m3s, rack_kw = self._airflow_m3s * fan_pct / 100, np.maximum(rack_kw, LEAST_RACK_KW)
        with tempfile.TemporaryDirectory(prefix="coolward-cfd-") as scratch:
            case = Path(scratch).resolve()
            write_mesh(self._mesh, case)
            write_numerics(case)
            write_fields(self._mesh, case, supply_c, unit_m3s, rack_kw)
            try:
                return self._converge(case, supply_c, unit_m3s, rack_kw)
            finally:
                if keep:
                    (case / "case.foam").touch()  # what ParaView opens
                    shutil.copytree(case, keep, dirs_exist_ok=True)

    def _converge(self, case: Path, supply_c: Array, unit_m3s: Array, rack_kw: Array) -> Solution:
        for start, end, averaged in STAGES:
            write_run(self._mesh, case, start, end)
            self._run(case)
            logged = np.loadtxt(case / "postProcessing" / "probes" / str(start) / "T")
            sensed_c = np.array([self._mesh.sensed(row[1:] - ZERO_C_K) for row in logged if row[0] > end - averaged])
            inlet_c, return_c = np.split(sensed_c, [INLETS * len(rack_kw)], axis=1)
            error = float(AIR_KJ_PER_M3K * unit_m3s @ (return_c.mean(axis=0) - supply_c) / rack_kw.sum() - 1)
            wobble_k = float(np.sqrt(inlet_c.var(axis=0).mean()))
            if wobble_k <= STILL_K and abs(error) <= BALANCED:
                break
        if not abs(error) <= WORST_BALANCE:
            raise CoolwardError(
                f"OpenFOAM did not converge: the heat balance is off by {error:.1%}. Try another cell_m."
            )
        return Solution(inlet_c.mean(axis=0).reshape(-1, INLETS), return_c.mean(axis=0), error, wobble_k)

    def _run(self, case: Path) -> None:
        environment = {**os.environ, "PWD": str(case), "OMP_NUM_THREADS": "1"}
        if ((prefix := self._program.parents[1]) / "etc" / "controlDict").exists():
            environment["WM_PROJECT_DIR"] = str(prefix)  # which spares the user activating conda's environment
        with (case / "log").open("a") as log:
            done = subprocess.run([self._program], cwd=case, env=environment, stdout=log, stderr=subprocess.STDOUT)
        if done.returncode:
            fatal = re.search(r"FOAM FATAL.*\n\s*(.+)", (case / "log").read_text(errors="replace"))
            cause = fatal[1].strip() if fatal else f"it ended with status {done.returncode}"
            raise CoolwardError(f"OpenFOAM failed: {cause}. It must be version 2412; if it is, try another cell_m.")


def find_program() -> Path:
    prefix = os.environ.get("FOAM_PREFIX")
    if found := shutil.which(SOLVER, path=Path(prefix, "bin").expanduser() if prefix else None):
        return Path(found).resolve()
    where = f"under FOAM_PREFIX, {prefix}" if prefix else "on PATH"
    raise CoolwardError(f"OpenFOAM is needed, and there is no {SOLVER} {where}. Install it with:\n  {INSTALL}")
