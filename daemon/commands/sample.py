"""`coolward sample`."""

import argparse
from importlib.resources import files

_FILES = {
    "unit": "coolward.service",
    "modbus": "site-modbus.yaml",
    "opcua": "site-opcua.yaml",
    "colocation": "site-colocation.yaml",
    "alerts": "alerts.yaml",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "which",
        choices=_FILES,
        help="the systemd unit, a small site for either protocol, a hall with every lever, or Prometheus's rules",
    )


def run(args: argparse.Namespace) -> None:
    print((files("coolward.daemon") / "etc" / _FILES[args.which]).read_text(encoding="utf-8"), end="")
