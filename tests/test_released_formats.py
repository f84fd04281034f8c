"""What release 720d22b stored opens whole: it gives the figures that the release itself read from it."""

import csv
import io
import json
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.events import Steered
from coolward.daemon.history.recorder import Recorder
from coolward.plugins import Conditions, Registry
from coolward.plugins.model_file import load_model
from coolward.policies.mpc.model.identifier import Identifier
from coolward.policies.papers.agent_file import AgentFile
from support.released import V1, recorded, released_site


@pytest.fixture
def site_file(tmp_path):
    return released_site(tmp_path)


@pytest.fixture(params=["as it was left", "opened to write"])
def command(request, site_file, capsys):
    def run(*words):
        assert main([*words, "-c", str(site_file)]) == 0
        return capsys.readouterr().out

    if request.param == "opened to write":
        with closing(Recorder(site_file.with_name("state"))) as recorder:
            recorder.commit()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield run
    time.tzset()


def assert_holds(found, expected):
    """A later release may add keys and columns."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    elif isinstance(expected, list):
        for found_item, item in zip(found, expected, strict=True):
            assert_holds(found_item, item)
    else:
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("table", ["readings", "periods", "writes", "interventions", "proposals", "alarms", "changes"])
def test_history_exports_every_row(command, table):
    expected = list(csv.DictReader((V1 / "expected" / f"{table}.csv").read_text().splitlines()))
    assert expected
    assert_holds(list(csv.DictReader(io.StringIO(command("export", table)))), expected)


def test_history_gives_the_same_report(command):
    assert_holds(json.loads(command("report", "--json")), recorded("report"))


def test_history_keeps_every_stored_value_when_it_is_added_to(site_file):
    state_dir = site_file.with_name("state")
    with closing(sqlite3.connect(state_dir / "history.sqlite")) as db:
        db.row_factory = lambda cursor, row: dict(zip((column[0] for column in cursor.description), row, strict=True))
        tables = [row["name"] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        before = {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in tables}
    assert len(before) == 10
    assert all(before.values())
    with closing(Recorder(state_dir)) as recorder:
        recorder.add(Steered(0, "ada", "upgraded"))
        recorder.commit()
    before["changes"].append({"who": "ada", "what": "upgraded"})
    with closing(sqlite3.connect(state_dir / "history.sqlite")) as db:
        db.row_factory = sqlite3.Row
        assert_holds({table: db.execute(f"SELECT * FROM {table}").fetchall() for table in tables}, before)


def test_mpc_knows_what_it_knew(site_file):
    known, expected = Identifier(load_site(site_file, Registry()).site), recorded("mpc")
    known.restore(site_file.with_name("state"))
    found = {"mixture": known.model.mixture, "lag_s": known.model.lag_s, "hall_kw": known.reference_kw[0]}
    found |= {"doubt": known.uncertainty.copy(), "error_k": known.residual_k.copy()}
    known.refit(np.ones(4), 4)  # which draws on every stored case and its weight
    found |= {"refitted_parameters": known.model.parameters, "refitted_error_k": known.residual_k}
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("kind", ["physical", "lasso", "forest", "svr", "xgboost", "ann", "prelu"])
def test_a_model_predicts_what_it_did(kind):
    model, expected = load_model(V1 / "models" / f"{kind}.model", Registry()), recorded("models")
    assert_holds(model.columns.model_dump(), expected["columns"])
    prediction = model.predict(
        Conditions(**{name: np.array(rows, float) for name, rows in expected["conditions"].items()})
    )
    for name, values in expected[kind].items():
        found = getattr(prediction, name)
        assert found is None if values is None else found == pytest.approx(np.array(values), abs=1e-3), name


def test_an_agent_answers_as_it_did():
    agent, expected = AgentFile(V1 / "agent.onnx"), recorded("agent")
    np.testing.assert_allclose(agent.run(np.array(expected.pop("states"))), expected.pop("outputs"), atol=1e-4)
    assert_holds(agent.card.model_dump(), expected)
