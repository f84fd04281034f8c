import json
import os
import zipfile

import numpy as np
import pytest

from coolward.plugins import CoolwardError, Crac, Knob, Rack, Registry, Site, model_file
from coolward.plugins.model_file import check_fits, load_model, save_model
from coolward.sim.models.lasso import LassoModel
from support.toy_room import toy_samples


@pytest.fixture(scope="module")
def model():
    return LassoModel.fit(toy_samples(40), 0)


@pytest.fixture
def path(model, tmp_path):
    save_model(model, "lasso", tmp_path / "room.model")
    return tmp_path / "room.model"


def rewrite(path, header=None, **arrays):
    with np.load(path) as file:
        arrays = dict(file) | arrays
    text = json.dumps(json.loads(arrays["coolward-model"].tobytes()) | (header or {}))
    with path.open("wb") as file:
        np.savez(file, **arrays | {"coolward-model": np.frombuffer(text.encode(), np.uint8)})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": {"version": 2, "columns": None}}, "version 2"),
        ({"header": {"kind": "crystal-ball"}}, "not among the installed models"),
        ({"slopes": np.array([print], object)}, "damaged"),
        ({"slopes": np.zeros((2, 2))}, "damaged"),
        ({"slopes": np.full((9, 6), np.nan)}, "damaged"),
    ],
)
def test_a_changed_file_is_refused(path, change, message):
    rewrite(path, **change)
    with pytest.raises(CoolwardError, match=message):
        load_model(path, Registry())


def test_a_cut_or_absent_file_is_refused(path):
    whole = path.read_bytes()
    for length in 0, 10, len(whole) // 2, len(whole) - 30:
        path.write_bytes(whole[:length])
        with pytest.raises(CoolwardError, match="damaged"):
            load_model(path, Registry())
    path.unlink()
    with pytest.raises(CoolwardError, match="No such file"):
        load_model(path, Registry())


def test_the_limit_counts_unpacked_bytes(model, path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_BYTES", 2**20)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.npy", bytes(2**20))
    with pytest.raises(CoolwardError, match="limit of 1 MiB"):
        load_model(path, Registry())
    monkeypatch.setattr(model_file, "MAX_BYTES", 100)
    with pytest.raises(CoolwardError, match="limit"):
        save_model(model, "lasso", path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(model, path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(CoolwardError, match="No space left"):
        save_model(model, "another", path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def site(cracs=("crac1", "crac2"), racks=("rack01", "rack02", "rack03"), inlets=(2, 2, 2)):
    return Site(
        name="hall-a",
        cracs=tuple(Crac(name=name, temperature=Knob(low=16, high=27, fallback=18)) for name in cracs),
        racks=tuple(Rack(name=name, inlets=count, redline_c=27) for name, count in zip(racks, inlets, strict=True)),
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cracs": ("crac1",)}, "fitted on 2 units.* has 1 units"),
        ({"inlets": (2, 2, 3)}, "6 inlets.* 7 inlets"),
        ({"inlets": (1, 2, 3)}, "rack01 has 2 inlets, but rack01 has 1"),
        ({"cracs": ("CRAC2", "CRAC1")}, "CRAC2 is number 2 in the model but number 1"),
        ({"racks": ("rack01", "rack03", "new")}, "rack03 is number 3 in the model but number 2"),
    ],
)
def test_other_names_fit_but_another_shape_or_order_does_not(model, changes, message):
    check_fits(model, site(cracs=("north", "south"), racks="abc"))
    with pytest.raises(CoolwardError, match=message):
        check_fits(model, site(**changes))
