"""systemd's notify socket, and what its sandbox does to the state folder."""

import math
import os
import socket
from contextlib import suppress
from pathlib import Path

_PRIVATE = Path("/tmp"), Path("/var/tmp")


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)


def watchdog_s() -> float:
    return int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 or math.inf


def state_dir_fault(state_dir: Path) -> str | None:
    """Why the service cannot keep its state there, with the cure. None also when it is not run as a service."""
    if not (own := os.environ.get("STATE_DIRECTORY")) or state_dir.is_relative_to(own):
        return None
    if any(state_dir.is_relative_to(folder) for folder in _PRIVATE):
        return f"The service has its own {state_dir}, which is lost at each stop. Leave out state_dir, to use {own}."
    nearest = next(folder for folder in (state_dir, *state_dir.parents) if os.path.exists(folder))  # noqa: PTH110
    if os.access(nearest, os.W_OK):
        return None
    return (
        f"The service may not write to {state_dir}. Leave out state_dir, to use {own}, or make a folder outside /etc, "
        "/usr and /home with `sudo install -d -o coolward -g coolward FOLDER`."
    )
