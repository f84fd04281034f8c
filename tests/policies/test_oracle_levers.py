"""The oracle on each lever, against a search of every choice."""

import itertools

import numpy as np
import pytest
from scipy.optimize import minimize

from coolward.sim.hall.room import Hall
from coolward.sim.simulation.score import objective_kwh
from coolward.sim.workload import open_workload
from support.plants import played


@pytest.fixture
def load(tmp_path):
    (path := tmp_path / "load.csv").write_text("cpu_pct\n75\n")
    return path


def on_finer_grids(cost_kw, bounds):
    low, high = bounds = np.transpose(bounds)
    for _ in range(7):
        best = np.array(min(itertools.product(*np.linspace(low, high, 5).T), key=lambda x: cost_kw(*x)))
        low, high = np.clip([best - (high - low) / 4, best + (high - low) / 4], *bounds)
    return cost_kw(*best)


@pytest.mark.parametrize(("seed", "traits"), [(2, ""), (5, "+server-fans"), (1, "+server-fans+tight")])
@pytest.mark.slow
def test_no_supply_pressure_and_water_are_cheaper(load, seed, traits):
    name = f"10x2+team+floor-pressure+water-reset{traits}"
    hall = Hall(seed, name)
    rack_kw = open_workload(load, hall.layout, 1).rack_kw(0)

    def cost_kw(supply_c, pressure_pa, water_c):
        state = hall.steady(np.full(2, supply_c), np.zeros(2), rack_kw, water_c=water_c, pressure_pa=np.r_[pressure_pa])
        return state.objective_kw if state.inlet_c.max() <= 26.5 else np.inf

    least_kw = on_finer_grids(cost_kw, [(16, 27), (10, 30), (7, 15)])
    result = played(Hall(seed, name), "oracle", 0.5, load, warm_up_hours=3)
    assert objective_kwh(result) / 0.5 == pytest.approx(least_kw, rel=0.01)
    assert result["max_inlet_c"] < 26.7 and result["min_pressure_pa"] >= 10


def least_staged_kw(hall, rack_kw):
    units, costs_kw = hall.layout.cracs, []
    for on in map(np.array, itertools.product([False, True], repeat=units)):

        def settled(supply_c, lost=None, on=on):
            spread_c = np.full(units, 18.0)
            spread_c[on] = supply_c
            return hall.steady(spread_c, np.zeros(units), rack_kw, on=on & (np.arange(units) != lost))

        def room_k(supply_c, on=on):
            after_k = (31.5 - settled(supply_c, lost).inlet_c.max() for lost in np.flatnonzero(on))
            return np.r_[26.5 - settled(supply_c).inlet_c.max(axis=1), *after_k]

        coldest_c = np.full(on.sum(), 16.0)
        if on.sum() > 1 and room_k(coldest_c).min() > 0:
            limits = {"bounds": [(16, 27)] * on.sum(), "constraints": {"type": "ineq", "fun": room_k}}
            costs_kw.append(minimize(lambda x: settled(x).objective_kw, coldest_c + 2, tol=0.01, **limits).fun)
    return min(costs_kw), costs_kw[-1]


@pytest.mark.parametrize(
    ("seed", "name"),
    [
        (0, "15x5+staging+chilled-water"),
        *(
            pytest.param(seed, f"30x6+staging{traits}", marks=pytest.mark.slow)
            for seed, traits in enumerate(["", "+server-fans", "+chilled-water+server-fans", "+half-water", "+tight"])
        ),
    ],
)
def test_no_choice_of_running_units_is_cheaper(load, seed, name):
    hall = Hall(seed, name)
    least_kw, all_running_kw = least_staged_kw(hall, open_workload(load, hall.layout, 1).rack_kw(0))
    result = played(Hall(seed, name), "oracle", 0.5, load, warm_up_hours=2.5)
    print(f"{objective_kwh(result) / 0.5:.2f} kW, of {least_kw:.2f} at least and {all_running_kw:.2f} with all on")
    assert objective_kwh(result) / 0.5 == pytest.approx(least_kw, rel=0.01)
    assert result["max_inlet_after_loss_c"] < 32 and not result["minutes_over_redline"]
