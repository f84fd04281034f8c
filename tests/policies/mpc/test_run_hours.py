"""Staged units take even turns, also across restarts."""

from dataclasses import replace

import numpy as np
import pytest

from coolward.plugins import Kind, Registry
from coolward.policies.mpc.planning.run_hours import FILE_NAME, RunHours
from coolward.policies.mpc.policy import Mpc
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
from support.lever_runs import played

ROOM = "hall:24x6+staging"
SITE = site_of(open_room(ROOM, 5, Registry()).layout, ROOM)


def store(folder, hours):
    kept = RunHours(SITE)
    kept.hours[:] = hours
    kept.save(folder)


def restored(folder, site=SITE):
    kept = RunHours(site)
    kept.restore(folder)
    return kept.hours


@pytest.mark.slow
def test_after_a_restart_the_units_that_have_run_longest_rest_first(tmp_path, monkeypatch):
    start = Mpc.__init__
    monkeypatch.setattr(Mpc, "__init__", lambda mpc, context: start(mpc, replace(context, state_dir=tmp_path)))
    ran = played(ROOM, 6)[1].setpoints[Kind.RUN] == 1
    assert restored(tmp_path)[ran] == pytest.approx(6, abs=1) and not ran.all()

    store(tmp_path, 500 * ran)
    runs = played(ROOM, 2)[1].setpoints[Kind.RUN] == 1
    assert runs[~ran].all() and not runs[ran].all()


def test_hours_follow_their_units_and_a_new_one_starts_at_the_mean(tmp_path):
    store(tmp_path, [10, 20, 30, 40, 50, 60])
    new = SITE.cracs[0].model_copy(update={"name": "new", "fingerprint": "elsewhere"})
    site = SITE.model_copy(update={"cracs": (SITE.cracs[5], new, SITE.cracs[1])})
    assert restored(tmp_path, site).tolist() == [60, 35, 20]


@pytest.mark.parametrize("text", ["", "{", '{"version": 2, "units": []}', '{"version": 1, "units": []}'])
def test_a_file_that_cannot_be_used_is_named_and_the_count_starts_again(tmp_path, caplog, text):
    (tmp_path / FILE_NAME).write_text(text, encoding="utf-8")
    assert not np.any(restored(tmp_path)) and FILE_NAME in caplog.text
