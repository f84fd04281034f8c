"""Puts a backup's files in their places. Unless the site then loads, everything is as it was before."""

import hashlib
import os
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from coolward.daemon.backup.archive import Backup, Entry
from coolward.daemon.backup.changes import Changes
from coolward.daemon.backup.ownership import record_after_restore
from coolward.daemon.clock import Clock
from coolward.daemon.config.installation import Installation, Mode
from coolward.daemon.config.site_file import document
from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.field.bus import Drivers
from coolward.daemon.history import store
from coolward.daemon.state.folder import HELD_FILE, RELEASED_FILE, BusyError, find_state_dir, locked, state_dir_in
from coolward.daemon.state.orders import Orders
from coolward.daemon.state.record import write_record
from coolward.plugins import CoolwardError, Registry

_SPARE_BYTES = 16 * 2**20  # a restore that fills the disk would leave no room for the record of held units


class Restored(NamedTuple):
    state_dir: Path
    mode: Mode
    on_hold: list[str]
    taken_as_held: list[str]
    written: list[Path]  # but for the state
    kept: list[Path]  # what was there before, under its new name
    notes: list[str]


def restore(backup: Backup, site_file: Path, registry: Registry) -> Restored:
    site_file, notes = site_file.absolute(), list[str]()
    state_dir = _state_dir(backup, site_file)
    held_file, places = state_dir / HELD_FILE, _places(backup, site_file, state_dir, notes)
    _check_room(places)
    for entry in backup.manifest.entries:
        backup.unpack(entry, None)
    with ExitStack() as locks, ExitStack() as undo:
        changes = Changes(undo)
        made = changes.make_folder(state_dir, 0o750)
        _lock(locks, site_file, state_dir)
        if made:
            _give(state_dir, backup.manifest.state_user, backup.manifest.state_group, notes)
        _write(backup, places, state_dir, changes, notes)
        clock, own_record = Clock(), held_file.read_bytes() if held_file.exists() else None
        for name in (HELD_FILE, RELEASED_FILE):
            changes.set_aside(state_dir / name)
        changes.put_in_place()
        installation = _loaded(backup, site_file, state_dir, registry)
        orders = Orders(state_dir, clock)
        orders.follow(installation, list)
        if own_record:  # it is newer than the backup's
            held_file.write_bytes(own_record)
        record = record_after_restore(installation, orders, Drivers(registry), clock)
        if record:
            write_record(state_dir, record, clock)
        changes.keep()
    ours = (unit for unit in (record.units if record else ()) if any(each.track.ours for each in unit.setpoints))
    held = list(dict.fromkeys(unit.name for unit in ours))
    written = [path for path, entry in places.items() if entry.role != "state"]
    on_hold, notes = sorted(orders.holds.names), list(dict.fromkeys(notes))
    return Restored(state_dir, orders.mode(installation), on_hold, held, written, changes.kept, notes)


def _state_dir(backup: Backup, site_file: Path) -> Path:
    """The one that the saved site file will name, once it is in its place."""
    [entry] = (entry for entry in backup.manifest.entries if entry.role == "site")
    if entry.size > document.MAX_BYTES:
        raise CoolwardError(f"The site file in {backup.path} is over {document.MAX_BYTES >> 20} MiB.")
    with tempfile.NamedTemporaryFile(suffix="-saved-site.yaml") as file:
        backup.unpack(entry, file)
        file.flush()
        return state_dir_in(document.read_document(Path(file.name))[0], site_file.parent).resolve()


def _places(backup: Backup, site_file: Path, state_dir: Path, notes: list[str]) -> dict[Path, Entry]:
    """Where each file goes, if it is not there already. Outside the site's two folders nothing is replaced."""
    places: dict[Path, Entry] = {}
    for entry in backup.manifest.entries:
        path = {
            "site": site_file,
            "named": site_file.parent / os.path.expanduser(entry.path),  # noqa: PTH111 (it takes an unknown user)
            "state": state_dir / entry.path,
        }[entry.role]
        path = path.parent.resolve() / path.name
        if path.exists() and not path.is_file():
            raise CoolwardError(f"{path} is not a file, and so cannot be replaced. Move it away, or give another -c.")
        if entry.role != "state" and path.exists() and _is_as_saved(path, entry):
            continue
        if path.exists() and not any(path.is_relative_to(own.resolve()) for own in (site_file.parent, state_dir)):
            notes.append(
                f"{path} differs from the saved one, and was left alone. That is {entry.member} in the backup."
            )
        elif places.setdefault(path, entry).sha256 != entry.sha256:
            raise CoolwardError(f"Two files of the backup would go to {path}. Give -c another name or folder.")
    return places


def _is_as_saved(path: Path, entry: Entry) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == entry.sha256


def _check_room(places: dict[Path, Entry]) -> None:
    needed = Counter[int]()  # by disk
    for path, entry in places.items():
        folder = next(each for each in path.parents if each.exists())
        needed[disk := folder.stat().st_dev] += entry.size
        if needed[disk] + _SPARE_BYTES > (free := shutil.disk_usage(folder).free):
            raise CoolwardError(
                f"The backup is too large for the disk of {folder}: it needs at least "
                f"{needed[disk] + _SPARE_BYTES >> 20:,} MiB, and {free >> 20:,} are free."
            )


def _lock(locks: ExitStack, site_file: Path, state_dir: Path) -> None:
    """Also the folder of a daemon that runs on the site file that is about to be replaced."""
    folders = {state_dir}
    with suppress(CoolwardError):
        if site_file.exists() and (former := find_state_dir(site_file)).is_dir() and os.access(former, os.R_OK):
            folders.add(former.resolve())
    try:
        for folder in folders:
            locks.enter_context(locked(folder))
    except BusyError as error:
        raise CoolwardError(f"{error} Stop it first: `sudo systemctl stop coolward`.") from None


def _write(backup: Backup, places: dict[Path, Entry], state_dir: Path, changes: Changes, notes: list[str]) -> None:
    owner = state_dir.stat()
    for path, entry in places.items():
        made = changes.make_folder(path.parent)
        with changes.draft(path) as file:
            backup.unpack(entry, file)
            os.fchmod(file.fileno(), entry.mode & 0o666)
            if entry.role != "state":
                _give(Path(file.name), entry.user, entry.group, notes)
            elif os.geteuid() == 0:
                for each in (*made, file.name):
                    os.chown(each, owner.st_uid, owner.st_gid)
    if state_dir / store.FILE_NAME in places:  # the log of the old history would corrupt the new one
        changes.set_aside(state_dir / store.FILE_NAME, companions=("-wal", "-shm"))


def _give(path: Path, user: str, group: str, notes: list[str]) -> None:
    try:
        if os.geteuid() == 0 and user:
            shutil.chown(path, user, group)
    except LookupError:
        notes.append(f"This gateway lacks {user}:{group}, so root owns those files. Make that user, and chown them.")


def _loaded(backup: Backup, site_file: Path, state_dir: Path, registry: Registry) -> Installation:
    try:
        installation = load_site(site_file, registry, with_policy=True)
        if (state_dir / store.FILE_NAME).exists():
            with store.reading(state_dir):
                pass
    except CoolwardError as error:
        raise CoolwardError(f"This coolward cannot use the backup: {error}") from None
    for entry in backup.manifest.entries:
        if entry.role == "named" and Path(entry.path) not in installation.files:
            raise CoolwardError(f"{backup.path} has a file {entry.path}, which its site file does not name.")
    return installation
