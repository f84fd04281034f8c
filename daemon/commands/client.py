"""What the commands that talk to a running daemon share."""

import argparse
from pathlib import Path
from typing import Any

from coolward.daemon.operator import control_socket
from coolward.daemon.operator.status import Status
from coolward.daemon.state.folder import HELD_FILE, find_state_dir


def ask(args: argparse.Namespace, request: str, **arguments: Any) -> Any:
    state_dir = find_state_dir(args.site)
    try:
        return control_socket.ask(state_dir, request, **arguments)
    except control_socket.NotRunningError as error:
        if (state_dir / HELD_FILE).exists():
            raise control_socket.NotRunningError(
                f"{error} Units are still on its setpoints: run `coolward release`."
            ) from None
        raise


def status_of(state_dir: Path) -> Status:
    return Status.model_validate(control_socket.ask(state_dir, "status"))


def print_outcomes(outcomes: dict[str, str | None]) -> int:
    for name, fault in outcomes.items():
        print(f"{name}: NOT handed back: {fault}" if fault else f"{name}: handed back, confirmed")
    if any(outcomes.values()):
        print("Those units stay on record. Run `coolward release` again, or set them at their panels.")
        return 1
    if not outcomes:
        print("No unit is held.")
    return 0


def hand_back_through(state_dir: Path, headline: str) -> int:
    """Puts the running daemon in shadow mode, and lists every unit as it was then read."""
    outcomes = control_socket.ask(state_dir, "set_mode", mode="shadow")
    print(headline)
    status = print_outcomes(outcomes)
    print()
    for crac in status_of(state_dir).cracs:
        print(f"{crac.name}: {crac.summary}")
    return status
