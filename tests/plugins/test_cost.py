import numpy as np
import pytest

from coolward.plugins import ServerFans
from coolward.plugins.cost import CostModel
from support.operator import make_site, make_snapshot

NO_SERVER_FANS = ServerFans(pct_per_k=0)


def saving(cooling, server_fans=NO_SERVER_FANS, **readings):
    site = make_site()
    cracs = tuple(crac.model_copy(update={"cooling": cooling}) for crac in site.cracs)
    site = site.model_copy(update={"cracs": cracs, "server_fans": server_fans})
    cost, snapshot = CostModel(site), make_snapshot(site, **{"it_kw": 1000.0, "fan_pct": 100} | readings)
    return cost.saving(snapshot, cost.operation(snapshot))


@pytest.mark.parametrize("cooling", ["chilled-water", None])
def test_warm_air_saves_nothing_unless_the_unit_is_dx(cooling):
    assert saving(cooling, supply_c=26).kw == 0
    assert saving("dx", supply_c=26).kw == pytest.approx(1014 / 3.5 * 0.04, rel=0.05)


def test_colder_air_may_cost_where_the_site_does_not_say():
    assert saving(None, supply_c=16).kw < saving("chilled-water", supply_c=16).kw == 0


def test_slower_fans_save_their_own_power_and_its_heat():
    estimate = saving(None, supply_c=18, fan_pct=50)
    assert estimate.kw == pytest.approx(0.92 * 15 * (0.75 * 7 / 8 + 0.2 * 3 / 4) * (1 + 1 / 4))
    assert 0 < estimate.low_kw < estimate.kw < estimate.high_kw


def test_the_servers_fans_count_against_a_saving():
    estimate = saving("chilled-water", ServerFans(), supply_c=26, inlet_c=27)
    assert estimate.kw == pytest.approx(-5 * 0.004 * 1000 * (1 + 1 / 4.5), rel=0.02)
    assert estimate.high_kw < 0


def test_a_stopped_unit_is_no_saving():
    one = saving(None, supply_c=18, fan_pct=50, running=np.array([True, False]))
    assert one.kw == pytest.approx(saving(None, supply_c=18, fan_pct=50).kw / 2)
