"""`coolward token add`, `list` and `revoke`. They work whether or not the daemon runs."""

import argparse
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

from coolward.daemon.commands.arguments import add_site
from coolward.daemon.events import Steered
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.operator.control_socket import command_line_user
from coolward.daemon.operator.web.tokens import NamedToken, Role, editing_named, named_token, new_secret, read_named
from coolward.daemon.state.folder import find_state_dir
from coolward.plugins import CoolwardError
from coolward.plugins.loader import choices

MAX_TOKENS = 1000
_LONGEST_NAME = 60
_THE_DAEMONS_NAMES = ("coolward", "sighup")  # in the audit trail


def configure(parser: argparse.ArgumentParser) -> None:
    add_site(parser)
    parser.add_argument("action", type=str.lower, choices=("add", "list", "revoke"))
    parser.add_argument("name", nargs="*", help="of a person or a program, as the audit trail will show it")
    parser.add_argument("--read-only", action="store_true", help="the new token may look, and not steer")


def run(args: argparse.Namespace) -> None:
    state_dir, name = find_state_dir(args.site), " ".join(" ".join(args.name).split())
    if args.action != "list" and not name:
        raise CoolwardError(f"Give the token's name, as in `coolward token {args.action} ada -c SITE`.")
    try:
        with _as_the_owner_of(state_dir):
            if args.action == "add":
                _add(state_dir, name, "read-only" if args.read_only else "steering")
            elif args.action == "revoke":
                _revoke(state_dir, name)
            else:
                _list(state_dir)
    except PermissionError:
        raise CoolwardError(f"Only the daemon's user and root may use the tokens in {state_dir}. Try sudo.") from None


def _add(state_dir: Path, name: str, role: Role) -> None:
    if len(name) > _LONGEST_NAME or not name.isprintable() or "(" in name or name.lower() in _THE_DAEMONS_NAMES:
        raise CoolwardError(
            f"A name has up to {_LONGEST_NAME} printable characters and no brackets, and is not coolward's own."
        )
    secret = new_secret()
    with editing_named(state_dir) as tokens:
        if taken := _spelt_as_kept(name, tokens):
            raise CoolwardError(f"{taken} already has a token. To replace it, revoke it first.")
        if len(tokens) >= MAX_TOKENS:
            raise CoolwardError(f"There are {MAX_TOKENS:,} tokens already. Revoke those that are not used.")
        tokens[name] = named_token(secret, role)
    print(f"This is the {role} token of {name}. It cannot be shown again.", file=sys.stderr)
    print(secret)
    _audit(state_dir, f"made a {role} token for {name}")


def _revoke(state_dir: Path, name: str) -> None:
    with editing_named(state_dir) as tokens:
        if not (kept := _spelt_as_kept(name, tokens)):
            raise CoolwardError(f"There is no token named '{name}'. {choices(name, tokens) if tokens else ''}")
        del tokens[kept]
    print(f"The token of {kept} is revoked.")
    _audit(state_dir, f"revoked the token of {kept}")


def _list(state_dir: Path) -> None:
    tokens = read_named(state_dir)
    width = max(map(len, tokens), default=0)
    for name, token in tokens.items():
        print(f"{name:<{width}}  {token.role:<9}  made {datetime.fromtimestamp(token.made):%Y-%m-%d}")
    if not tokens:
        print("There is only the shared token. `coolward token add NAME` makes one by name.")


def _spelt_as_kept(name: str, tokens: dict[str, NamedToken]) -> str | None:
    return next((kept for kept in tokens if kept.casefold() == name.casefold()), None)


def _audit(state_dir: Path, what: str) -> None:
    try:
        with closing(Recorder(state_dir)) as recorder:
            recorder.add(Steered(time.time(), command_line_user(os.getuid()), what))
            recorder.commit()
    except (sqlite3.Error, OSError, CoolwardError) as error:
        print(f"That is done, but it is not in the audit trail: {error}", file=sys.stderr)


@contextmanager
def _as_the_owner_of(state_dir: Path) -> Iterator[None]:
    """What is written under sudo must stay the daemon's to read."""
    if os.geteuid() != 0 or not state_dir.exists():
        yield
        return
    owner, group = state_dir.stat(), os.getegid()
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
