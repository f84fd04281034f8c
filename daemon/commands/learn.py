"""`coolward learn`: has `mpc` learn the hall, through the running daemon or through one that runs only for it."""

import argparse
import json
import logging
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter
from tqdm import tqdm

from coolward.daemon.commands import run as run_command
from coolward.daemon.commands.arguments import add_site, positive
from coolward.daemon.commands.client import status_of
from coolward.daemon.operator import control_socket
from coolward.daemon.operator.status import Status
from coolward.daemon.state.folder import find_state_dir
from coolward.plugins import CoolwardError
from coolward.plugins.learning import LearningReport

_POLICY = "mpc"
_LOOK_EVERY_S = 0.5
_BAR = "learning {percentage:3.0f} % |{bar}| {elapsed}{postfix}"
_ALIKE = 0.1  # shares of a rack's air that are this close do not tell its units apart
_NEEDS_CONTROL = "Learning moves setpoints, so it runs only in control mode."


class _Learning(NamedTuple):
    state_dir: Path
    hours: float
    cancelling: set[signal.Signals]  # the signals that cancel it
    stopped: threading.Event  # our own daemon has ended


def configure(parser: argparse.ArgumentParser) -> None:
    add_site(parser)
    parser.add_argument("--hours", type=positive, default=6.0, help="how long it takes; the default is 6")
    parser.add_argument("--json", action="store_true", help="print what was learned as JSON")


def run(args: argparse.Namespace) -> None:
    state_dir = find_state_dir(args.site)
    # A daemon takes a hang-up as a reload, so it is held back for `_follow` to find. Under nohup it means nothing.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    cancelling = set() if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else {signal.SIGHUP}
    learning, before = _Learning(state_dir, args.hours, cancelling, threading.Event()), None
    with suppress(control_socket.NotRunningError):
        before = status_of(state_dir)
    learned = _with_own_daemon(args, learning) if before is None else _with_running_daemon(before, learning)
    print(json.dumps(asdict(learned), indent=2) if args.json else _describe(learned))


def _with_running_daemon(before: Status, learning: _Learning) -> LearningReport:
    state_dir, hours = learning.state_dir, learning.hours
    if before.mode != "control":
        raise CoolwardError(f"{_NEEDS_CONTROL} Switch with `coolward mode control`.")
    if before.details.get("learning_pct", 100) < 100:
        raise CoolwardError("The daemon is learning already. Follow it with `coolward status`, or on its page.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        control_socket.ask(state_dir, "set_policy", name=_POLICY, options={"learn_hours": hours}, lasting=False)
        return _follow(learning)
    finally:
        # A policy that somebody else has chosen meanwhile stays.
        with suppress(control_socket.NotRunningError):
            if status_of(state_dir).chosen_policy == _POLICY:
                options = {"learn_hours": 0} if before.chosen_policy == _POLICY else {}
                control_socket.ask(state_dir, "set_policy", name=before.chosen_policy, options=options, lasting=False)
                print(f"The daemon is back on {before.chosen_policy}.", file=sys.stderr)


def _with_own_daemon(args: argparse.Namespace, learning: _Learning) -> LearningReport:
    """The daemon keeps the main thread, so that Ctrl-C stops it and hands the units back, as it always does."""
    from coolward.daemon.config.site_file.load import load_site

    if load_site(args.site, args.registry).mode != "control":
        raise CoolwardError(f"{_NEEDS_CONTROL} Set `mode: control` in {args.site}.")
    parser = argparse.ArgumentParser()
    run_command.configure(parser)
    words = [f"--site={args.site}", f"--policy={_POLICY}:learn_hours={args.hours}"]

    def follow_then_stop() -> LearningReport:
        try:
            return _follow(learning, own=True)
        finally:
            if not learning.stopped.is_set():
                os.kill(os.getpid(), signal.SIGINT)

    logging.disable(logging.INFO)  # the audit trail has each write
    with ThreadPoolExecutor(1) as thread:
        following = thread.submit(follow_then_stop)
        try:
            still_held = run_command.run(parser.parse_args(words, argparse.Namespace(registry=args.registry)))
        finally:
            learning.stopped.set()
    if still_held:
        raise CoolwardError("A unit was not handed back. Run `coolward release`, or set it at its panel.")
    print("Every unit is handed back.", file=sys.stderr)
    return following.result()


def _follow(learning: _Learning, own: bool = False) -> LearningReport:
    """`own` is a daemon of this process, which does not listen while it starts and stops."""
    state_dir, hours, cancelling, stopped = learning
    print(f"Learning for {hours:g} h. Keep this terminal open: closing it, or Ctrl-C, cancels.", file=sys.stderr)
    began_s, begun = time.monotonic(), False
    with tqdm(total=100, bar_format=_BAR, mininterval=0, miniters=0) as bar:
        while not (stopped.wait(_LOOK_EVERY_S) or cancelling & signal.sigpending()):
            try:
                status = status_of(state_dir)
            except CoolwardError:
                if own:
                    continue
                raise
            _check(status)
            done_pct = status.details.get("learning_pct")
            if done_pct is None and begun and status.arm != "baseline":
                raise CoolwardError("Learning ended early: somebody else set the policy.")
            # Until the first decision, the details may be those of an earlier run of `learn`.
            if done_pct is None or not (begun or done_pct < 100 or time.monotonic() - began_s > hours * 3600):
                continue
            begun, state = True, _state(status)
            if done_pct != bar.n or (sys.stderr.isatty() and state != bar.postfix):
                bar.set_postfix_str(state, refresh=False)
                bar.update(done_pct - bar.n)
            if done_pct == 100:
                return TypeAdapter(LearningReport).validate_python(status.details)
    raise KeyboardInterrupt


def _check(status: Status) -> None:
    if status.mode != "control":
        raise CoolwardError(f"{_NEEDS_CONTROL} The daemon has been switched to shadow mode.")
    if status.safety in ("emergency", "fire", "blind"):
        raise CoolwardError(f"Learning was stopped: the hall's state is '{status.safety}'. See the daemon's alarms.")
    if status.policy != _POLICY and status.arm != "baseline":
        raise CoolwardError(f"Learning ended early: {status.policy} has taken over. See the daemon's log.")


def _state(status: Status) -> str:
    if not any(crac.state in ("free", "held") for crac in status.cracs):
        return "paused: no unit may be moved"
    return "no rack can be read" if status.headroom_k is None else f"{status.headroom_k:.1f} K of headroom"


def _describe(learned: LearningReport) -> str:
    influence = learned.influence
    if all(len(shares) > 1 and max(shares.values()) - min(shares.values()) < _ALIKE for shares in influence.values()):
        return "The units could not be told apart: learning was too short, or the racks did not answer its moves."
    width = max(len(name) for name in ("rack", *influence))
    lines = [f"{'rack':<{width}}  takes its air from"]
    for rack, shares in influence.items():
        units = ", ".join(f"{unit} {100 * share:.0f} %" for unit, share in shares.items())
        lines.append(f"{rack:<{width}}  {units or 'no unit in particular'}")
    if learned.unsure_racks:
        lines += ["", "This map is rough: mpc is still unsure of some racks, and goes on learning while it controls."]
    error_k = learned.model_error_k
    lines += [
        "",
        "The model's error is not known yet." if error_k is None else f"The model's error is {error_k} K rms.",
    ]
    if racks := learned.unprotected_racks:
        lines.append(f"If one unit stops, the others cannot keep these racks cool enough: {', '.join(racks)}.")
    return "\n".join(lines)
