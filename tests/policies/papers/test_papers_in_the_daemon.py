"""Each of the papers' policies through the cycle and the guard, as it ships."""

import json

import pytest

from coolward.daemon.cli import main
from coolward.policies.papers.train import AGENTS
from support.shared import shared

POLICIES = ("ssp", "greedy", "ga", *AGENTS)


@pytest.fixture
def bench(capsys):
    def bench(policies, *words):
        assert main(["bench", "--json", "--jobs", "1", "--policies", *policies, *map(str, words)]) == 0
        runs = json.loads(capsys.readouterr().out)
        assert [run["policy"] for run in runs if run["minutes_over_redline"] or run["failure"]] == []
        return {run["policy"]: run["cooling_kwh"] for run in runs}

    return bench


def assert_all_save(kwh, share):
    assert {policy for policy in POLICIES if kwh[policy] > share * kwh["fixed"]} == set()


@pytest.mark.slow
def test_all_save_energy_and_stay_under_the_redline_when_load_jumps(bench):
    assert_all_save(bench(["fixed", *POLICIES], "--workload", "synthetic-steps", "--warm-up", 3, "--hours", 2), 0.8)


@pytest.mark.slow
@pytest.mark.parametrize("load", ["planetlab/20110403.tar.gz", "load/alibaba-2018.csv", "load/frontier-power.csv"])
def test_a_whole_unseen_day(bench, load):
    kwh = bench(["fixed", *POLICIES], "--workload", shared(f"data/{load}"))
    assert_all_save(kwh, 0.7)
    if "planetlab" in load:
        assert kwh["dqn-msp"] < 1.01 * kwh["dqn-ssp"]


@pytest.mark.slow
def test_dqn_branch_beats_ssp_in_a_large_hall_that_it_never_met(bench):
    kwh = bench(["ssp", "dqn-branch"], "--room", "hall:200x12", "--seed", 7)
    assert kwh["dqn-branch"] < kwh["ssp"]
