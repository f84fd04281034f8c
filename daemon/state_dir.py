"""The state folder: its lock, its files, and finding it when the site file is broken."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coolward.daemon.installation import DEFAULT_STATE_DIR
from coolward.daemon.site_file.document import MAX_BYTES, read_document
from coolward.plugins import CoolwardError, Registry

HELD_FILE = "held.json"
_STATE_DIR_LINE = re.compile(r"""\bstate_dir["']?[ \t]*:[ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s#,}][^\n#,}]*))""")


class BusyError(CoolwardError):
    pass


@contextmanager
def locked(state_dir: Path) -> Iterator[None]:
    """Locks the folder itself, which works on a full or read-only disk, and ends with the process."""
    try:
        state_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
        folder = os.open(state_dir, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise CoolwardError(
            f"The state folder {state_dir} cannot be opened: {error.strerror}. Set state_dir to a folder you own."
        ) from error
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BusyError(f"Another coolward is already running with the state folder {state_dir}.") from None
        try:
            yield
        finally:
            _return_to_owner(folder)
    finally:
        os.close(folder)


def _return_to_owner(folder: int) -> None:
    """What a command under sudo has written must stay usable by the service."""
    owner = os.fstat(folder)
    if os.geteuid() == 0 and owner.st_uid != 0:
        for name in os.listdir(folder):
            with suppress(OSError):
                os.chown(name, owner.st_uid, owner.st_gid, dir_fd=folder, follow_symlinks=False)


def _signpost(site_file: Path) -> Path:
    return site_file.with_name(f".{site_file.name}.state")


def leave_signpost(site_file: Path, state_dir: Path) -> None:
    """Lets `release` find the state if the site file is lost or edited. Under systemd, STATE_DIRECTORY does that."""
    if _signpost(site_file).is_dir() and not (former := _signpost(site_file).readlink()).samefile(state_dir):
        with locked(former):
            if (former / HELD_FILE).exists():
                raise CoolwardError(
                    f"Units are still held from the state folder {former}. Run `coolward release` first."
                )
    with suppress(OSError):
        _signpost(site_file).unlink(missing_ok=True)
        _signpost(site_file).symlink_to(state_dir)


def remove_signpost(site_file: Path) -> None:
    with suppress(OSError):
        _signpost(site_file).unlink()


def find_state_dir(site_file: Path, registry: Registry) -> Path:
    """Where the site's daemon keeps its state, even if the file has been broken since it started."""
    if _signpost(site_file).is_dir():
        return _signpost(site_file).readlink()
    if typed := _typed_state_dir(site_file):
        return Path(site_file.parent, Path(typed).expanduser()).absolute()
    if (default := Path(os.environ.get("STATE_DIRECTORY", DEFAULT_STATE_DIR))).is_dir():
        return default
    from coolward.daemon.site_file.load import load_site

    # No daemon has run. If that is the file's fault, this says why.
    return load_site(site_file, registry).state_dir or DEFAULT_STATE_DIR


def _typed_state_dir(site_file: Path) -> str | None:
    """Without the drivers and point lists, which take most of a second to load."""
    with suppress(CoolwardError):
        if (typed := read_document(site_file)[0].get("state_dir")) is not None:
            return str(typed)
    with suppress(OSError), site_file.open(errors="replace") as file:
        lines = file.read(MAX_BYTES).splitlines()
        if found := _STATE_DIR_LINE.search("\n".join(line for line in lines if not line.lstrip().startswith("#"))):
            return "".join(found.groups("")).strip()
    return None
