"""Small rooms: one for OpenFOAM to solve in a second, and an outsider's plant."""

import numpy as np
import pytest

from coolward.plugins import CoolwardError, PlantLayout, PlantState
from coolward.sim.cfd.solver import find_program

SMALL_ROOM = """\
size_m: [4.2, 5.4, 3]
plenum_m: 0.5
cell_m: 0.5
rows:
  - {at_m: [1.8, 1.0], racks: 3, faces: +y, idle_kw: 3, peak_kw: 5}
  - {at_m: [1.8, 3.3], racks: 2, faces: -y, idle_kw: 0, peak_kw: 6, height_m: 1.8}
units:
  - {at_m: [0, 0.6], size_m: [0.9, 1.5], airflow_m3s: 2}
  - {at_m: [0, 3.3], size_m: [0.9, 1.5], airflow_m3s: 1.5}
"""


def need_openfoam():
    try:
        find_program()
    except CoolwardError:
        pytest.skip("OpenFOAM is not installed: see docs/develop/cfd.md")


class MyRoom:
    """Has only what the contract demands, keeps its state in place and steps it by plain Euler."""

    def __init__(self, seed):
        self.layout = PlantLayout(
            cracs=4,
            inlets_per_rack=3,
            idle_kw=[6.0] * 20,
            peak_kw=[10.0] * 20,
            redline_c=27,
            supply_range_c=(16, 30),
            fan_range_pct=(30, 100),
        )
        self.inlet_c = np.full((20, 3), 20.0)

    def step(self, supply_c, fan_pct, rack_kw, seconds):
        settled_c = supply_c.mean() + 30 * rack_kw[:, None] / fan_pct.mean()
        self.inlet_c += (settled_c - self.inlet_c) * seconds / 400
        return PlantState(inlet_c=self.inlet_c, supply_c=supply_c, return_c=list(supply_c + 10), cooling_kw=50)
