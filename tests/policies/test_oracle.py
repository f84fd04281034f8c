import numpy as np
import pytest
from scipy.optimize import minimize

from coolward.plugins import CoolwardError, PolicyContext
from coolward.policies.oracle import Oracle, OracleOptions
from coolward.sim.hall.room import Hall
from coolward.sim.simulation import site_of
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
