"""Checking where a file is to go, and writing it so that a kill or a power cut leaves the old one or the new one."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from coolward.plugins.errors import CoolwardError


def require_writable(path: Path) -> None:
    """For a command to call before its minutes of work, and not to fail after them."""
    if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise CoolwardError(f"{path} cannot be written. Name a file in a folder that exists and is yours.")


def require_plot_file(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CoolwardError(f"Cannot plot to {path}. Name a .png, .svg or .pdf file.")
    require_writable(path)


def keep_earlier(path: Path, content: bytes) -> Path | None:
    """Moves aside a file that differs from what is to replace it, since someone may have edited it."""
    if not path.is_file() or path.read_bytes() == content:
        return None
    backups = (path.with_name(f"{path.name}.~{number}~") for number in itertools.count(1))
    return path.rename(next(backup for backup in backups if not backup.exists()))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # such as /dev/null, which a rename would destroy
        with path.open("wb") as file:
            yield file
        return
    draft = path.parent / f".{path.name}.new"
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Makes a rename in it outlast a power cut."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
