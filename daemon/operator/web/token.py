"""The secret that lets an HTTP client steer."""

import os
import re
import secrets
from pathlib import Path

from coolward.plugins import CoolwardError

FILE_NAME = "token"


def read_token(path: Path) -> str:
    token = path.read_text("utf-8-sig", errors="replace").strip()
    if not re.fullmatch(r"[!-~]{16,512}", token):
        raise CoolwardError(f"{path} must hold one word of 16 or more ASCII characters, as from `openssl rand -hex 24`")
    return token


def kept_token(state_dir: Path) -> str:
    """Made at the first start, readable by the daemon's user alone."""
    path = state_dir / FILE_NAME
    # A full disk leaves an empty file behind.
    if not path.exists() or not path.stat().st_size:
        state_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            print(secrets.token_urlsafe(24), file=file)
    return read_token(path)
