"""Opens the history file, to write or to read."""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from coolward.plugins import CoolwardError

FILE_NAME = "history.sqlite"
VERSION = 3
_UPGRADES = {  # the columns that each version lacks of the next
    1: "ALTER TABLE rack_periods ADD COLUMN humidity BLOB; ALTER TABLE layouts ADD COLUMN names TEXT;",
    2: "ALTER TABLE readings ADD COLUMN headroom_k REAL; ALTER TABLE periods ADD COLUMN headroom_k REAL;"
    " ALTER TABLE periods ADD COLUMN saving_margin_kw REAL;",
}


def open_to_write(state_dir: Path) -> sqlite3.Connection:
    state_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
    db = sqlite3.connect(state_dir / FILE_NAME, timeout=2)
    try:
        version = _version(db, state_dir)
        # A write-ahead log lets reports read meanwhile; FULL makes a commit outlast a power cut too.
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8000000")
        if version < VERSION:
            db.executescript(f"BEGIN IMMEDIATE; {_script_from(version)} PRAGMA user_version = {VERSION}; COMMIT")
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def reading(state_dir: Path) -> Iterator[sqlite3.Connection]:
    """A read-only connection, which the running daemon never waits for. An earlier version is not upgraded."""
    path = state_dir.absolute() / FILE_NAME
    if not path.exists():
        raise CoolwardError(f"There is no history in {state_dir} yet. `coolward run` records it, in shadow mode too.")
    # With no daemon there is no log, and SQLite would fail to make one on a read-only disk or in another's folder.
    frozen = not os.access(state_dir, os.W_OK) and not Path(f"{path}-wal").exists()
    address = f"{path.as_uri()}?mode=ro&immutable={int(frozen)}"
    try:
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as db:
            _version(db, state_dir)
            yield db
    except sqlite3.Error as error:
        remedy = "Restore it from a backup." if is_corrupt(error) else "Run this as the daemon's user."
        raise CoolwardError(f"{path} cannot be read: {error}. {remedy}") from error


def is_corrupt(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def set_aside(state_dir: Path) -> Path:
    """Moves a damaged file out of the way, whole, so that it can still be recovered."""
    aside = state_dir / f"history-damaged-{uuid.uuid4().hex[:8]}.sqlite"
    for suffix in ("-wal", "-shm", ""):
        if (part := state_dir / f"{FILE_NAME}{suffix}").exists():
            part.rename(f"{aside}{suffix}")
    return aside


def one_set_aside(state_dir: Path) -> str | None:
    return max((path.name for path in state_dir.glob("history-damaged-*.sqlite")), default=None)


def _script_from(version: int) -> str:
    steps = range(version, VERSION) if version else ()  # a new file has version 0
    return "".join(_UPGRADES[step] for step in steps) + Path(__file__).with_name("schema.sql").read_text()


def _version(db: sqlite3.Connection, state_dir: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise CoolwardError(
            f"{state_dir / FILE_NAME} has format {version}, from a newer coolward. Upgrade, or move the file away."
        )
    return version
