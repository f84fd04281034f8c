"""Replaces several files so that all change or none does. What is replaced is kept under another name."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from coolward.plugins.files import sync_folder


class Changes:
    """Closing `undo` takes them all back."""

    def __init__(self, undo: ExitStack) -> None:
        self._undo = undo
        self.kept: list[Path] = []
        self._suffix = f".before-restore-{time.strftime('%Y%m%d-%H%M%S')}"
        self._drafts: dict[Path, Path] = {}

    def make_folder(self, folder: Path, mode: int = 0o755) -> list[Path]:
        """Returns those that had to be made."""
        missing = [each for each in (*reversed(folder.parents), folder) if not each.exists()]
        for each in missing:
            each.mkdir(mode if each == folder else 0o755)
            self._undo.callback(_remove_if_empty, each)
        return missing

    @contextmanager
    def draft(self, path: Path) -> Iterator[IO[bytes]]:
        """It is written beside its place, and gets there with `put_in_place`."""
        with tempfile.NamedTemporaryFile(prefix=".restoring-", dir=path.parent, delete=False) as file:
            self._drafts[path] = Path(file.name)
            self._undo.callback(Path(file.name).unlink, missing_ok=True)
            yield file
            file.flush()
            os.fsync(file.fileno())

    def set_aside(self, path: Path, companions: tuple[str, ...] = ()) -> None:
        """So that whatever is written to `path` from now on is undone too. Its name plus a companion goes with it."""
        kept = f"{path}{self._suffix}"
        while any(os.path.lexists(kept + ending) for ending in ("", *companions)):
            kept += "+"
        for ending in ("", *companions):
            self._rename(Path(f"{path}{ending}"), Path(kept + ending))

    def _rename(self, path: Path, kept: Path) -> None:
        if os.path.lexists(path):
            path.rename(kept)
            self.kept.append(kept)
            self._undo.callback(kept.replace, path)
        else:
            self._undo.callback(path.unlink, missing_ok=True)

    def put_in_place(self) -> None:
        for path, draft in self._drafts.items():
            self.set_aside(path)
            draft.rename(path)

    def keep(self) -> None:
        for folder in {path.parent for path in self._drafts}:
            sync_folder(folder)
        self._undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
