"""`coolward run`."""

import argparse
import asyncio
import math
import signal
from dataclasses import replace
from pathlib import Path

import structlog

from coolward.daemon.commands.arguments import positive
from coolward.daemon.config.choice import parse_choice
from coolward.daemon.config.installation import DEFAULT_STATE_DIR, Installation
from coolward.daemon.operator.logs import logging_to_stderr
from coolward.daemon.runtime import systemd
from coolward.daemon.state.folder import HELD_FILE, leave_signpost, locked, remove_signpost
from coolward.plugins import CoolwardError, DryRunning

_DRY_RUN_FLAGS = ("room", "workload", "hours", "speed", "seed", "scenario", "model", "json")
log = structlog.get_logger()


def _speed(text: str) -> float:
    return math.inf if text.lower() == "max" else positive(text)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 0 or more")
    return int(text)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-c", "--site", type=Path, help="the site file")
    parser.add_argument("--policy", metavar="NAME", help="NAME or NAME:key=value, in place of the site file's")
    dry = parser.add_argument_group("dry run")
    dry.add_argument("--driver", metavar="sim", help="simulate the room: no device or state of the site is touched")
    dry.add_argument("--room", help="paper (the default), hall:RACKSxCRACS, a room file, or a plugin's name")
    dry.add_argument("--workload", type=Path, metavar="PATH", help="a PlanetLab day or a CSV; the default is synthetic")
    dry.add_argument("--hours", type=positive, help="simulated hours")
    dry.add_argument("--speed", type=_speed, metavar="N|max", help="simulated seconds in each real one")
    dry.add_argument("--seed", type=_seed, help="for the hall, the load and the sensors' noise")
    dry.add_argument("--scenario", metavar="NAME", help="a fault to play")
    dry.add_argument("--model", type=Path, help="a thermal model for the guard and the policy")
    dry.add_argument("--json", action="store_true", default=None, help="print the summary as JSON")


def run(args: argparse.Namespace) -> int:
    with logging_to_stderr():
        return _dry_run(args) if args.driver else _live(args)


def _dry_run(args: argparse.Namespace) -> int:
    driver = args.registry.load("drivers", args.driver)
    if not isinstance(driver, DryRunning):
        raise CoolwardError(f"{args.driver} is for real devices: name it in a site file, and run with -c SITE alone.")
    return driver.dry_run(args)


def _live(args: argparse.Namespace) -> int:
    if args.site is None:
        raise CoolwardError("Give a site file with -c SITE, or try a dry run with --driver sim.")
    if flags := [f"--{flag}" for flag in _DRY_RUN_FLAGS if getattr(args, flag) is not None]:
        raise CoolwardError(f"{', '.join(flags)}: only for a dry run. Add --driver sim, or leave out.")
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until the daemon can reload
    from coolward.daemon.config.site_file.load import load_site
    from coolward.daemon.runtime.live import LiveDaemon

    def read_site() -> Installation:
        installation = load_site(args.site, args.registry)
        if args.policy is None:
            return installation
        name, options = parse_choice(args.policy)
        args.registry.find("policies", name)
        return replace(installation, policy=installation.policy.overridden(name, options))

    async def main() -> dict[str, str | None]:
        return await LiveDaemon(installation, read_site, args.registry).run()

    installation = read_site()
    state_dir = installation.state_dir or DEFAULT_STATE_DIR
    if fault := systemd.state_dir_fault(state_dir):
        log.error(fault)
        systemd.notify(f"STATUS={fault}")
    with locked(state_dir):
        leave_signpost(args.site, state_dir, installation.mode == "control")
        try:
            outcomes = asyncio.run(main())
        finally:
            if not (state_dir / HELD_FILE).exists():
                remove_signpost(args.site)
    for name, fault in outcomes.items():
        if fault:
            log.error(f"{name} is still held: {fault}.", to_do="Run `coolward release`, or set the unit at its panel.")
    log.info("stopped", handed_back=[name for name, fault in outcomes.items() if not fault])
    return 1 if any(outcomes.values()) else 0
