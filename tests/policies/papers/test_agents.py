import subprocess
import sys

import numpy as np
import onnx
import pytest

from coolward.plugins import CoolwardError, Registry
from coolward.policies.papers.agent_file import CARD_KEY, FORMAT_KEY, SHIPPED, AgentFile
from coolward.policies.papers.dqn_branch import DqnBranch
from coolward.policies.papers.dqn_paper import DqnMsp
from coolward.policies.papers.train import AGENTS
from coolward.sim.paper.room import LAYOUT
from coolward.sim.simulation import site_of
from support.papers import KnownModel, build, settle, small_site, snapshot_of

PAPER = site_of(LAYOUT, "paper")
BOUND = [name for name in AGENTS if name != "dqn-branch"]


def with_first(part, **changes):
    first, *rest = getattr(site_of(LAYOUT, "paper"), part)
    return site_of(LAYOUT, "paper").model_copy(update={part: (first.model_copy(update=changes), *rest)})


def test_dqn_msp_has_the_papers_seventeen_actions():
    table = DqnMsp.controls(PAPER, 60, None).table
    assert len(np.unique(table, axis=0)) == 17
    assert (np.abs(table[:16]) == 1).all()
    assert not table[16].any()


@pytest.mark.parametrize("name", AGENTS)
def test_a_shipped_agent_names_the_command_that_made_it(name):
    command = AgentFile(SHIPPED / f"{name}.onnx").card.command
    assert command.startswith(f"coolward train {name} ")
    assert "--seed" in command
    assert "/" not in command


@pytest.mark.parametrize("name", BOUND)
def test_a_shipped_agent_warms_a_cold_room_and_steps_the_fans_down(name):
    asked = build(Registry().load("policies", name), PAPER).propose(snapshot_of(PAPER, 18, 21, 100, 7))
    assert asked.supply_c.mean() > 18.2
    assert asked.supply_c.max() <= 18.5
    assert asked.fan_pct.tolist() == [95] * 4


@pytest.mark.parametrize("name", BOUND)
def test_missing_readings_give_finite_proposals(name):
    lost = snapshot_of(PAPER, np.array([np.nan, 20, 20, 20]), np.nan, np.nan, np.nan)
    asked = build(Registry().load("policies", name), PAPER).propose(lost)
    assert np.isfinite([asked.supply_c, asked.fan_pct]).all()


def test_the_shipped_dqn_branch_serves_a_hall_that_it_never_met():
    site = small_site()
    first_c, second_c = settle(build(DqnBranch, site, KnownModel()), site).supply_c
    assert 20.5 < first_c < 21.7
    assert first_c + 1 < second_c < 23.7


@pytest.mark.parametrize(
    ("site", "difference"),
    [
        (small_site(), "it knows 20 racks, and the site has 4"),
        (with_first("racks", name="a01"), "rack 1 was rack01 in training, and is a01 here"),
        (with_first("cracs", name="north"), "unit 1 was crac1 in training, and is north here"),
        (with_first("racks", redline_c=27.0), "the redline of rack01 was 32.0 in training, and is 27.0 here"),
        (with_first("cracs", temperature=small_site().cracs[0].temperature), "the setpoint range of crac1"),
    ],
)
def test_an_agent_is_refused_on_a_site_that_it_does_not_fit(site, difference):
    with pytest.raises(CoolwardError, match=f"{difference}.*coolward train dqn-msp"):
        build(DqnMsp, site)


def relabelled(metadata):
    model = onnx.load(SHIPPED / "dqn-msp.onnx")
    onnx.helper.set_model_props(model, {each.key: each.value for each in model.metadata_props} | metadata)
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "not an ONNX file"),
        (lambda: b"PK\x03\x04 a Stable-Baselines archive", "not an ONNX file"),
        (lambda: (SHIPPED / "dqn-msp.onnx").read_bytes()[:9000], "is damaged"),
        (lambda: (SHIPPED / "dqn-ssp.onnx").read_bytes(), "is an agent for dqn-ssp"),
        (lambda: relabelled({FORMAT_KEY: "2"}), "has format 2"),
        (lambda: relabelled({CARD_KEY: "{}"}), "not a coolward agent"),
    ],
)
def test_a_bad_file_gives_its_cause(tmp_path, content, message):
    (tmp_path / "agent.onnx").write_bytes(content())
    with pytest.raises(CoolwardError, match=message):
        build(DqnMsp, PAPER, agent=tmp_path / "agent.onnx")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(CoolwardError, match=r"nowhere\.onnx does not exist"):
        build(DqnMsp, PAPER, agent=tmp_path / "nowhere.onnx")


def test_agents_run_without_the_train_extra_and_train_says_how_to_get_it(tmp_path):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "gymnasium", "stable_baselines3", "onnx"]))
from coolward.daemon.cli import main
for name in {AGENTS}:
    assert main(["run", "--driver", "sim", "--policy", name, "--hours", "0.1", "--speed", "max", "--json"]) == 0
sys.exit(main(["train", "dqn-msp"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path, check=False)
    assert done.stdout.count("cooling_kwh") == len(AGENTS), done.stderr
    assert done.returncode == 1
    assert "pip install '.[train]'" in done.stderr
