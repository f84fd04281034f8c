import numpy as np
import pytest

from coolward.plugins import CoolwardError
from coolward.sim.hall.room import Hall
from coolward.sim.room_file.load import PAPER_ROOM, load_room
from support.rooms import SMALL_ROOM


@pytest.fixture
def load(tmp_path):
    def load(old="", new=""):
        path = tmp_path / "room.yaml"
        path.write_text(SMALL_ROOM.replace(old, new))
        return load_room(path)

    return load


def test_the_papers_room_stands_where_its_data_was_solved():
    floor = load_room(PAPER_ROOM).floor()
    assert floor.tile_xy_m[[0, 5, 19]] == pytest.approx(np.array([(2.4, 2.55), (3.0, 2.55), (7.6, 4.95)]))
    assert floor.unit_xy_m[[0, 3]] == pytest.approx(np.array([(2.7, 0.45), (7.3, 7.05)]))
    assert list(floor.layout.fan_kw) == pytest.approx([7.5] * 4)


def test_a_units_keys_reach_the_hall(load):
    inputs = np.array([18.0, 18.0]), np.array([100.0, 100.0]), np.full(5, 5.0)
    weak = Hall(0, load("airflow_m3s: 2", "airflow_m3s: 2, capacity_kw: 10").floor())
    assert weak.steady(*inputs).supply_c[0] > Hall(0, load().floor()).steady(*inputs).supply_c[0] + 2
    layout = load("airflow_m3s: 1.5", "airflow_m3s: 1.5, controls_on: return, fixed_fan: true, fan_kw: 4").layout()
    assert (layout.on_return, layout.fixed_fans, layout.fan_kw[1]) == ([1], [1], 4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("5.4, 3]", "5,4, 3]", r"line 1.*\[x, y, height\], with decimal points"),
        ("plenum_m", "plenum", "line 2.*Did you mean plenum_m"),
        ("plenum_m: 0.5", "plenum_m: 500", "line 2: plenum_m"),
        ("cell_m: 0.5", "supply_range_c: [27, 16]", "line 3.*lower value comes first"),
        ("faces: +y", "faces: north", r"line 5.*'\+x'"),
        ("idle_kw: 3", "idle_kw: 7", "line 5.*above peak_kw"),
        ("racks: 3", "racks: 5", "line 5.*row 1, at x 1.8 to 4.8.* goes through a wall"),
        ("[1.8, 1.0]", "[1.8, 0]", "line 5.*exhaust of row 1.* goes through a wall"),
        ("[1.8, 3.3]", "[1.8, 3.0]", "line 6.*tiles of row 2.* overlaps the strip of tiles of row 1"),
        ("[0, 3.3]", "[0, 1.3]", "line 9.*unit 2.* overlaps unit 1"),
        ("height_m: 1.8", "height_m: 3", "line 6.*reaches the ceiling"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, old, new, message):
    with pytest.raises(CoolwardError, match=message):
        load(old, new)
