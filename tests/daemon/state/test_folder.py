import os
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from coolward.daemon.state.folder import HELD_FILE, find_state_dir, leave_signpost, remove_signpost
from coolward.plugins import CoolwardError

DAMAGES = {
    "garbled": lambda site: site.write_text("cracs: [\x00"),
    "edited": lambda site: site.write_text("state_dir: elsewhere"),
    "lost": Path.unlink,
}


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr("coolward.daemon.state.folder.DEFAULT_STATE_DIR", tmp_path / "default")
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    (tmp_path / "kept here").mkdir()
    (tmp_path / "site.yaml").write_text("policy: {name: mine, state_dir: other}\nstate_dir: kept here\n")
    return tmp_path / "site.yaml"


@pytest.fixture
def read_only(site, monkeypatch):
    """No link can be made beside the site file. Root would ignore the folder's mode."""
    symlink_to = Path.symlink_to

    def refusing(link, target):
        if link.parent == site.parent:
            raise PermissionError
        symlink_to(link, target)

    monkeypatch.setattr(Path, "symlink_to", refusing)


def test_the_site_file_names_the_folder_or_means_the_default(site):
    assert find_state_dir(site) == site.with_name("kept here")
    site.write_text("name: hall")
    assert find_state_dir(site) == site.with_name("default")


@pytest.mark.parametrize("damage", DAMAGES)
def test_the_signpost_outlasts_the_site_file(site, damage):
    leave_signpost(site, site.with_name("kept here"))
    DAMAGES[damage](site)
    assert find_state_dir(site) == site.with_name("kept here")


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize(("folder", "under_systemd"), [("default", False), ("default", True), ("other", True)])
def test_a_service_leaves_its_signpost_in_its_own_folder(site, read_only, monkeypatch, damage, folder, under_systemd):
    site.with_name(folder).mkdir()
    monkeypatch.setenv("STATE_DIRECTORY", str(site.with_name(folder)))
    leave_signpost(site, site.with_name("kept here"))
    DAMAGES[damage](site)
    if not under_systemd:
        monkeypatch.delenv("STATE_DIRECTORY")
    assert find_state_dir(site) == site.with_name("kept here")
    remove_signpost(site)
    assert not list(site.with_name(folder).iterdir())


def test_a_services_signpost_is_not_for_another_site_file_of_the_same_name(site, read_only):
    site.with_name("default").mkdir()
    leave_signpost(site, site.with_name("kept here"))
    other = site.with_name("rehearsal") / site.name
    other.parent.mkdir()
    other.write_text("state_dir: state")
    assert find_state_dir(other) == other.with_name("state")


def test_a_daemon_that_can_leave_no_signpost_says_so(site, read_only):
    with capture_logs() as logs:
        leave_signpost(site, site.with_name("kept here"))
    assert "--state-dir" in logs[0]["event"]


def test_the_folder_cannot_change_while_units_are_held(site):
    leave_signpost(site, site.with_name("kept here"))
    (site.with_name("kept here") / HELD_FILE).touch()
    with pytest.raises(CoolwardError, match="still held"):
        leave_signpost(site, site.parent)


@pytest.mark.parametrize("left", ["lost+found", "held.json", "history.sqlite"])
def test_a_folder_that_has_been_emptied_since_the_last_run_has_lost_its_orders(site, left):
    leave_signpost(site, state := site.with_name("kept here"))
    assert not (state / "orders.unsaved").exists()
    (state / left).touch()
    leave_signpost(site, state)
    assert (state / "orders.unsaved").exists() == (left == "lost+found")


def test_orders_follow_a_change_of_the_folder(site):
    old, new = site.with_name("kept here"), site.with_name("new")
    new.mkdir()
    leave_signpost(site, old)
    (old / "orders.json").write_text("a hold")
    (old / "orders.unsaved").touch()
    remove_signpost(site)
    leave_signpost(site, new)
    assert (new / "orders.unsaved").exists()
    assert ((new / "orders.json").read_text(), find_state_dir(site)) == ("a hold", new)
    (new / "orders.json").write_text("a later hold")
    os.utime(old / "orders.json", (0, 0))
    leave_signpost(site, old)
    assert (old / "orders.json").read_text() == "a later hold"


def test_with_no_signpost_a_lost_file_means_the_services_folder_if_there_is_one(site):
    site.unlink()
    with pytest.raises(CoolwardError, match="cannot be read"):
        find_state_dir(site)
    site.with_name("default").mkdir()
    assert find_state_dir(site) == site.with_name("default")
