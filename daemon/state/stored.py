"""Keeps a file of the state folder in step with the daemon, from a thread, so that a slow disk delays no cooling."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from coolward.plugins.files import replacing

Edition = TypeVar("Edition")


def store(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def keep_damaged(path: Path) -> None:
    """So that what can still be read of it is not lost when it is replaced."""
    with suppress(OSError):
        path.with_suffix(".damaged").write_bytes(path.read_bytes())


class Keeper(Generic[Edition]):
    """An edition is any value that changes when the file should. A failed save is tried again at the next `keep`."""

    def __init__(self, on_saved: Callable[[], None] = lambda: None) -> None:
        self.saved: Edition | None = None
        self.error: str | None = None
        self.saving: list[asyncio.Task[None]] = []
        self._on_saved = on_saved

    def keep(self, edition: Edition, prepare: Callable[[], Callable[[], None] | None]) -> None:
        """`prepare` takes what it needs of the daemon's state, and returns what writes it."""
        if (edition != self.saved or self.error) and not self.saving:
            self.saving.append(asyncio.create_task(self._save(edition, prepare())))

    async def flush(self, keep: Callable[[], None]) -> str | None:
        """Saves the present edition, through the owner's call of `keep`. Returns why that failed."""
        await self._idle()
        keep()
        await self._idle()
        return self.error

    async def _idle(self) -> None:
        if self.saving:
            await asyncio.wait(self.saving)

    async def _save(self, edition: Edition, write: Callable[[], None] | None) -> None:
        try:
            if write:
                await asyncio.to_thread(write)
        except OSError as error:
            self.error = error.strerror or str(error)
        else:
            self.saved, self.error = edition, None
            self._on_saved()
        finally:
            self.saving.clear()
