import itertools

import numpy as np
import pytest
from scipy.optimize import minimize

from coolward.plugins import CoolwardError, PolicyContext
from coolward.policies.oracle import Oracle, OracleOptions
from coolward.sim.hall.room import Hall
from coolward.sim.simulation import site_of
from coolward.sim.simulation.score import objective_kwh
from coolward.sim.workload import open_workload
from support.plants import MixedRoom, layout, played


def test_it_reaches_the_optimum_that_another_solver_finds(tmp_path):
    (load := tmp_path / "load.csv").write_text("cpu_pct\n75\n")
    hall = Hall(3, "16x3")
    rack_kw = open_workload(load, hall.layout, 1).rack_kw(0)

    def settled(x):
        return hall.steady(x[:3], 5 * x[3:], rack_kw)

    best = minimize(
        lambda x: settled(x).cooling_kw.sum(),
        np.full(6, 18.0),
        method="COBYLA",
        bounds=[(16, 27)] * 3 + [(6, 20)] * 3,
        constraints={"type": "ineq", "fun": lambda x: 26.5 - settled(x).inlet_c.max(axis=1)},
        tol=0.01,
    )
    result = played(Hall(3, "16x3"), "oracle", 1, load, warm_up_hours=3)
    assert result["cooling_kwh"] == pytest.approx(best.fun, rel=0.01)
    assert result["max_inlet_c"] == pytest.approx(26.5, abs=0.2)


def test_it_is_the_limit_in_a_plant_that_can_only_step():
    oracle, rule = (
        played(MixedRoom(), name, 2, "synthetic-swing", warm_up_hours=2) for name in ("oracle", "trim-respond")
    )
    assert (oracle["minutes_over_redline"], oracle["failure"]) == (0, None)
    assert oracle["cooling_kwh"] < rule["cooling_kwh"]


def test_it_refuses_a_real_site():
    with pytest.raises(CoolwardError, match="only with --driver sim"):
        Oracle(PolicyContext(site_of(layout(), "real"), OracleOptions()))


@pytest.mark.parametrize(
    "name", ["10x2+chilled-water+server-fans+tight", "10x2+half-water+server-fans", "10x2+return+server-fans"]
)
@pytest.mark.slow
def test_no_point_of_a_brute_force_search_is_cheaper(tmp_path, name):
    (load := tmp_path / "load.csv").write_text("cpu_pct\n75\n")
    hall = Hall(2, name)
    rack_kw = open_workload(load, hall.layout, 1).rack_kw(0)

    def cost_kw(point):
        state = hall.steady(point[:2], point[2:], rack_kw)
        return state.objective_kw if state.inlet_c.max() <= 26.5 else np.inf

    range_c = hall.layout.return_range_c if hall.layout.on_return else hall.layout.supply_range_c
    low, high = bounds = np.transpose([range_c] * 2 + [(30, 100)] * 2)
    for _ in range(7):  # each grid lies about the best point of the last
        best = np.array(min(itertools.product(*np.linspace(low, high, 4).T), key=lambda x: cost_kw(np.array(x))))
        low, high = np.clip([best - (high - low) / 3, best + (high - low) / 3], *bounds)
    result = played(Hall(2, name), "oracle", 0.5, load, warm_up_hours=3)
    assert 0.9 * cost_kw(best) < objective_kwh(result) / 0.5 < 1.01 * cost_kw(best)
    assert result["max_inlet_c"] < 26.7


def test_it_frees_a_unit_on_return_control_that_starts_flat_out(tmp_path):
    (load := tmp_path / "load.csv").write_text("cpu_pct\n75\n")
    assert played(Hall(10, "40x4+mixed"), "oracle", 0.5, load, warm_up_hours=4)["mean_supply_c"] > 21
