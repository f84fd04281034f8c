import csv
import io
from datetime import datetime

import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.daemon.events import Proposed, Steered
from coolward.daemon.history.recorder import Recorder
from coolward.plugins import Setpoints
from support.operator import EPOCH, make_installation, make_poll, make_site


@pytest.fixture
def site_file(tmp_path):
    for time_s, site in ((10, make_site(("a", "b"))), (20, make_site(("=c", "b")))):
        recorder = Recorder(tmp_path, make_installation(tmp_path, site))
        recorder.add(make_poll(site, time_s, inlet_c=[[time_s + 0.1, np.nan, 22], [23.3] * 3]))
        recorder.add(Proposed(EPOCH, "fixed", Setpoints(np.array([20.5, 21]), reason="why"), 1.5, False))
        recorder.add(Steered(EPOCH, "=1+1", 'a "hold",\rfür now'))
        recorder.commit()
        recorder.close()
    (tmp_path / "site.yaml").write_text(f"state_dir: {tmp_path}\n")
    return str(tmp_path / "site.yaml")


@pytest.fixture
def export(site_file, capsys):
    def rows(*words):
        assert main(["export", "-c", site_file, *words]) == 0
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    return rows


def test_readings_have_a_column_for_each_point_that_the_site_ever_had(export):
    first, second = export()
    names = ("a inlet 1 inlet_c", "a inlet 2 inlet_c", "b inlet 1 inlet_c", "'=c inlet 1 inlet_c", "crac-2 return_c")
    assert [first[name] for name in names] == ["10.1", "", "23.3", "", "30"]
    assert [second[name] for name in names] == ["", "", "23.3", "20.1", "30"]
    assert datetime.fromisoformat(first["time"]).timestamp() == EPOCH + 10


def test_a_span_leaves_out_other_rows_and_their_points(export):
    [row] = export("--since", "2027-01-15T08:00:15Z")
    assert "a inlet 1 inlet_c" not in row
    assert export("--until", "2027-01-01") == []


def test_every_table_exports(export):
    assert export("proposals")[0]["crac-1 setpoint supply_c"] == "20.5"
    assert [row["seconds"] for row in export("periods")] == ["10", "10"]
    assert export("writes") == export("interventions") == export("alarms") == []


def test_text_stays_text_in_a_spreadsheet(export, tmp_path):
    export("changes", "-o", str(tmp_path / "out.csv"))
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["who"], row["what"]) == ("'=1+1", 'a "hold",\rfür now')


def test_an_ambiguous_date_is_refused(site_file, capsys):
    with pytest.raises(SystemExit):
        main(["export", "-c", site_file, "--since", "01/02/2027"])
    assert "like 2027-01-31" in capsys.readouterr().err
