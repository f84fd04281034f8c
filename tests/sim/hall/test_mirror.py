import numpy as np
import pytest

from coolward.plugins import CoolwardError, Crac, Knob, Rack, Site
from coolward.sim.hall.mirror import mirror

SUPPLY = Knob(low=15, high=25, fallback=18)
FAN = Knob(low=40, high=90, fallback=90)


def test_the_hall_has_the_sites_units_racks_and_ranges():
    cracs = (
        Crac(name="a", temperature=SUPPLY, fan=FAN, airflow_m3s=5, fan_kw=3),
        Crac(name="b", temperature=Knob(low=21, high=33, fallback=22), controls_on="return"),
    )
    racks = tuple(Rack(name=f"r{n}", inlets=1 + n % 2, redline_c=27, row="AB"[n % 2]) for n in range(6))
    hall = mirror(Site(name="s", cracs=cracs, racks=racks), seed=1)
    layout = hall.layout
    assert (layout.supply_range_c, layout.return_range_c, layout.fan_range_pct) == ((15, 25), (21, 33), (40, 90))
    assert (layout.on_return, layout.fixed_fans, layout.humidity_range_pct) == ([1], [1], None)
    assert (layout.rows, layout.airflow_m3s, layout.fan_kw) == ([0, 1] * 3, [5, 9], [3, 7.5])
    assert hall.step(np.array([18.0, 22]), np.array([90.0, 100]), np.array(layout.peak_kw), 10).inlet_c.shape == (6, 2)


@pytest.mark.parametrize(("racks", "units"), [(1, 1), (2, 8), (40, 1), (600, 4), (200, 30)])
@pytest.mark.parametrize("row_of", [lambda _rack: None, str, lambda rack: str(rack % 3), lambda _rack: "A"])
def test_any_site_is_safe_at_its_fallback(racks, units, row_of):
    site = Site(
        name="s",
        cracs=tuple(Crac(name=f"c{n}", temperature=SUPPLY, fan=FAN) for n in range(units)),
        racks=tuple(Rack(name=f"r{n}", inlets=3, redline_c=27, row=row_of(n)) for n in range(racks)),
    )
    hall = mirror(site, seed=0)
    state = hall.step(np.full(units, 18.0), np.full(units, 90.0), np.array(hall.layout.peak_kw), 3600)
    assert state.inlet_c.max() < 26


@pytest.mark.parametrize(("fallback_c", "redline_c"), [(18, 21), (24, 27)])
def test_the_load_is_lightened_for_a_fallback_near_the_redline(fallback_c, redline_c):
    supply = Knob(low=15, high=25, fallback=fallback_c)
    cracs = tuple(Crac(name=f"c{n}", temperature=supply, fan=FAN) for n in range(2))
    racks = tuple(Rack(name=f"r{n}", inlets=3, redline_c=redline_c) for n in range(30))
    hall = mirror(Site(name="s", cracs=cracs, racks=racks), seed=0)
    state = hall.steady(np.full(2, fallback_c), np.full(2, 90.0), np.array(hall.layout.peak_kw))
    assert redline_c - 2 < state.inlet_c.max() <= redline_c - 1


def test_a_site_larger_than_any_hall_is_refused():
    site = Site(
        name="s", cracs=(Crac(name="c", temperature=SUPPLY),) * 501, racks=(Rack(name="r", inlets=1, redline_c=27),)
    )
    with pytest.raises(CoolwardError, match="too large to simulate"):
        mirror(site, seed=0)
