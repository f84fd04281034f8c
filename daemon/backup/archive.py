"""A backup's format: a ZIP file with a manifest that gives each file's place, size and hash."""

import errno
import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from coolward.plugins import CoolwardError

MANIFEST = "coolward-backup.json"
VERSION = 1
MAX_FILES = 10_000
MAX_BYTES = 64 * 2**30  # unpacked
_MAX_LIST_BYTES = 8 * 2**20  # of the manifest, and of the ZIP file's own list
_BLOCK_BYTES = 2**20


class Entry(BaseModel):
    member: str
    role: Literal["site", "named", "state"]
    path: str = Field(min_length=1, max_length=4096)  # as the site file gives it, or within the state folder
    size: int = Field(ge=0)
    sha256: str
    mode: int = Field(ge=0, le=0o666)
    user: str
    group: str

    @model_validator(mode="after")
    def _in_its_place(self) -> Self:
        path = PurePosixPath(self.path)
        leaves = path.is_absolute() or ".." in path.parts
        if not self.path.isprintable() or path.name in ("", "..") or (leaves and self.role == "state"):
            raise ValueError("no place for a file")
        return self


class _Versioned(BaseModel):
    version: int = VERSION


class Manifest(_Versioned):
    coolward: str  # the release that made it
    made: float = Field(ge=0, lt=1e11)  # seconds since 1970
    state_user: str  # the state folder's owner
    state_group: str
    entries: list[Entry] = Field(max_length=MAX_FILES)

    @model_validator(mode="after")
    def _one_site_file(self) -> Self:
        if [entry.role for entry in self.entries].count("site") != 1:
            raise ValueError("no site file")
        return self

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.entries)


def too_large(what: object) -> CoolwardError:
    return CoolwardError(f"{what} is too large: a backup may hold {MAX_FILES:,} files and {MAX_BYTES >> 30} GiB.")


def copy(source: IO[bytes], target: IO[bytes] | None) -> tuple[int, str]:
    """The size and the hash."""
    size, digest = 0, hashlib.sha256()
    while block := source.read(_BLOCK_BYTES):
        size += len(block)
        digest.update(block)
        if target:
            target.write(block)
    return size, digest.hexdigest()


class _Bounded(io.BufferedReader):
    """`zipfile` reads its whole list of members at once, and then takes ten times that in memory."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _MAX_LIST_BYTES:
            raise too_large(self.name)
        return super().read(size)


def is_backup(path: Path) -> bool:
    try:
        with _Bounded(io.FileIO(path)) as file, zipfile.ZipFile(file) as packed:
            return MANIFEST in packed.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile, CoolwardError):
        return False


class Backup:
    def __init__(self, path: Path, packed: zipfile.ZipFile) -> None:
        self.path, self._packed = path, packed
        if MANIFEST not in packed.namelist():
            raise CoolwardError(f"{path} is not a backup. Give a file that `coolward backup` made.")
        if packed.getinfo(MANIFEST).file_size > _MAX_LIST_BYTES:
            raise too_large(path)
        with self._member(MANIFEST) as file:
            text = file.read(_MAX_LIST_BYTES)
            if (version := _Versioned.model_validate_json(text).version) > VERSION:
                raise CoolwardError(f"{path} has format {version}, from a newer coolward. Upgrade, then restore it.")
            self.manifest = Manifest.model_validate_json(text)
        if self.manifest.size > MAX_BYTES:
            raise too_large(path)

    def unpack(self, entry: Entry, target: IO[bytes] | None) -> None:
        """With no target, it is only verified. `zipfile` unpacks no more than the size that it has listed."""
        with self._member(entry.member) as file:
            if self._packed.getinfo(entry.member).file_size != entry.size or copy(file, target)[1] != entry.sha256:
                raise zipfile.BadZipFile(f"{entry.member!r:.80} is not as it was saved")

    @contextmanager
    def _member(self, name: str) -> Iterator[IO[bytes]]:
        with _reporting_damage(self.path):
            if self._packed.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is packed in an unknown way")
            with self._packed.open(name) as file:
                yield file


@contextmanager
def opened(path: Path) -> Iterator[Backup]:
    try:
        file = _Bounded(io.FileIO(path))
    except OSError as error:
        raise CoolwardError(f"{path} cannot be read: {error.strerror}. Check the path, or try sudo.") from error
    with file:
        with _reporting_damage(path):
            packed = zipfile.ZipFile(file)
        yield Backup(path, packed)


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # which a seek to a damaged offset gives
            raise
        why = "its manifest is not valid" if isinstance(error, ValidationError) else f"{error!s:.200}"
        raise CoolwardError(f"{path} is damaged, or is no backup ({why}). Copy it again, or use another.") from error
