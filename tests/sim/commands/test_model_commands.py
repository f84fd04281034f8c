import csv
import io
import json

import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.sim.models.comparison import Errors, splits
from support.toy_room import COLUMNS, rms, toy_file, toy_samples


@pytest.fixture
def model(tmp_path, monkeypatch, capsys):
    """Runs `coolward model ...` in a folder with toy.csv, and returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    toy_file(tmp_path / "toy.csv")
    return lambda words: (main(["model", *words.split()]), *capsys.readouterr())


def without(folder, *endings):
    rows = list(csv.reader((folder / "toy.csv").read_text().splitlines()))
    kept = [place for place, name in enumerate(rows[0]) if not name.endswith(endings)]
    (folder / "less.csv").write_text("\n".join(",".join(row[place] for place in kept) for row in rows))


def test_fit_then_predict(model, tmp_path):
    status, out, _ = model("fit toy.csv -o toy.model --json")
    assert status == 0
    assert json.loads(out).items() >= {"kind": "physical", "cases": 60, "inlets": 6}.items()
    toy_file(tmp_path / "toy.csv", 1500, seed=1)
    without(tmp_path, "low_c", "high_c")
    rows = list(csv.DictReader(io.StringIO(model("predict toy.model less.csv --bounds")[1])))
    predicted_c = np.array([[float(row[f"{inlet}_c"]) for inlet in COLUMNS.inlets] for row in rows])
    assert rms(predicted_c - toy_samples(1500, seed=1).inlet_c) < 0.25
    assert {row["outside"] for row in rows} == {"0", "1"}
    assert all(float(row["rack01_inlet_low_bound_k"]) > 0 for row in rows)


def test_predict_says_which_inputs_it_lacks(model, tmp_path):
    model("fit toy.csv -o toy.model --kind lasso")
    without(tmp_path, "rack02_kw")
    status, out, err = model("predict toy.model less.csv")
    assert (status, out) == (1, "")
    assert "no rack power for rack02" in err
    model("fit less.csv -o less.model --kind lasso")
    assert model("predict less.model less.csv")[::2] == (0, "")
    without(tmp_path, "_kw")
    status, _, err = model("predict toy.model less.csv")
    assert status == 0
    assert "has no rack power, so" in err


def test_a_trend_is_fitted_on_its_steady_rows(model, tmp_path):
    lines = ["time,crac1_supply_c,rack01_inlet_low_c"]
    for step in range(200):
        supply_c = 18 + 2 * (step // 50)
        lines.append(f"2026-03-01 {step // 12:02}:{step % 12 * 5:02},{supply_c},{supply_c + 3}")
    (tmp_path / "trend.csv").write_text("\n".join(lines))
    assert 170 < json.loads(model("fit trend.csv -o trend.model --kind lasso --json")[1])["cases"] < 200


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit toy.csv -o toy.csv", "is the data itself"),
        ("fit toy.csv -o absent/toy.model", "cannot be written"),
        ("fit toy.csv -o toy.model --kind laso", "Did you mean lasso"),
        ("fit toy.csv -o toy.model --seed -1", "out of range"),
        ("predict toy.csv toy.csv", "not a coolward model"),
        ("compare toy.csv --folds 1", "out of range"),
        ("compare toy.csv --plot plot.doc", ".png, .svg or .pdf"),
    ],
)
def test_a_slip_is_named(model, words, message):
    status, out, err = model(words)
    assert (status, out) == (1, "")
    assert message in err


def test_compare_sets_the_paper_s_table_beside_ours(model, tmp_path):
    out = model("compare toy.csv --kinds lasso,svr --jobs 1 --plot plot.svg")[1]
    assert "48 cases and scored on 12 others" in out
    assert out.splitlines()[-2].split()[-3:] == ["4.50", "1.46", "0.64"]
    assert (tmp_path / "plot.svg").read_text().count("RMSE") == 2
    [result] = json.loads(model("compare toy.csv --kinds lasso --jobs 1 --json")[1])
    assert 0.1 < result["rmse_k"] < 0.6
    assert 0.1 < result["cv_rmse_k"] < 0.6


def test_no_fold_touches_the_test_cases():
    (training, test), *folds = splits(100, 10, seed=0, in_time=False)
    assert sorted([*training, *test]) == list(range(100))
    assert sorted(np.concatenate([held for _, held in folds])) == list(training)
    assert all(sorted([*fitted, *held]) == list(training) for fitted, held in folds)
    assert set(splits(100, 0, seed=0, in_time=True)[0][1]) == set(range(80, 100))


def test_errors_follow_the_paper_s_equations():
    assert Errors.of(np.array([22.0, 30]), np.array([20.0, 30])) == pytest.approx((5, 2**0.5, 0.92))
