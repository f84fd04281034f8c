"""The zonal model of the paper's room against that room's CFD data. `pytest -s` shows the figures."""

import numpy as np
import pytest

from coolward.sim.hall.room import Hall
from coolward.sim.models.dataset import read_samples
from coolward.sim.room_file.load import PAPER_ROOM, load_room
from support.shared import ROOT


@pytest.fixture(scope="module")
def rooms():
    """The inputs, then for CFD and for the zonal model each inlet's rise over the mixed supply air."""
    samples = read_samples(ROOT / "sim/paper/samples.csv")
    given, hall = samples.conditions, Hall(0, load_room(PAPER_ROOM).floor())
    zonal_c = [hall.steady(*case).inlet_c for case in zip(given.supply_c, given.fan_pct, given.rack_kw, strict=True)]
    mixed_c = np.average(given.supply_c, axis=1, weights=given.fan_pct)[:, None]
    return given, [(np.reshape(air_c, (-1, 60)) - mixed_c).reshape(-1, 4, 5, 3) for air_c in (samples.inlet_c, zonal_c)]


def compare(title, rises_k, figures, within):
    cfd, zonal = (np.array(figures(rise_k)) for rise_k in rises_k)
    print(f"\n{title}: CFD {cfd.round(2)}, zonal {zonal.round(2)}")
    assert zonal == pytest.approx(cfd, abs=within)
    assert np.corrcoef(cfd, zonal)[0, 1] > 0.95


def by_fan(rooms, over_inlets):
    given, rises_k = rooms
    band = np.digitize(given.fan_pct.mean(axis=1), [40, 55, 70])
    cfd, zonal = (np.bincount(band, over_inlets(rise_k, axis=(1, 2, 3))) / np.bincount(band) for rise_k in rises_k)
    print(f"\n{over_inlets.__name__} by fan: CFD {cfd.round(2)}, zonal {zonal.round(2)}")
    assert (np.diff(zonal) < 0).all()
    return cfd, zonal


def test_the_mean_inlet_follows_the_fans_until_the_room_is_starved(rooms):
    cfd, zonal = by_fan(rooms, np.mean)
    assert zonal[1:] == pytest.approx(cfd[1:], rel=0.1)
    assert zonal[0] > cfd[0]


def test_the_hottest_inlet_falls_short_by_no_more_than_the_manual_says(rooms):
    cfd, zonal = by_fan(rooms, np.max)
    assert abs(cfd - zonal).max() < 3.35


def test_row_ends_and_rack_tops_are_warmest(rooms):
    compare("along a row", rooms[1], lambda rise_k: rise_k.mean(axis=(0, 1, 3)), within=1)
    compare("by height", rooms[1], lambda rise_k: rise_k.mean(axis=(0, 1, 2)), within=0.5)


def test_the_nearest_unit_weighs_most(rooms):
    given, rises_k = rooms
    mixed_c = np.average(given.supply_c, axis=1, weights=given.fan_pct)
    inputs = np.column_stack([given.supply_c, 1 / given.fan_pct.mean(axis=1), np.ones(len(mixed_c))])

    def weights(rise_k):
        return np.linalg.lstsq(inputs, rise_k[:, 0, 0].mean(axis=1) + mixed_c)[0][:4]

    compare("rack 1, K for each unit's K", rises_k, weights, within=0.25)


def test_single_inlets_are_near(rooms):
    cfd_k, zonal_k = rooms[1]
    error_k = np.sqrt(np.mean((zonal_k - cfd_k) ** 2))
    print(f"\nall inlets: {error_k:.2f} K rms, against a spread of {cfd_k.std():.2f} K")
    assert error_k < 0.7 * cfd_k.std()
