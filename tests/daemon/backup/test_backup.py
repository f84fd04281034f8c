import errno
import json
import os
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
import yaml

from coolward.daemon.backup import archive, restore
from coolward.daemon.cli import main
from coolward.daemon.clock import Clock
from coolward.daemon.guard.ownership import Owner, Slot
from coolward.daemon.history.views import read_trail
from coolward.daemon.state.folder import locked
from coolward.daemon.state.record import read_record
from support.live_site import FALLBACK, TO_WARM, WARM, LiveSite
from support.receiver import Receiver
from support.released import released_site
from support.site_files import ONE_CRAC, ONE_DEVICE

FILES = {
    "site/site.yaml": f"""{ONE_DEVICE}{ONE_CRAC}state_dir: ../state
policy: fixed
model: models/hall.model
point_lists: points.csv
racks: {{b: {{profile: sensor.yaml}}}}
notify: {{pager: {{url_file: ../secrets/pager.url}}}}
""",
    "site/points.csv": "rack,input\na,1\n",
    "site/sensor.yaml": "driver: modbus\npoints: {inlet: {input: 2}}\n",
    "site/models/hall.model": "weights",
    "secrets/pager.url": "json://127.0.0.1/secret",
    "state/token": "a-token-of-sixteen-characters",
    "state/plugin/notes": "what a plugin keeps",
}


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def back_up(site, file):
    return main(["backup", "-c", str(site), "-o", str(file)])


def put_back(file, folder):
    return main(["restore", str(file), "-c", str(folder / "site/site.yaml")])


@pytest.fixture
def saved(tmp_path):
    old = fill(tmp_path / "old", FILES | {"site/unrelated.txt": "", "state/.draft": ""})
    (old / "secrets/pager.url").chmod(0o640)
    assert back_up(old / "site/site.yaml", tmp_path / "hall.zip") == 0
    return tmp_path / "hall.zip"


@pytest.fixture
def refused(saved, tmp_path, capsys):
    """Restores over a gateway that is in use, and sees that nothing there has changed."""
    used = fill(tmp_path / "used", {"site/site.yaml": "state_dir: ../state", "state/token": "its own"})

    def refused():
        before = contents(used)
        assert put_back(saved, used) == 1
        assert contents(used) == before
        return capsys.readouterr().err

    return refused


def repack(path, change):
    with zipfile.ZipFile(path) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    manifest = json.loads(members[archive.MANIFEST])
    change(manifest, members)
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in (members | {archive.MANIFEST: json.dumps(manifest)}).items():
            packed.writestr(name, content)


def test_a_new_gateway_gets_every_file_that_the_site_needs_and_no_other(saved, tmp_path):
    assert put_back(saved, tmp_path / "new") == 0
    assert {name: text.decode() for name, text in contents(tmp_path / "new").items() if text} == FILES
    assert [path.stat().st_mode & 0o777 for path in (saved, tmp_path / "new/secrets/pager.url")] == [0o600, 0o640]


def test_what_is_replaced_is_kept_and_a_file_outside_the_sites_folders_is_left_alone(saved, tmp_path, capsys):
    own = {"site/site.yaml": "garbled: [", "state/token": "its own", "secrets/pager.url": "json://127.0.0.1/newer"}
    used = fill(tmp_path / "used", own)
    assert put_back(saved, used) == put_back(saved, used) == 0
    assert set(own.values()) <= {text.decode() for text in contents(used).values() if text}
    assert (used / "state/token").read_text() == FILES["state/token"]
    assert (used / "secrets/pager.url").read_text() == own["secrets/pager.url"]
    assert "pager.url differs from the saved one" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(version=2, entries=None), "format 2, from a newer coolward"),
        (lambda manifest, _: manifest["entries"].pop(0), "manifest is not valid"),
        (lambda manifest, _: manifest["entries"][-1].update(path="../escaped"), "manifest is not valid"),
        (lambda manifest, _: manifest["entries"][-1].update(path="../escaped", role="named"), "does not name"),
        (lambda manifest, _: manifest["entries"][-1].update(size=2**40), "too large"),
        (lambda manifest, _: manifest["entries"].pop(3), "points.csv cannot be read"),
        (lambda _, members: members.pop("state/token"), "is damaged"),
        (lambda _, members: members.update({"state/token": FILES["state/token"].upper()}), "not as it was saved"),
        (lambda _, members: members.update({"state/token": bytes(10**6)}), "not as it was saved"),
        (lambda _, members: members.update({f"{n}{'x' * 60_000}": "" for n in range(150)}), "too large"),
    ],
)
def test_a_backup_that_cannot_be_used_changes_nothing(saved, refused, change, message):
    repack(saved, change)
    assert message in refused()


def test_any_damage_is_refused_or_harmless(saved, tmp_path):
    sound, rng = saved.read_bytes(), random.Random(0)
    for trial in range(150):
        at, new = rng.randrange(len(sound)), tmp_path / str(trial)
        saved.write_bytes(sound[:at] + (rng.randbytes(1) + sound[at + 1 :] if trial % 5 else b""))
        if put_back(saved, new) == 0:
            assert {name: text.decode() for name, text in contents(new).items() if text} == FILES
        else:
            assert not new.exists()
    assert 0 < len(list(tmp_path.glob("*[0-9]"))) < 100


def test_a_disk_that_is_too_small_or_fills_up_changes_nothing(refused, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(restore, "record_after_restore", full)
    assert "No space left on device.\nNothing was changed." in refused()
    monkeypatch.setattr(restore, "_SPARE_BYTES", 2**60)
    assert "too large for the disk" in refused()


def test_a_running_daemon_is_not_restored_over(refused, tmp_path):
    with locked(tmp_path / "used/state"):
        assert "Stop it first" in refused()


def test_a_backup_replaces_only_a_backup_and_never_holds_one(saved, tmp_path, capsys):
    site, inside = tmp_path / "old/site/site.yaml", tmp_path / "old/state/daily.zip"
    assert back_up(site, site) == 1 and site.read_text() == FILES["site/site.yaml"]
    assert back_up(site, inside) == back_up(site, inside) == 0
    assert zipfile.ZipFile(inside).namelist() == zipfile.ZipFile(saved).namelist()


def test_a_damaged_history_does_not_replace_a_sound_backup(tmp_path, capsys):
    site = released_site(tmp_path)
    assert back_up(site, tmp_path / "hall.zip") == 0
    before = (tmp_path / "hall.zip").read_bytes()
    with (site.parent / "state/history.sqlite").open("r+b") as history:
        history.seek(4096)
        history.write(b"\xff" * 8192)
    assert back_up(site, tmp_path / "hall.zip") == 1
    assert "is damaged" in capsys.readouterr().err and (tmp_path / "hall.zip").read_bytes() == before


def test_the_state_of_the_first_release_comes_back_whole_with_its_hold_and_override(tmp_path, capsys):
    site, new = released_site(tmp_path), tmp_path / "new"
    assert back_up(site, tmp_path / "hall.zip") == put_back(tmp_path / "hall.zip", new) == 0
    assert "with crac-3 on hold" in capsys.readouterr().out
    states = site.parent / "state", new / "site/state"
    for name in ("orders.json", "mpc.npz"):
        assert len({(state / name).read_bytes() for state in states}) == 1
    dumps = []
    for state in states:
        with closing(sqlite3.connect(state / "history.sqlite")) as history:
            dumps.append([*history.iterdump(), history.execute("PRAGMA user_version").fetchone()])
    assert dumps[0] == dumps[1]
    held = [[unit.name for unit in read_record(state, Clock()).units if unit.held] for state in states]
    assert held[0] == held[1] and "crac-1" in held[0]


def test_the_history_that_is_replaced_keeps_its_log(tmp_path):
    site = released_site(tmp_path)
    assert back_up(site, tmp_path / "hall.zip") == 0
    with closing(sqlite3.connect(tmp_path / "state/history.sqlite")) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE since_the_backup (one)")
        as_at_a_crash = {path: path.read_bytes() for path in tmp_path.glob("state/history.sqlite*")}
    for path, content in as_at_a_crash.items():
        path.write_bytes(content)
    assert main(["restore", str(tmp_path / "hall.zip"), "-c", str(site)]) == 0
    with closing(sqlite3.connect(min(tmp_path.glob("state/history.sqlite.before-restore-*")))) as db:
        assert db.execute("SELECT * FROM since_the_backup").fetchall() == []


@pytest.mark.parametrize(("mode", "control"), [("shadow", "true"), ("control", "false")])
def test_our_bacnet_commands_are_on_record_for_a_unit_that_was_not_steered_at_the_backup(tmp_path, mode, control):
    site = (
        f"mode: {mode}\n"
        + """state_dir: ../state
devices: {bms: {driver: bacnet, host: 127.0.0.1}}
cracs: {c1: {control: CONTROL, supply_setpoint: {object: AV1, min_c: 16, max_c: 25, fallback_c: 18}}}
racks: {a: {inlets: [{object: AI1}]}}
""".replace("CONTROL", control)
    )
    old = fill(tmp_path / "old", {"site/site.yaml": site, "state/token": FILES["state/token"]})
    assert (
        back_up(old / "site/site.yaml", tmp_path / "hall.zip") == put_back(tmp_path / "hall.zip", tmp_path / "new") == 0
    )
    [unit] = read_record(tmp_path / "new/state", Clock()).units
    assert {(each.track.owner, each.track.slot) for each in unit.setpoints} == {(Owner.LOCAL, Slot.COMMANDED)}


def test_every_file_that_a_real_daemon_keeps_comes_back(tmp_path):
    def files(state_dir):
        return {path.name for path in state_dir.glob("[!.]*") if path.is_file()}

    (old := tmp_path / "old").mkdir()
    with LiveSite(old) as site, Receiver(down=True) as down, Receiver() as up:
        site.units.set("input", 20, 30)
        site.hall.fail("a04/1")
        notify = {name: {"url": each.url.replace("http", "json")} for name, each in (("desk", down), ("pager", up))}
        meters = {"device": "units", "cooling": {"input": 20}}
        mpc = {"name": "mpc", "speed": 1500}
        site.start(policy=mpc, state_dir="state", webhook={"url": down.url}, notify=notify, meters=meters)
        site.ask("mute", sensor="a01/1", reason="loose", hours=None)
        assert main(["token", "add", "ada", "-c", str(site.path)]) == 0
        expected = {"tokens.json", "metering.json", "wear.npz", "what-if.json", "mpc.npz", "orders.json"}
        expected |= {"sensors.json", "outbox.jsonl", "outbox-desk.jsonl", "raised-pager.jsonl", "token"}
        site.wait(lambda: files(site.state_dir) >= expected)
        assert site.stop() == 0
    kept = files(site.state_dir)  # also those that this test does not know of
    assert back_up(site.path, tmp_path / "hall.zip") == put_back(tmp_path / "hall.zip", tmp_path / "new") == 0
    restored = tmp_path / "new/site/state"
    assert files(restored) >= kept - {"released.json"} | {"held.json"}
    for name in kept - {"released.json", "history.sqlite"}:  # these two are written anew
        assert (restored / name).read_bytes() == (site.state_dir / name).read_bytes()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_under_sudo_the_files_go_to_their_owners(tmp_path):
    old, new = fill(tmp_path / "old", FILES), tmp_path / "new"
    shutil.chown(old / "state", "daemon", "daemon")
    shutil.chown(old / "secrets/pager.url", "root", "daemon")
    assert back_up(old / "site/site.yaml", tmp_path / "hall.zip") == put_back(tmp_path / "hall.zip", new) == 0
    assert {path.owner() for path in (new / "state", *(new / "state").rglob("*"))} == {"daemon"}
    assert (new / "secrets/pager.url").group() == "daemon"


@pytest.mark.parametrize("then", ["release", "run"])
def test_a_replacement_returns_the_units_that_the_old_gateway_warmed_after_its_backup(tmp_path, then):
    (old := tmp_path / "old").mkdir()
    with LiveSite(old) as site:
        # Nothing is held at the time of the one backup, and at the other the units are at cooler values of ours.
        policy, values = ("fixed", FALLBACK) if then == "release" else (TO_WARM | {"supply_c": 19}, [190, 60, 190, 60])
        site.start(policy=policy, state_dir="state").reach(values).wait_polls(4)
        site.ask("mute", sensor="a04/1", reason="loose", hours=None)
        assert site.command("backup", "-o", tmp_path / "hall.zip").returncode == 0
        site.reload(policy=TO_WARM).reach(WARM).kill()
        shutil.rmtree(old)
        assert site.command("restore", tmp_path / "hall.zip").returncode == 0
        assert "started" in read_trail(site.state_dir, "changes", None, 9)[-1]["what"]
        if then == "release":
            assert site.command("release").returncode == 0
        else:
            site.site = yaml.safe_load(site.path.read_text())
            site.start().reach(values)
            assert list(site.ask()["mutes"]) == ["a04/1"] and "override" not in site.alarms()
            site.stop()
        site.reach(FALLBACK)
