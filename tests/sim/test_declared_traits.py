"""A simulation treats a policy by what its class declares, whoever wrote it."""

import json
import os

import pytest

from coolward.daemon.cli import main
from coolward.plugins import Registry
from coolward.policies.builtin import coolward_policies

PLUGIN = """
import json, os, pathlib
from coolward.plugins import hookimpl

class Telling:
    {declared}

    def __init__(self, context):
        pathlib.Path(__file__).with_name("told").write_text(json.dumps([os.getpid(), context.model is not None]))

    def propose(self, snapshot):
        return snapshot.setpoints

@hookimpl
def coolward_policies():
    return dict(telling=Telling)
"""


@pytest.mark.parametrize(
    ("declared", "in_process", "has_model"),
    [("pass", False, True), ("in_process, needs_model = True, False", True, False)],
)
def test_a_dry_run_follows_the_declarations(tmp_path, monkeypatch, declared, in_process, has_model):
    (tmp_path / f"{tmp_path.name}.py").write_text(PLUGIN.format(declared=declared))
    (info := tmp_path / "telling-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: telling\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[coolward]\ntelling = {tmp_path.name}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert main(["run", "--driver", "sim", "--policy", "telling", "--hours", "0.1"]) == 0
    pid, had_model = json.loads((tmp_path / "told").read_text())
    assert (pid == os.getpid(), had_model) == (in_process, has_model)


@pytest.mark.parametrize("name", coolward_policies())
def test_each_built_in_policy_declares_both(name):
    """Otherwise its dry runs slow down, and its guard gets a model that changes the benchmark's figures."""
    policy = Registry().load("policies", name)
    assert isinstance(policy.needs_model, bool)
    assert getattr(policy, "sees_truth", False) or policy.in_process
