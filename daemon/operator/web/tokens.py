"""The secrets that let an HTTP client in: the site's shared token, and tokens by name."""

import fcntl
import hashlib
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import structlog
from pydantic import BaseModel, ValidationError

from coolward.plugins import CoolwardError
from coolward.plugins.files import replacing

SHARED_FILE = "token"
NAMED_FILE = "tokens.json"

Role = Literal["read-only", "steering"]

_log = structlog.get_logger()


class Holder(BaseModel):
    name: str | None  # None for the shared token
    role: Role


class NamedToken(BaseModel):
    """The secret is not kept. It is long and random, so one round of hashing hides it."""

    role: Role
    sha256: str
    made: float


class _NamedFile(BaseModel):
    version: Literal[1] = 1
    tokens: dict[str, NamedToken]


def new_secret() -> str:
    return secrets.token_hex(24)


def named_token(secret: str, role: Role) -> NamedToken:
    return NamedToken(role=role, sha256=_digest(secret), made=time.time())


def read_token(path: Path) -> str:
    token = path.read_text("utf-8-sig", errors="replace").strip()
    if not re.fullmatch(r"[!-~]{16,512}", token):
        raise CoolwardError(f"{path} must hold one word of 16 or more ASCII characters, as from `openssl rand -hex 24`")
    return token


def kept_token(state_dir: Path) -> str:
    """Made at the first start, readable by the daemon's user alone."""
    path = state_dir / SHARED_FILE
    # A full disk leaves an empty file behind.
    if not path.exists() or not path.stat().st_size:
        state_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            print(new_secret(), file=file)
    return read_token(path)


def read_named(state_dir: Path) -> dict[str, NamedToken]:
    path = state_dir / NAMED_FILE
    try:
        return _NamedFile.model_validate_json(path.read_bytes()).tokens
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise CoolwardError(
            f"{path} is damaged, or from a newer coolward. Restore it, or delete it and make the tokens again."
        ) from None


@contextmanager
def editing_named(state_dir: Path) -> Iterator[dict[str, NamedToken]]:
    """One editor at a time, so that no revocation is lost to another command."""
    state_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
    with (state_dir / f".{NAMED_FILE}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        tokens = read_named(state_dir)
        yield tokens
        with replacing(state_dir / NAMED_FILE) as file:
            os.fchmod(file.fileno(), 0o600)
            file.write(_NamedFile(tokens=tokens).model_dump_json(indent=1).encode())


class Tokens:
    """Looks at the file of names for each request, so that a revocation takes effect at once."""

    def __init__(self, shared: str | None, state_dir: Path | None) -> None:
        self._shared = {_digest(shared): Holder(name=None, role="steering")} if shared else {}
        self._state_dir = state_dir
        self._named: dict[str, Holder] = {}
        self._edition: object = None

    def exist(self) -> bool:
        return bool(self._shared or self._current_named())

    def holder_of(self, secret: str) -> Holder | None:
        """Only digests are compared, so the time that this takes tells nothing of a secret."""
        digest = _digest(secret)
        return self._shared.get(digest) or self._current_named().get(digest)

    def _current_named(self) -> dict[str, Holder]:
        if not self._state_dir:
            return {}
        try:
            found = (self._state_dir / NAMED_FILE).stat()
        except OSError:
            return {}
        if (edition := (found.st_ino, found.st_ctime_ns, found.st_size)) != self._edition:
            self._edition, self._named = edition, {}
            try:
                tokens = read_named(self._state_dir).items()
                self._named = {token.sha256: Holder(name=name, role=token.role) for name, token in tokens}
            except (OSError, CoolwardError) as error:
                _log.error("no token by name is accepted", cause=str(error))
        return self._named


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
