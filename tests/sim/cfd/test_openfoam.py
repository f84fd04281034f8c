import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.plugins.tables import read_table
from coolward.sim.cfd.plant import OpenFoamRoom
from coolward.sim.cfd.solver import Solver
from coolward.sim.models.dataset import read_samples
from coolward.sim.room_file.load import PAPER_ROOM, load_room
from support.rooms import SMALL_ROOM, need_openfoam
from support.shared import ROOT

pytestmark = pytest.mark.cfd


@pytest.fixture(autouse=True)
def small_room(tmp_path):
    need_openfoam()
    path = tmp_path / "room.yaml"
    path.write_text(SMALL_ROOM)
    return path


@pytest.mark.parametrize(
    ("design", "settles", "within_k"),
    [("paper", True, 0.1), ("operating", True, 0.1), ("lowfan", True, 0.1), ("lowfan", False, 0.9)],
)
def test_it_reproduces_the_shipped_data_set(design, settles, within_k):
    table = read_table(ROOT / "sim/paper/samples.csv")
    samples = read_samples(table)
    row = np.argmax((np.array(table.text("design")) == design) & ((table.column("wobble_k") < 0.03) == settles))
    given = samples.conditions
    solution = Solver(load_room(PAPER_ROOM)).solve(given.supply_c[row], given.fan_pct[row], given.rack_kw[row])
    error_k = np.sqrt(np.mean((solution.inlet_c.ravel() - samples.inlet_c[row]) ** 2))
    print(f"line {row + 2}, {design}: {error_k:.3f} K rms, energy balance {solution.energy_balance_error:+.3%}")
    assert error_k < within_k
    assert abs(solution.energy_balance_error) < 0.002


def test_a_run_resumes_with_the_cases_that_it_lacks(small_room, tmp_path, capsys):
    path = tmp_path / "data.csv"
    command = ["sim", "cfd", "--room", str(small_room), "-o", str(path), "--cases", "3", "--jobs", "2"]
    assert main(command) == 0
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:3]) + lines[3][:40])
    assert main([*command, "--keep", str(tmp_path / "kept")]) == 0
    assert "1 cases solved, 2 already there" in capsys.readouterr().out
    assert path.read_text() == "".join(lines)
    assert len(list(tmp_path.glob("kept/case*/constant/polyMesh/faces"))) == 1
    assert np.median(abs(read_table(path).column("energy_balance_error"))) < 0.002


def test_the_plant_solves_only_for_a_material_change_and_lags(small_room):
    plant = OpenFoamRoom(0, small_room)
    supply_c, fan_pct, rack_kw = np.array([18.0, 19.0]), np.array([80.0, 80.0]), np.array([4.0, 4, 4, 4, 0])
    first = plant.step(supply_c, fan_pct, rack_kw, 10)
    assert first.inlet_c.shape == (5, 3)
    assert (plant.step(supply_c + 3, fan_pct, rack_kw, 10).inlet_c - first.inlet_c).max() < 0.5
    assert plant.step(supply_c + 3, fan_pct, rack_kw, 3600).inlet_c == pytest.approx(first.inlet_c + 3)
    assert plant.steady(supply_c, fan_pct - 1, rack_kw * 1.01).inlet_c.max() > first.inlet_c.max()
    assert plant.solves == 1

    assert plant.steady(supply_c, fan_pct - 40, rack_kw).return_c.min() > first.return_c.max() + 1
    solved = Solver(load_room(small_room)).solve(supply_c + 3, fan_pct, rack_kw)
    assert plant.steady(supply_c + 3, fan_pct, rack_kw).inlet_c == pytest.approx(solved.inlet_c, abs=0.1)
    assert plant.solves == 2
