"""Makes a backup. It only reads the site's files, and a running daemon never waits for it."""

import grp
import os
import pwd
import sqlite3
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from fnmatch import fnmatch
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

from coolward.daemon.backup import archive
from coolward.daemon.backup.archive import Entry, Manifest
from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.history import store
from coolward.daemon.state.folder import find_state_dir
from coolward.plugins import CoolwardError, Registry
from coolward.plugins.files import replacing

# Drafts and locks, what a restore has set aside, history's side files and damaged copies, and the file system's own.
_LEFT_OUT = (".*", "*.before-restore-*", f"{store.FILE_NAME}-*", "history-damaged-*", "lost+found")


class _Source(NamedTuple):
    role: Literal["site", "named", "state"]
    path: Path  # for the manifest
    file: Path


def make_backup(site_file: Path, output: Path, registry: Registry) -> Manifest:
    named = load_site(site_file, registry, with_policy=True).files
    state_dir = find_state_dir(site_file)
    if output.exists() and not (output.is_file() and (archive.is_backup(output) or not output.stat().st_size)):
        raise CoolwardError(f"{output} exists and is not a backup, so it is not replaced. Give -o another name.")
    if not output.parent.is_dir():
        raise CoolwardError(f"There is no folder {output.parent}. Make it, or give -o another name.")
    sources = _sources(site_file, named, state_dir)
    # Beside the output, since a gateway's /tmp may be in memory.
    with tempfile.TemporaryDirectory(prefix=".coolward-", dir=output.parent) as scratch, replacing(output) as file:
        os.fchmod(file.fileno(), 0o600)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            entries = []
            for number, source in enumerate(sources):
                is_history = source.role == "state" and source.path == Path(store.FILE_NAME)
                with suppress(FileNotFoundError) if source.role == "state" else nullcontext():  # the record is renamed
                    content = _history_now(state_dir, Path(scratch)) if is_history else source.file
                    entries.append(_pack(packed, source, content, number))
            user, group = _owners((state_dir if state_dir.exists() else site_file).stat())
            if len(entries) > archive.MAX_FILES or sum(entry.size for entry in entries) > archive.MAX_BYTES:
                raise archive.too_large(f"The site with its state folder {state_dir}")
            manifest = Manifest(
                coolward=version("coolward"), made=time.time(), state_user=user, state_group=group, entries=entries
            )
            packed.writestr(archive.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _sources(site_file: Path, named: frozenset[Path], state_dir: Path) -> list[_Source]:
    """A name may also be that of a serial port or a folder, which is not saved."""
    sources = [_Source("site", Path(site_file.name), site_file)]
    sources += [_Source("named", path, site_file.parent / path.expanduser()) for path in sorted(named)]
    sources = [source for source in sources if source.file.is_file()]
    taken = {source.file.resolve() for source in sources}
    for file in _state_files(state_dir) if state_dir.exists() else ():
        if file.resolve() not in taken:
            sources.append(_Source("state", file.relative_to(state_dir), file))
    return sources


def _state_files(folder: Path) -> Iterator[Path]:
    """All of them, so that what a plugin keeps there is saved too."""
    for path in sorted(folder.iterdir()):
        is_link = path.is_symlink() and path.name != store.FILE_NAME  # under sudo, a link could lead to any file
        if is_link or any(fnmatch(path.name, pattern) for pattern in _LEFT_OUT):
            continue
        if path.is_dir():
            yield from _state_files(path)
        elif path.is_file() and not archive.is_backup(path):
            yield path


def _history_now(state_dir: Path, scratch: Path) -> Path:
    """A copy as of one instant, with what is still in the write-ahead log."""
    path = scratch / store.FILE_NAME
    with store.reading(state_dir) as history, closing(sqlite3.connect(path)) as copy:
        try:
            history.backup(copy)
            sound = copy.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"
        except sqlite3.Error as error:
            if not store.is_corrupt(error):
                raise CoolwardError(f"History cannot be copied to {scratch.parent}: {error}.") from error
            sound = False
    if not sound:
        raise CoolwardError(
            f"{state_dir / store.FILE_NAME} is damaged. Keep your last backup. Stop the daemon and move that file away."
        )
    return path


def _pack(packed: zipfile.ZipFile, source: _Source, content: Path, number: int) -> Entry:
    is_within = not source.path.expanduser().is_absolute() and ".." not in source.path.parts
    folder = "state" if source.role == "state" else "site"
    member = f"{folder}/{source.path}" if is_within else f"elsewhere/{number}/{source.path.name}"
    found = source.file.stat()
    with content.open("rb") as file, packed.open(member, "w", force_zip64=True) as target:
        size, sha256 = archive.copy(file, target)
    user, group = _owners(found)
    place = {"member": member, "role": source.role, "path": str(source.path)}
    return Entry(**place, size=size, sha256=sha256, mode=found.st_mode & 0o666, user=user, group=group)


def _owners(found: os.stat_result) -> tuple[str, str]:
    """By name, since the numbers differ between gateways."""
    try:
        return pwd.getpwuid(found.st_uid).pw_name, grp.getgrgid(found.st_gid).gr_name
    except KeyError:
        return "", ""
