"""`coolward policy`, `mode`, `hold`, `resume`, `mute`, `unmute` and `reload`."""

import argparse
import re

from coolward.daemon.commands.arguments import add_site
from coolward.daemon.commands.client import ask, hand_back_through
from coolward.daemon.config.choice import parse_choice
from coolward.daemon.state.folder import find_state_dir

_HOURS = {"s": 1 / 3600, "m": 1 / 60, "h": 1, "d": 24}


def _add_order(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reason", default="no reason given", help="for the audit trail and the next shift")
    parser.add_argument("--for", dest="hours", type=_hours, metavar="TIME", help="such as 90m, 4h or 2d")


def _how_long(hours: float | None, command: str) -> str:
    return f"until `coolward {command}`" if hours is None else f"for {hours:.3g} h"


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
    def run(args: argparse.Namespace) -> None:
        name, options = parse_choice(args.name)
        ask(args, "set_policy", name=name, options=options)
        print(f"The policy is {name}, also after a restart.")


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
        if args.mode == "shadow":
            ask(args, "status")  # with no daemon, this says whether units are still held
            return hand_back_through(find_state_dir(args.site), "The daemon is in shadow mode.")
        ask(args, "set_mode", mode=args.mode)
        print("The daemon is in control mode, also after a restart.")
        return 0


class Hold:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add_site(parser)
        parser.add_argument("unit", help="it is handed back, and from then on not written, even in an emergency")
        _add_order(parser)

    @staticmethod
    def run(args: argparse.Namespace) -> int:
        fault = ask(args, "hold", crac=args.unit, reason=args.reason, hours=args.hours)
        print(f"{args.unit} is on hold {_how_long(args.hours, 'resume')}.")
        [crac] = (crac for crac in ask(args, "status")["cracs"] if crac["name"] == args.unit)
        if fault:
            print(f"It is NOT handed back: {fault}. coolward goes on trying to write its fallbacks.")
        else:
            print("Its hand-back is confirmed, and nothing more will be written to it.")
        print(f"It has {crac['summary']}.")
        return 1 if fault else 0


class Resume:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add_site(parser)
        parser.add_argument("unit", nargs="?", help="leave out for every unit")

    @staticmethod
    def run(args: argparse.Namespace) -> None:
        ask(args, "resume", crac=args.unit)
        print(f"Resumed {args.unit or 'every unit'}.")


_SENSOR = "RACK, RACK/N for its Nth inlet, RACK/humidity, or a unit's sensor, such as UNIT/supply"


class Mute:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add_site(parser)
        parser.add_argument("sensor", help=_SENSOR)
        _add_order(parser)

    @staticmethod
    def run(args: argparse.Namespace) -> None:
        names = ask(args, "mute", sensor=args.sensor, reason=args.reason, hours=args.hours)
        print(
            f"Muted {_how_long(args.hours, 'unmute')}: {', '.join(names)}. coolward ignores what a muted sensor reads."
        )


class Unmute:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add_site(parser)
        parser.add_argument("sensor", help=_SENSOR)

    @staticmethod
    def run(args: argparse.Namespace) -> None:
        print(f"Unmuted: {', '.join(ask(args, 'unmute', sensor=args.sensor))}.")


class Reload:
    configure = staticmethod(add_site)

    @staticmethod
    def run(args: argparse.Namespace) -> None:
        ask(args, "reload")
        print("The daemon has reloaded its site file.")
