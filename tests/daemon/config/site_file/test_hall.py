import numpy as np
import pytest

from coolward.daemon.field.health import Health
from coolward.daemon.field.layout import Layout
from coolward.daemon.field.snapshots import Snapshots
from coolward.plugins import Kind, Signal

HALL = """
devices: {gateway: {driver: modbus, host: 127.0.0.1}}
cracs:
  old: {supply_setpoint: {holding: 0, min_c: 16, max_c: 25, fallback_c: 18}, at_m: [2.4, 0]}
  new: {supply_setpoint: {holding: 1, min_c: 16, max_c: 25, fallback_c: 18}, cooling: chilled-water}
racks:
  bare: {inlets: [], at_m: [1.8, 3], power: {input: 5}}
  a01: {inlets: [{input: 0}], tenant: acme, power: {input: 6}}
  a02: {inlets: [{input: 1}], redline_c: 22, power: {input: 7}}
  a03: {inlets: [{input: 2}], allowable_c: 35, power: {input: 8}}
"""


def snapshot_of(installation, **values):
    site, wiring = installation.site, installation.wiring
    layout = Layout(site, wiring)
    raw = np.full(layout.size, np.nan)
    for name, value in values.items():
        raw[layout.slices[Kind(name) if name in list(Kind) else Signal(name)]] = value
    health = Health(site, wiring, layout)
    return Snapshots(site, wiring, layout).freeze(
        0, health.screen(0, raw, None), health.watched, np.ones(len(site.owners), bool)
    )


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("", None),
        ("cop: [0, 0.1, 2]", "dx"),
        ("cooling: dx", "dx"),
        ("cooling: chilled-water\ncop: [0, 0, 3]", "chilled-water"),
    ],
)
def test_a_unit_has_the_halls_kind_of_cooling_unless_it_states_its_own(load, said, kind):
    assert [crac.cooling for crac in load(HALL + said).site.cracs] == [kind, "chilled-water"]


def test_the_allowable_limit_follows_each_racks_redline_unless_stated(load, refusal):
    assert load(HALL).site.allowable_c.tolist() == [32, 27, 35]
    assert load(HALL + "limits: {allowable_c: 30}").site.allowable_c.tolist() == [30, 30, 35]
    assert "allowable_c is below redline_c" in refusal(HALL + "limits: {allowable_c: 25}")


def test_a_rack_with_no_sensor_has_a_place_but_no_column(load):
    site = load(HALL).site
    assert [rack.name for rack in site.racks] == ["a01", "a02", "a03"]
    assert [(rack.name, rack.at_m) for rack in site.unsensed_racks] == [("bare", (1.8, 3))]


def test_the_load_counts_racks_with_no_sensor_or_is_unknown(load):
    assert snapshot_of(load(HALL), rack_power=4, unsensed_power=7).it_kw == 19
    assert np.isnan(snapshot_of(load(HALL.replace(", power: {input: 5}", "")), rack_power=4).it_kw)


def test_a_hall_needs_one_inlet_sensor(refusal):
    assert "no rack has an inlet sensor" in refusal(HALL.partition("  a01")[0])


def test_the_outdoor_temperature_is_the_mean_of_those_read(load):
    installation = load(HALL + "outdoor: {dry_bulb: [{input: 20}, {input: 21}, {input: 22}]}")
    assert snapshot_of(installation, dry_bulb=[-4, 3276.7, -2]).outdoor_c == -3
    assert np.isnan(snapshot_of(load(HALL)).outdoor_c)


TEAM = """
devices: {gateway: {driver: modbus, host: 127.0.0.1}}
cracs:
  one: {supply: {input: 1}, valve: {input: 3}}
  two: {supply: {input: 2}}
groups: {team: {units: [one, two], supply_setpoint: {holding: 0, min_c: 16, max_c: 25, fallback_c: 18}}}
racks: {a01: {inlets: [{input: 0}]}}
"""


def test_a_groups_setpoint_does_not_vouch_for_a_dead_unit_or_its_valve(load):
    snapshot = snapshot_of(load(TEAM), temperature=20, supply=[np.nan, 20])
    assert (snapshot.silent_units, snapshot.unread_valves) == ((0,), (0,))


def test_a_group_that_takes_over_a_units_setpoint_is_not_taken_for_that_unit(load):
    assert load(TEAM).site.groups[0].fingerprint != load(HALL).site.cracs[0].fingerprint
