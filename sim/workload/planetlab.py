"""A PlanetLab day in CloudSim's format: a file for each VM, with a CPU percentage on each line, 5 minutes apart."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from statistics import mode

import numpy as np

from coolward.plugins import Array, CoolwardError
from coolward.sim.workload.trace import Machines

MOST_FILES = 20_000  # the largest published day has 1,516
MOST_BYTES = 64 * 2**20  # unpacked; a published day has about 1 MiB
MOST_SAMPLES = 31 * 288  # of one VM
_ARCHIVES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".zip")
_CLUTTER = (".", "__macosx", "readme", "license", "thumbs.db", "desktop.ini")
_BACKUPS = ("~", ".bak", ".orig")
_NUMBER_ON_A_LINE = re.compile(rb"^[ \t]*[\d.]+[ \t\r]*$", re.MULTILINE)
_FORMAT = "A PlanetLab day has a file for each VM, with one CPU percentage from 0 to 100 on each line."


def is_planetlab(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith(_ARCHIVES)


def read_planetlab(path: Path) -> Machines:
    try:
        files = dict(_files(path))
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError, OSError, RuntimeError) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise CoolwardError(f"The workload {path} cannot be read: {cause}. Fetch or pack it again.") from error
    if not files:
        raise CoolwardError(f"The workload {path} holds no files. {_FORMAT}")
    files = _without_strays(files)
    folders = {PurePosixPath(name).parent: name for name in sorted(files)}
    if len(folders) > 1:
        first, *_, last = folders.values()
        raise CoolwardError(
            f"The workload {path} has files in several folders, such as {first} and {last}. "
            "Name one day's folder, or an archive of that alone."
        )

    machines = {name: _percentages(f"{path}: {name}", files[name]) for name in sorted(files)}
    samples = mode(map(len, machines.values()))
    for name, percent in machines.items():
        if len(percent) != samples:
            raise CoolwardError(
                f"{path}: {name} has {len(percent)} values, and most VMs have {samples}. Mend or remove it."
            )
    return Machines(path.absolute().name, np.array(list(machines.values())) / 100)


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    """Nothing is unpacked onto the disk, and nothing is read past the limits."""
    files = total = 0

    def wanted(name: str, size: int) -> bool:
        nonlocal files, total
        files, total = files + 1, total + size
        if files > MOST_FILES or total > MOST_BYTES:
            raise CoolwardError(
                f"The workload {path} has more than {MOST_FILES:,} files or {MOST_BYTES >> 20} MiB. Name a single day."
            )
        cluttered = any(part.lower().startswith(_CLUTTER) for part in PurePosixPath(name).parts)
        return not cluttered and not name.endswith(_BACKUPS)

    if path.is_dir():
        for file in path.rglob("*"):
            if wanted(name := file.relative_to(path).as_posix(), file.lstat().st_size) and file.is_file():
                yield name, file.read_bytes()
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                if wanted(entry.filename, entry.file_size) and not entry.is_dir():
                    yield entry.filename, zipped.read(entry)
    else:
        with tarfile.open(path) as archive:
            for member in archive:
                if wanted(member.name, member.size) and member.isfile() and (content := archive.extractfile(member)):
                    yield member.name, content.read()


def _without_strays(files: dict[str, bytes]) -> dict[str, bytes]:
    """A note or a picture has another extension than most files and no line with a number, unlike a damaged VM."""
    usual = mode(PurePosixPath(name).suffix for name in files)
    return {
        name: content
        for name, content in files.items()
        if PurePosixPath(name).suffix == usual or _NUMBER_ON_A_LINE.search(content)
    }


def _percentages(where: str, content: bytes) -> Array:
    if content.count(b"\n") > MOST_SAMPLES:
        raise CoolwardError(f"{where} has over {MOST_SAMPLES:,} lines, which is a month. Shorten it. {_FORMAT}")
    lines = content.decode("utf-8-sig", "replace").rstrip().splitlines()
    if not lines:
        raise CoolwardError(f"{where} is empty. Mend or remove it. {_FORMAT}")
    percent = np.empty(len(lines))
    for row, line in enumerate(lines):
        try:
            percent[row] = value = float(line)
        except ValueError:
            value = np.nan
        if not 0 <= value <= 100:
            raise CoolwardError(
                f"{where}, line {row + 1}: {line[:30]!r} is not a percentage. Mend or remove the file. {_FORMAT}"
            )
    return percent
