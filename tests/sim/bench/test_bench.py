import json
import re
import signal

import pytest

from coolward.daemon.cli import main
from coolward.policies.trim_respond import TrimRespondOptions
from coolward.sim.bench import matrix, tuning
from coolward.sim.bench.case import Case, registry
from coolward.sim.workload.synthetic import SYNTHETIC
from support.shared import ROOT, shared

SHORT = ("--hours", "0.25", "--warm-up", "0.25")


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    before = signal.getsignal(signal.SIGTERM)

    def called(*flags, fails=False):
        assert main(["bench", "--jobs", "1", *SHORT, *flags]) == fails
        out, err = capsys.readouterr()
        return err if fails else json.loads(out) if "--json" in flags else out

    yield called
    signal.signal(signal.SIGTERM, before)
    registry.cache_clear()


def timeless(results):
    return [result | {"decision_ms_p99": 0} for result in results]


@pytest.mark.slow
def test_every_combination_runs_under_the_same_load(bench):
    flags = ("--policies", "fixed,oracle", "--room", "paper,hall:8x2", "--seed", "1-2", "--json")
    results = bench(*flags)
    assert [(r["room"], r["seed"]) for r in results[::2]] == [(r, s) for r in ("paper", "hall:8x2") for s in (1, 2)]
    for fixed, oracle in zip(results[::2], results[1::2], strict=True):
        assert fixed["it_kwh"] == oracle["it_kwh"]
        assert oracle["saving_pct"] == pytest.approx(100 - 100 * oracle["cooling_kwh"] / fixed["cooling_kwh"], abs=0.01)
        assert fixed["over_oracle_pct"] > oracle["over_oracle_pct"] == 0
    assert results[0]["it_kwh"] != results[2]["it_kwh"]
    assert timeless(bench(*flags, "--jobs", "2")) == timeless(results)


def test_the_table_and_the_report_show_users_text_as_text(bench, tmp_path):
    (tmp_path / "<b>$a,b$.csv").write_text("cpu_pct\n50\n80\n")
    flags = ("--workload", "<b>$a,b$.csv", "--seed", "1,2", "--hours", "0.5", "--warm-up", "0.5")
    table = bench("--policies", "fixed", "fixed:supply_c=20", *flags)
    page = (tmp_path / "coolward-bench.html").read_text()
    assert re.search(r"^fixed:supply_c=20 .* 20\.0 +100 ", table, re.MULTILINE)
    assert "load &lt;b&gt;$a,b$.csv · seeds 1, 2" in page
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"]


def test_a_killed_benchmark_resumes(bench, tmp_path, monkeypatch):
    flags = ("--policies", "fixed", "--seed", "1-3", "--resume", "runs.jsonl", "--json")
    whole = bench(*flags)
    (tmp_path / "runs.jsonl").write_text((tmp_path / "runs.jsonl").read_text()[:-50])
    seeds, play = [], matrix.play
    monkeypatch.setattr(matrix, "play", lambda case, *rest: seeds.append(case.seed) or play(case, *rest))
    assert timeless(bench(*flags)) == timeless(bench(*flags)) == timeless(whole)
    assert seeds == [3]


def test_it_leaves_a_foreign_file_whole(bench, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "Name a new one" in bench("--policies", "fixed", "--resume", "notes.txt", fails=True)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_policy_that_fails_is_marked(bench, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests/support/faulty_plugin")
    registry.cache_clear()
    [result] = bench("--policies", "breaks", "--json")
    assert "trim-respond has taken over" in result["failure"]


def test_a_policy_that_needs_a_model_gets_one_in_any_room(bench):
    fixed, ssp = bench("--policies", "fixed,ssp", "--room", "hall:8x2", "--json")
    assert ssp["failure"] is None
    assert ssp["cooling_kwh"] < fixed["cooling_kwh"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--policies", "fixed,orakle"], "Did you mean oracle"),
        (["--policies", "fixed,fixed:fan=3"], "fan: no such option"),
        (["--room", "paper,hal"], "neither a room"),
        (["--seed", "x"], "not a seed"),
        (["--seed", "1,9-5"], "'9-5' is not a seed"),
        (["--hours", "nan"], "--hours"),
        (["--html", "absent/report.html"], "cannot be written"),
    ],
)
def test_a_slip_is_reported_before_any_run(bench, monkeypatch, flags, message):
    monkeypatch.setattr(matrix, "play", None)
    assert message in bench(*flags, fails=True)


def test_the_rule_is_tuned_unless_it_has_options(bench):
    tuned, typed = bench("--policies", "trim-respond,trim-respond:request_k=2", "--json")
    assert tuned["options"] == json.loads(tuning.SHIPPED.read_text())["days"]["synthetic"]
    assert typed["options"] == {"request_k": 2}


@pytest.mark.parametrize(
    ("trace", "day"),
    [
        ("planetlab/20110309.tar.gz", "synthetic"),
        ("load/alibaba-2018.csv", "synthetic-swing"),
        ("load/frontier-power.csv", "synthetic-steps"),
    ],
)
def test_a_real_trace_is_tuned_for_on_its_synthetic_kin(trace, day):
    assert tuning.rehearsal(Case("", "paper", str(shared(f"data/{trace}")), 0)).workload == day


def test_a_search_is_made_once_for_each_room(bench, monkeypatch):
    searched = []
    monkeypatch.setattr(tuning, "search", lambda room: searched.append(room.seed) or {"request_k": room.seed})
    found = [tuning.tuned(Case("", "hall:8x2", "synthetic", seed)) for seed in (1, 2, 1)]
    assert [each["request_k"] for each in found] == [1, 2, 1]
    assert searched == [1, 2]


@pytest.mark.slow
def test_tuning_beats_the_defaults_on_another_day(bench):
    flags = ("--room", "hall:16x3+tight", "--hours", "12", "--warm-up", "4", "--json")
    tuned, usual = bench("--policies", f"trim-respond,trim-respond:request_k={TrimRespondOptions().request_k}", *flags)
    assert tuned["cooling_kwh"] < 0.98 * usual["cooling_kwh"]
    assert tuned["minutes_over_redline"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("day", SYNTHETIC)
@pytest.mark.parametrize("meters", [True, False])
def test_the_shipped_tuning_is_what_the_search_finds(day, meters):
    room = tuning.rehearsal(Case("", "paper", day, 0, rack_meters=meters))
    assert tuning.tuned(room) == tuning.search(room), "run tests/benchmarks/tune_paper_room.py"
