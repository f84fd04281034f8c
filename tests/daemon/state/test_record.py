"""The record, through a restart and a change of the site file."""

import json
import math

import pytest
import yaml

from coolward.daemon.clock import VirtualClock
from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.guard.ownership import Owner, Track
from coolward.daemon.state.ledger import Ledger, starting_record
from coolward.daemon.state.orders import Orders
from coolward.daemon.state.record import DamagedRecordError, read_record, write_record
from coolward.plugins import Registry, Signal
from support.released import released_site

OURS = Track(Owner.OURS, value=21.5, sent=(22.0,), sent_at=990, warmed_at=900, written_at=(100, 990))
TRACKS = [OURS, Track(), Track(Owner.THEIRS, value=19), Track(), Track(), Track()]


class Site:
    """The released fixture's three units, each with a supply and a fan setpoint."""

    def __init__(self, folder):
        self.path, self.state_dir, self.clock = released_site(folder), folder / "state", VirtualClock()
        self.keys = yaml.safe_load(self.path.read_text())
        self.clock.elapsed_s = 1000

    def start(self):
        self.path.write_text(yaml.safe_dump(self.keys, sort_keys=False))
        installation = load_site(self.path, Registry())
        self.ledger = Ledger(installation, self.clock, lambda: None)
        return self.ledger.take_over(starting_record(installation, Orders(self.state_dir, self.clock), self.clock))

    def store(self, tracks, interlocks_on=()):
        (self.state_dir / "orders.json").unlink(missing_ok=True)
        self.start()
        write_record(self.state_dir, self.ledger.record(tracks, frozenset(interlocks_on)), self.clock)

    def rename(self, *names):
        self.keys["cracs"] = dict(zip(names, self.keys["cracs"].values(), strict=True))


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def owners(tracks):
    return " ".join(track.owner for track in tracks)


def test_a_record_of_version_1_opens_whole(site):
    stored = json.loads((site.state_dir / "held.json").read_text())["units"]
    opened = read_record(site.state_dir, site.clock).model_dump(mode="json", context={"clock": site.clock})["units"]
    assert [unit["name"] for unit in opened] == ["crac-1", "crac-3"]
    for old, new in zip(stored, opened, strict=True):
        assert (new["fire"], new["settle_s"]) == (old["fire"], old["settle_s"])
        for before, after in zip(old["setpoints"], new["setpoints"], strict=True):
            assert all(after[key] == before[key] for key in ("kind", "knob", "write", "live"))
    assert owners(site.start()) == "ours ours theirs theirs ours ours" and not site.ledger.leftovers


def test_a_unit_of_version_1_is_known_by_its_addresses(site):
    site.rename("north", "crac-2", "south")
    assert owners(site.start()) == "ours ours theirs theirs ours ours" and not site.ledger.leftovers


@pytest.mark.parametrize(("down_s", "wall_step_s", "ago_s"), [(60, 0, [960, 70]), (60, -1e9, [0, 0])])
def test_owners_values_and_budgets_outlast_a_reboot_even_in_1970(site, down_s, wall_step_s, ago_s):
    site.store(TRACKS, [Signal.FIRE])
    wall = site.clock.wall() + down_s + wall_step_s
    site.clock.elapsed_s, site.clock.wall = 5, lambda: wall
    [ours, *_] = tracks = site.start()
    assert owners(tracks) == "ours local theirs local local local"
    assert (ours.value, ours.late, ours.restored) == (21.5, (22,), True)
    assert [5 - at for at in ours.written_at] == pytest.approx(ago_s, abs=1)
    assert 5 - ours.warmed_at == pytest.approx(160 if ago_s[0] else 0)
    assert read_record(site.state_dir, site.clock).interlocks_on == {Signal.FIRE}


@pytest.mark.parametrize("edit", [{"scale": 0.5}, {"unit": "F"}, {"type": "uint16", "offset": 1}, "swap"])
def test_a_register_that_is_described_anew_is_not_written_in_its_old_way(site, edit):
    site.store([OURS, OURS, *[Track()] * 4])
    supply, fan = (site.keys["cracs"]["crac-1"][key] for key in ("supply_setpoint", "fan_setpoint"))
    if edit == "swap":
        supply["holding"], fan["holding"] = fan["holding"], supply["holding"]
    else:
        supply |= edit
    tracks = site.start()
    assert tracks[0].held and math.isnan(tracks[0].value) and not site.ledger.leftovers
    assert not site.ledger.record(tracks, frozenset()).units[0].setpoints[0].unproven


def test_names_may_be_swapped(site):
    site.store(TRACKS)
    site.rename("crac-2", "crac-1", "other")
    assert owners(site.start()) == "ours local theirs local local local" and not site.ledger.leftovers


def test_a_rewired_setpoint_is_held_at_both_addresses_and_a_removed_unit_at_its_old_ones(site):
    site.store([OURS, OURS, Track(), Track(), OURS, Track()])
    site.keys["cracs"]["crac-1"]["supply_setpoint"]["holding"] = 50
    del site.keys["cracs"]["crac-3"]
    tracks = site.start()
    assert owners(tracks) == "ours ours local local" and math.isnan(tracks[0].value)
    left = [(unit.name, each.write.point["holding"]) for unit in site.ledger.leftovers for each in unit.setpoints]
    assert left == [("crac-1", 0), ("crac-3", 4)]


@pytest.mark.parametrize(("read_there", "left"), [(False, []), (True, [50])])
def test_a_mistyped_address_that_never_gave_a_reading_is_not_left_behind(site, read_there, left):
    site.store([OURS, *[Track()] * 5])
    site.keys["cracs"]["crac-1"]["supply_setpoint"]["holding"] = 50
    for _ in range(2):
        first, *others = site.start()
        tracks = [first._replace(value=21) if read_there else first, *others]
        write_record(site.state_dir, site.ledger.record(tracks, frozenset()), site.clock)
    site.keys["cracs"]["crac-1"]["supply_setpoint"]["holding"] = 0
    assert site.start()[0].held
    assert [each.write.point["holding"] for unit in site.ledger.leftovers for each in unit.setpoints] == left


def test_an_override_waits_for_a_unit_that_leaves_the_site_file(site):
    site.store(TRACKS)
    second = site.keys["cracs"].pop("crac-2")
    for _ in range(2):
        tracks = site.start()
        write_record(site.state_dir, site.ledger.record(tracks, frozenset()), site.clock)
    site.keys["cracs"]["crac-2"] = second
    assert owners(site.start()) == "ours local local local theirs local"


def test_a_hand_back_is_recorded_on_a_disk_that_takes_no_writes(site):
    site.store(TRACKS)
    (site.state_dir / ".released.json.new").mkdir()
    with pytest.raises(OSError, match="directory"):
        site.store([Track(), *TRACKS[1:]])
    assert not (site.state_dir / "held.json").exists()
    assert owners(site.start()) == "local local theirs local local local"


def test_without_a_readable_record_every_unit_is_ours_but_those_that_orders_name(site):
    (site.state_dir / "held.json").write_text('{"version": 3, "units": []}')
    with pytest.raises(DamagedRecordError, match="later coolward"):
        read_record(site.state_dir, site.clock)
    assert owners(site.start()) == "ours ours theirs theirs local local"
    assert (site.state_dir / "held.damaged").exists()
