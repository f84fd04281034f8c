from dataclasses import replace

import numpy as np
import pytest

from coolward.plugins import CoolwardError, Registry, hookimpl
from coolward.plugins.plant import Breakable, Steady
from coolward.sim.room_file.load import PAPER_ROOM
from coolward.sim.rooms import open_room
from support.rooms import MyRoom

INPUTS = np.full(4, 18.0), np.full(4, 100.0), np.full(20, 8.0)


def open_plugin(plant, name="my-room"):
    class Plugin:
        @hookimpl
        def coolward_plants(self):
            return {"my-room": plant}

    registry = Registry()
    registry._manager.register(Plugin())
    return open_room(name, 0, registry)


def test_a_name_opens_a_generated_hall_and_a_path_a_room_file():
    assert open_room("hall:56x4+mixed", 0, Registry()).layout.on_return
    assert open_room(str(PAPER_ROOM), 0, Registry()).layout.redline_c == 32


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hal:20x4", "Did you mean hall"),
        ("", "The choices are"),
        ("hall:", "RACKSxCRACS"),
        ("absent.yaml", "absent.yaml cannot be read"),
        ("openfoam:absent.yaml", "absent.yaml cannot be read"),
        ("my-room:big", "takes nothing after a colon"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(CoolwardError, match=message):
        open_plugin(MyRoom, name)


def test_a_plant_with_only_a_step_works_and_its_states_stay_as_they_were():
    plant = open_plugin(MyRoom)
    first, second = plant.step(*INPUTS, 100), plant.step(*INPUTS, 100)
    assert (first.inlet_c[0, 0], second.inlet_c[0, 0]) == pytest.approx((20.1, 20.175))
    assert first.return_c.shape == (4,) and first.cooling_kw == 50
    assert not isinstance(plant, Steady | Breakable)


def test_a_plant_keeps_its_argument_and_its_abilities():
    class Able(MyRoom):
        def __init__(self, seed, argument):
            super().__init__(seed)
            self.cooling_kw = float(argument)

        def steady(self, *inputs):
            return replace(self.step(*inputs, 400), cooling_kw=self.cooling_kw)

        def break_units(self, stopped, uncooled):
            self.cooling_kw -= stopped.sum()

    plant = open_plugin(Able, "my-room:7")
    assert isinstance(plant, Steady) and isinstance(plant, Breakable)
    plant.break_units(np.arange(4) < 2, np.zeros(4, bool))
    assert plant.steady(*INPUTS).cooling_kw == 5


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda state: replace(state, inlet_c=state.inlet_c.T), r"inlet_c of shape \(3, 20\).*\(20, 3\)"),
        (lambda state: replace(state, inlet_c=state.inlet_c + 273), "293.* in inlet_c"),
        (lambda state: replace(state, supply_c=state.supply_c * np.nan), "nan in supply_c"),
        (lambda state: replace(state, cooling_kw=-1), "-1 in cooling_kw"),
        (lambda state: replace(state, cooling_kw=None), "nan in cooling_kw"),
        (lambda state: None, "NoneType, not a PlantState"),
        (lambda state: 1 / 0, r"failed in `step`, at .*test_rooms.py:\d+, with ZeroDivisionError"),
    ],
)
def test_a_plants_slip_is_named(spoil, message):
    class Spoilt(MyRoom):
        def step(self, *inputs):
            return spoil(super().step(*inputs))

    with pytest.raises(CoolwardError, match=message):
        open_plugin(Spoilt).step(*INPUTS, 10)


@pytest.mark.parametrize(
    "change",
    [
        {"cracs": 0},
        {"peak_kw": [10.0] * 19},
        {"idle_kw": [11.0] * 20},
        {"redline_c": 80.6},
        {"supply_range_c": (30, 16)},
        {"fan_kw": [7.5] * 3},
        {"on_return": [4]},
        {"rows": [0]},
    ],
)
def test_a_wrong_layout_is_named(change):
    class Spoilt(MyRoom):
        def __init__(self, seed):
            super().__init__(seed)
            self.layout = replace(self.layout, **change)

    with pytest.raises(CoolwardError, match=f"layout of the room my-room is wrong: .*{next(iter(change))}"):
        open_plugin(Spoilt)
