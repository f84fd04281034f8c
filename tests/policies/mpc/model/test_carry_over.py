"""What mpc has learned outlasts a change to the site file."""

import copy
import shutil

import numpy as np
import pytest

from coolward.daemon.config.site_file.load import load_site
from coolward.plugins import Registry
from coolward.policies.mpc.model import stored
from coolward.policies.mpc.model.identifier import FILE_NAME, Identifier
from support.listed_room import ListedRig
from support.mpc_rig import Rig
from support.plenum_room import PlenumRoom
from support.released import recorded, released_site

ALL_BUT_ONE = [rack for rack in range(24) if rack != 5]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    return ListedRig(tmp_path_factory.mktemp("taught")).reload(racks=ALL_BUT_ONE, learn_hours=4).run(5)


@pytest.fixture
def rig(taught, tmp_path):
    rig = copy.deepcopy(taught)
    rig.state_dir = shutil.copytree(taught.state_dir, tmp_path / "state")
    return rig


def restored(site, folder):
    known = Identifier(site)
    known.restore(folder)
    return known


def mixture(rig):
    """For the whole room, racks × units, with NaN for what is not listed."""
    shares = np.full((24, 4), np.nan)
    shares[np.ix_(rig.plant.racks, rig.plant.units)] = restored(rig.site, rig.state_dir).model.mixture
    return shares


def mixture_error(rig):
    """For each rack of the room, against the true answer to a warmer supply."""
    plant = rig.plant

    def settled_c(warmer_k):
        return copy.deepcopy(plant.room).step(plant.supply_c + warmer_k, plant.fan_pct, plant.rack_kw, 3600).inlet_c

    true = np.transpose([(settled_c(warmer_k) - settled_c(0))[:, -1] for warmer_k in np.eye(4)])[:, plant.units]
    return np.abs(mixture(rig)[:, plant.units] * true.sum(axis=1, keepdims=True) - true).mean(axis=1)


def test_renaming_and_reordering_change_nothing(rig):
    before = restored(rig.site, rig.state_dir)
    rig.reload(units=[2, 0, 3, 1], racks=ALL_BUT_ONE[::-1], prefix="new-")
    after = restored(rig.site, rig.state_dir)
    for known in before, after:
        known.refit(np.ones(23), 23)  # which draws on the stored samples
    assert after.model.mixture[::-1] == pytest.approx(before.model.mixture[:, [2, 0, 3, 1]], abs=1e-6)
    assert after.residual_k[::-1] == pytest.approx(before.residual_k)
    assert after.reference_kw[:0:-1] == pytest.approx(before.reference_kw[1:])
    assert not after.uncertainty.any()


def test_a_new_rack_is_uncertain_and_learned_while_the_others_keep_their_model(rig):
    before, error, power_kw = mixture(rig), mixture_error(rig), rig.state.cooling_kw.sum()
    rig.reload()
    assert mixture(rig)[5].tolist() == [0.25] * 4
    assert mixture(rig)[ALL_BUT_ONE] == pytest.approx(before[ALL_BUT_ONE])
    assert rig.run(1).details["unsure_racks"] == 1
    assert mixture_error(rig)[ALL_BUT_ONE].mean() < 1.1 * error[ALL_BUT_ONE].mean()
    assert rig.state.cooling_kw.sum() < 1.04 * power_kw
    assert rig.run(3.5).details["unsure_racks"] == 0
    assert rig.hottest_c < 26.8


def test_racks_that_remain_keep_their_model_and_the_halls_load_does_not_seem_to_fall(rig):
    error = mixture_error(rig)
    rig.reload(racks=range(0, 24, 2)).run(1)
    assert rig.details["unsure_racks"] == 0
    assert mixture_error(rig)[::2].mean() < 1.1 * error[::2].mean()
    assert rig.rack_kw.sum() / restored(rig.site, rig.state_dir).reference_kw[0] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("change", ["listed", "installed", "unlisted"])
@pytest.mark.slow
def test_after_a_change_of_units_it_is_cautious_and_knows_more_than_a_fresh_start(tmp_path, change):
    three, four = [0, 1, 3], range(4)
    earlier, present = (four, three) if change == "unlisted" else (three, four)
    rig = ListedRig(tmp_path)
    rig.plant.supply_c[2], rig.plant.fan_pct[2] = 21, 5 if change == "installed" else 60
    rig.reload(units=earlier, learn_hours=4).run(5)
    rig.plant.fan_pct[2] = 60
    fresh = copy.deepcopy(rig)
    fresh.state_dir = tmp_path / "fresh"
    fresh.state_dir.mkdir()
    for each in rig, fresh:
        each.reload(units=present).run(0.25)
    far_from_it = slice(8)
    assert rig.details["unsure_racks"] == 24
    assert mixture_error(rig)[far_from_it].mean() < 0.7 * mixture_error(fresh)[far_from_it].mean()
    assert rig.run(5).hottest_c < 26.8
    assert rig.state.cooling_kw.sum() < 1.03 * fresh.run(5).state.cooling_kw.sum()


def test_stored_flows_follow_the_mean_unit(rig):
    def flows():
        learned, layout = stored.read(rig.state_dir / FILE_NAME)
        return layout.split(learned.samples).flow

    before, [first, *_] = flows(), rig.site.cracs
    large = first.model_copy(update={"name": "large", "fingerprint": "large", "airflow_m3s": 6 * first.airflow_m3s})
    restored(rig.site.model_copy(update={"cracs": (*rig.site.cracs, large)}), rig.state_dir).save(rig.state_dir)
    assert flows()[:, :4] == pytest.approx(before / 2)
    assert flows()[:, 4].max() < 0.01


def test_a_file_of_version_1_follows_a_changed_site_by_name(tmp_path):
    site, expected = load_site(released_site(tmp_path), Registry()).site, recorded("mpc")
    a01, _, a03, a04 = site.racks
    racks = a04, a01.model_copy(update={"name": "crac-1", "fingerprint": "new"}), a01, a03
    known = restored(site.model_copy(update={"cracs": site.cracs[::-1], "racks": racks}), tmp_path / "state")
    kept, places = [0, 2, 3], [3, 0, 2]
    assert known.model.mixture[kept, ::-1] == pytest.approx(np.array(expected["mixture"])[places], abs=1e-5)
    assert known.uncertainty == pytest.approx(np.insert(expected["doubt"][:3], 1, 1), abs=1e-5)
    known.refit(np.ones(4), 4)
    assert known.residual_k[kept] == pytest.approx(np.array(expected["refitted_error_k"])[places], abs=1e-5)

    known = restored(site.model_copy(update={"cracs": site.cracs[:2]}), tmp_path / "state")
    shares = np.array(expected["mixture"])[:, :2]
    assert known.model.mixture == pytest.approx(shares / shares.sum(axis=1, keepdims=True), abs=1e-5)


@pytest.mark.parametrize(
    ("harm", "why"),
    [
        ({"racks": [[f"other{rack}", ""] for rack in range(23)]}, "other units or racks"),
        ({"version": 3}, "newer coolward"),
        ({"age_s": [0.0]}, "do not go together"),
    ],
)
def test_a_file_that_does_not_fit_is_passed_over(rig, caplog, harm, why):
    with np.load(rig.state_dir / FILE_NAME) as file:
        arrays = dict(file)
    np.savez(rig.state_dir / FILE_NAME, **arrays | harm)
    assert restored(rig.site, rig.state_dir).uncertainty.all()
    assert why in caplog.text


@pytest.mark.parametrize(("size", "saves"), [("24x4", 12), ("400x4", 2)])
@pytest.mark.slow
def test_only_a_small_halls_file_is_saved_at_every_decision(tmp_path, size, saves):
    rig, path = Rig(PlenumRoom(1, size), state_dir=tmp_path).run(6), tmp_path / FILE_NAME
    assert len({rig.run(1 / 12) and path.read_bytes() for _ in range(12)}) in (saves, saves + 1)
