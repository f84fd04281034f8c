import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from coolward.plugins import Conditions, CoolwardError, Registry
from coolward.plugins.model_file import load_model, save_model
from coolward.sim.models.envelope import usable
from coolward.sim.paper.room import MODEL_PATH
from support.toy_room import rms, toy_samples

UNSEEN = toy_samples(300, seed=1)


def heavy_imports(path):
    code = (
        "import sys, pathlib, coolward.plugins as p, coolward.plugins.model_file as f;"
        "f.load_model(pathlib.Path(sys.argv[1]), p.Registry());"
        "print(*{'torch', 'onnx', 'onnxruntime', 'sklearn', 'scipy', 'xgboost'} & set(sys.modules))"
    )
    return subprocess.check_output([sys.executable, "-c", code, path], text=True).split()


@pytest.mark.parametrize("kind", ["lasso", "forest", "svr", "xgboost", "ann", "prelu"])
def test_each_learns_through_gaps_and_survives_its_file(kind, tmp_path):
    samples, path = toy_samples(300), tmp_path / "room.model"
    samples.inlet_c[::17, 1] = samples.conditions.rack_kw[::19, 0] = np.nan
    model = Registry().load("models", kind).fit(samples, 0)
    save_model(model, kind, path)
    prediction = load_model(path, Registry()).predict(UNSEEN.conditions)

    assert np.array_equal(prediction.inlet_c, model.predict(UNSEEN.conditions).inlet_c)
    assert rms(prediction.inlet_c - UNSEEN.inlet_c) < 0.3 * UNSEEN.inlet_c.std(axis=0).mean()
    assert 0.85 < (np.abs(prediction.inlet_c - UNSEEN.inlet_c) <= prediction.bound_k).mean() < 0.995
    assert not prediction.outside.any()
    assert model.predict(replace(UNSEEN.conditions, supply_c=UNSEEN.conditions.supply_c + 10)).outside.all()
    if kind == "prelu":
        assert rms(prediction.inlet_humidity_pct - UNSEEN.inlet_humidity_pct) < 2
        assert heavy_imports(path) == ["onnxruntime"]


def test_the_default_predicts_with_numpy_alone():
    assert heavy_imports(MODEL_PATH) == []


def test_prelu_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(CoolwardError, match=r"install '\.\[train\]'"):
        Registry().load("models", "prelu").fit(toy_samples(30), 0)


def test_data_that_cannot_teach_is_refused():
    samples = toy_samples(30)
    with pytest.raises(CoolwardError, match="at least 20 cases"):
        usable(toy_samples(19))
    with pytest.raises(CoolwardError, match="Neither supplies nor fans move"):
        usable(replace(samples, conditions=Conditions(np.full((30, 2), 20.0))))
    samples.inlet_c[:, 2] = np.nan
    with pytest.raises(CoolwardError, match="rack02_inlet_low has no readings"):
        usable(samples)
