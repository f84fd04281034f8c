import pytest

from coolward.plugins import Kind
from support.site_files import SHARED_HALL as HALL


def test_each_shared_setpoint_is_written_once_and_stands_for_its_units(load):
    site = load(HALL).site
    assert [(site.owners[owner].name, kind) for owner, kind, _ in site.knobs] == [
        ("crah-1", "temperature"),
        ("crah-2", "temperature"),
        ("dx-1", "run"),
        ("floor", "pressure"),
        ("team", "temperature"),
        ("water", "water"),
    ]
    assert site.knob_places == ([0], [1], [2], [0], [2, 3], [0])
    assert site.water.units == ("crah-1", "crah-2")
    assert site.cracs[3].temperature.high == 25
    assert (site.cracs[0].fan.low, site.cracs[0].fan.fallback) == (50, 75)
    assert site.groups[0].pressure.resolution == pytest.approx(0.249089)
    assert len({owner.fingerprint for owner in site.owners[:-1]}) == 7


def test_a_group_with_a_unit_that_is_only_read_is_only_read(load):
    site = load(HALL.replace("crah-2: {", "crah-2: {control: false, ")).site
    assert [group.control for group in site.groups] == [False, True]


def test_the_inrow_profile_serves_a_group(load):
    site = load(HALL.replace("holding: 5,", "profile: apc-inrow-rc,")).site
    assert getattr(site.groups[1], Kind.TEMPERATURE).resolution == pytest.approx(0.1 * 5 / 9)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("[crah-1, crah-2]", "[crah-1, crah2]", "there is no unit 'crah2'"),
        ("[crah-1, crah-2]", "[crah-1, crah-1]", "lists a unit twice"),
        ("min_running: 1", "min_running: 3", "more than its 2 units"),
        ("min_running: 1", "fan_setpoint: {holding: 8, min_pct: 50, max_pct: 100, fallback_pct: 100}", "either"),
        ("[dx-1, dx-2]", "[dx-1, dx-2, crah-1]", "the group team sets its temperature, and so does another"),
        ("[dx-1, dx-2]", "[dx-1]", "needs one of supply_setpoint and return_setpoint"),
        (", running: {discrete: 0}", "", "a start cannot be confirmed without `running`"),
        ("{coil: 0}", "{coil: 0, fallback: 0}", "fallback"),
        ("  team:", "  dx-1:", "already named dx-1"),
        ("cooling: chilled-water", "cooling: dx", "every unit is DX"),
        ("input: 9, unit: inH2O", "input: 9, unit: F", "Use Pa or inH2O"),
    ],
)
def test_what_cannot_be_right_is_refused(refusal, old, new, complaint):
    assert complaint in refusal(HALL.replace(old, new))
