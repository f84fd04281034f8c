"""`coolward policy`, `mode`, `hold` and `resume`."""

import argparse
import re
from pathlib import Path
from typing import Any

from coolward.daemon import control
from coolward.daemon.choice import parse_choice
from coolward.daemon.state_dir import HELD_FILE, find_state_dir

UNTIL_RESTART = "The site file says shadow, so control lasts only until the daemon restarts."
_HOURS = {"s": 1 / 3600, "m": 1 / 60, "h": 1, "d": 24}


def add_site(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-c", "--site", type=Path, required=True, help="the site file")


def ask(args: argparse.Namespace, request: str, **arguments: Any) -> Any:
    state_dir = find_state_dir(args.site, args.registry)
    try:
        return control.ask(state_dir, request, **arguments)
    except control.NotRunningError as error:
        if (state_dir / HELD_FILE).exists():
            raise control.NotRunningError(
                f"{error} Units are still on its setpoints: run `coolward release`."
            ) from None
        raise


def print_outcomes(outcomes: dict[str, str | None]) -> int:
    for name, fault in outcomes.items():
        print(f"{name}: NOT handed back: {fault}" if fault else f"{name}: handed back, confirmed")
    if any(outcomes.values()):
        print("Those units stay on record. Run `coolward release` again, or set them at their panels.")
        return 1
    if not outcomes:
        print("No unit is held.")
    return 0


def _hours(text: str) -> float:
    if found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", text.lower()):
        return float(found[1]) * _HOURS[found[2]]
    raise argparse.ArgumentTypeError(f"'{text}' is not a time such as 90m, 4h or 2d")


class Policy:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add_site(parser)
        parser.add_argument("name", help="NAME or NAME:key=value; `coolward plugins` lists them")

    @staticmethod
    def run(args: argparse.Namespace) -> int:
        name, options = parse_choice(args.name)
        ask(args, "set_policy", name=name, options=options)
        print(f"The policy is {name}, until the daemon restarts.")
        return 0


class Mode:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add_site(parser)
        parser.add_argument(
            "mode", nargs="?", type=str.lower, choices=("shadow", "control"), help="leave out to see it"
        )

    @staticmethod
    def run(args: argparse.Namespace) -> int:
        if args.mode is None:
            print(ask(args, "status")["mode"])
            return 0
        outcomes = ask(args, "set_mode", mode=args.mode)
        print(f"The daemon is in {args.mode} mode.")
        if args.mode == "shadow":
            return print_outcomes(outcomes)
        if ask(args, "status")["filed_mode"]:
            print(UNTIL_RESTART)
        return 0


class Hold:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add_site(parser)
        parser.add_argument("unit", help="its setpoints stay as they are, even in an emergency")
        parser.add_argument("--reason", default="no reason given", help="for the audit trail and the next shift")
        parser.add_argument("--for", dest="hours", type=_hours, metavar="TIME", help="such as 90m, 4h or 2d")

    @staticmethod
    def run(args: argparse.Namespace) -> int:
        ask(args, "hold", crac=args.unit, reason=args.reason, hours=args.hours)
        print(
            f"{args.unit} is on hold {'until `coolward resume`' if args.hours is None else f'for {args.hours:.3g} h'}."
        )
        return 0


class Resume:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add_site(parser)
        parser.add_argument("unit", nargs="?", help="leave out for every unit")

    @staticmethod
    def run(args: argparse.Namespace) -> int:
        ask(args, "resume", crac=args.unit)
        print(f"Resumed {args.unit or 'every unit'}.")
        return 0
