import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.plugins import CoolwardError
from coolward.sim.cfd.data_set import DataSet
from coolward.sim.cfd.solver import Solution
from coolward.sim.models.dataset import read_samples
from coolward.sim.room_file.load import PAPER_ROOM, load_room
from coolward.sim.sampling import draw
from support.shared import ROOT

LAYOUT = load_room(PAPER_ROOM).layout()
CASES = draw(LAYOUT, 3, seed=0)
SOLUTION = Solution(np.full((20, 3), 25.0), np.full(4, 30.0), 0.0001, 0.01)


@pytest.mark.parametrize(("cut", "held"), [(0, 2), (1, 2), (200, 1)])
def test_it_knows_its_cases_even_if_a_run_died_in_the_last(tmp_path, cut, held):
    path = tmp_path / "data.csv"
    for case in CASES[:2]:
        DataSet(path, LAYOUT).append(case, SOLUTION)
    path.write_bytes(path.read_bytes()[: -cut or None])
    data_set = DataSet(path, LAYOUT)
    assert [case in data_set for case in CASES] == [number < held for number in range(3)]
    data_set.append(CASES[2], SOLUTION)
    assert len(read_samples(path).inlet_c) == held + 1


def test_it_can_extend_the_shipped_data_set(tmp_path):
    path = tmp_path / "data.csv"
    path.write_bytes((ROOT / "sim/paper/samples.csv").read_bytes())
    DataSet(path, LAYOUT).append(CASES[0], SOLUTION)
    assert len(read_samples(path).inlet_c) == 943


def test_another_file_is_left_alone(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("a,b\n1")
    with pytest.raises(CoolwardError, match="other columns"):
        DataSet(path, LAYOUT)
    assert path.read_text() == "a,b\n1"


def test_without_openfoam_the_command_says_how_to_get_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FOAM_PREFIX", str(tmp_path))
    assert main(["sim", "cfd", "-o", str(tmp_path / "data.csv")]) == 1
    assert "conda-forge openfoam=2412" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
