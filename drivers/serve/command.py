"""`coolward sim serve`."""

import argparse
import asyncio
import contextlib
import importlib
import json
import signal
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from coolward.drivers.common.reasons import reason
from coolward.drivers.serve.naming import SCHEMES
from coolward.drivers.serve.room import HOST, Served, ServedRoom
from coolward.drivers.serve.site_files import describe, save
from coolward.plugins import CoolwardError
from coolward.sim.rooms import ROOM_HELP
from coolward.sim.scenarios import FAULTS
from coolward.sim.simulation.real_time import in_real_time

# Each is a module beside this one, with `serve(room, port)`: an async context manager that yields `Served`.
PROTOCOLS = {
    "modbus": (5020, socket.SOCK_STREAM),
    "opcua": (4840, socket.SOCK_STREAM),
    "bacnet": (47808, socket.SOCK_DGRAM),
    "snmp": (1161, socket.SOCK_DGRAM),
}

_DISCOVERABLE = "bacnet", "opcua"  # they have names, and carry the setpoints
_FASTEST = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--room", default="paper", help=ROOM_HELP)
    parser.add_argument("--workload", metavar="PATH", help="a PlanetLab day or a CSV; the default is synthetic")
    parser.add_argument("--seed", type=int, default=0, help="for the hall, the load and the sensors' noise")
    parser.add_argument("--speed", type=float, default=1, metavar="N", help="simulated seconds in each real one")
    scenario = f"one of {', '.join(FAULTS)}; it begins after 15 simulated minutes, or as in NAME:at_h=2"
    parser.add_argument("--scenario", metavar="NAME", help=scenario)
    names = f"name the points as a BMS would, for `discover`: {', '.join(SCHEMES)}, or a file like theirs"
    parser.add_argument("--names", metavar="SCHEME", help=names)
    folder = "the folder for the site files and the daemon's state (default: %(default)s)"
    parser.add_argument("-o", "--out", type=Path, default=Path("rehearsal"), metavar="DIR", help=folder)
    parser.add_argument("--protocol", action="append", choices=PROTOCOLS, help="serve only this; may be repeated")
    for name, (port, _) in PROTOCOLS.items():
        parser.add_argument(f"--{name}-port", type=int, default=port, metavar="N", help=f"{port}; 0 picks a free one")
    parser.add_argument("--json", action="store_true", help="once it listens, print the site files and ports as JSON")


def run(args: argparse.Namespace) -> int:
    if not 1 <= args.speed <= _FASTEST:
        raise CoolwardError(f"--speed is {args.speed:g}. Give 1 to {_FASTEST}.")
    room = ServedRoom(
        in_real_time(args.room, args.workload, args.seed, args.registry, args.speed, args.scenario), args.names
    )
    asyncio.run(_serve(room, args))
    return 0


async def _serve(room: ServedRoom, args: argparse.Namespace) -> None:
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with contextlib.AsyncExitStack() as stack:
        servers: dict[str, Served] = {}
        ports: dict[str, int] = {}
        for name in dict.fromkeys(args.protocol or PROTOCOLS):
            try:
                importlib.import_module(f"coolward.drivers.{name}")  # it names the extra that is missing
                module = importlib.import_module(f"coolward.drivers.serve.{name}")
            except ImportError as error:
                if args.protocol:
                    raise CoolwardError(f"{name} cannot load: {error}") from error
                continue  # an extra that is not installed
            ports[name] = _free(name, getattr(args, f"{name}_port"))
            servers[name] = await stack.enter_async_context(module.serve(room, ports[name]))
        _announce(room, _write_sites(room, servers, args), ports, args)
        while not stopped.is_set():
            room.simulation.advance()  # so that a first poll has no hours to catch up on, and a plant's failure shows
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stopped.wait(), 1)


def _free(protocol: str, port: int) -> int:
    """Tried here, since each library has its own way of failing to listen, and some never say which port 0 gave."""
    try:
        with socket.socket(type=PROTOCOLS[protocol][1]) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, probe.type == socket.SOCK_STREAM)
            probe.bind((HOST, port))
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        remedy = f"Give another with --{protocol}-port; 0 picks a free one."
        raise CoolwardError(f"Cannot serve {protocol} on port {port}: {reason(error)}. {remedy}") from error


def _write_sites(room: ServedRoom, servers: Mapping[str, Served], args: argparse.Namespace) -> dict[str, Path]:
    """They share a state folder, whose lock keeps two daemons off the one room."""
    if not any(all(served.points) for served in servers.values()):
        raise CoolwardError(f"{' and '.join(servers)} cannot carry the setpoints. Add --protocol modbus.")
    args.out.mkdir(parents=True, exist_ok=True)
    for served in servers.values():
        for name, text in served.files.items():
            (args.out / name).write_text(text)
    common = {"name": f"simulated {room.simulation.site.name}", "mode": "control", "state_dir": "state"}
    if args.room == "paper":
        from coolward.sim.paper.room import MODEL_PATH

        common["model"] = str(MODEL_PATH.resolve())
    paths = {}
    mixes = {name: [name] for name in servers} | ({"mixed": list(servers)} if len(servers) > 1 else {})
    for name, protocols in mixes.items():
        paths[name] = args.out / f"{name}.yaml"
        _save(common | describe(room, servers, protocols, args.speed), paths[name])
    for name in _DISCOVERABLE if args.names else ():
        if name in servers:
            paths[f"{name}-bare"] = args.out / f"{name}-bare.yaml"
            bare = {"state_dir": "state", "devices": {name: dict(servers[name].device)}, "point_lists": "points.csv"}
            _save(bare, paths[f"{name}-bare"])
    return paths


def _save(site: Mapping[str, Any], path: Path) -> None:
    if kept := save(site, path):
        print(f"The earlier {path} differs, and is kept as {kept.name}.", file=sys.stderr)


def _announce(room: ServedRoom, sites: Mapping[str, Path], ports: Mapping[str, int], args: argparse.Namespace) -> None:
    if args.json:
        paths = {name: str(path.absolute()) for name, path in sites.items()}
        print(json.dumps({"sites": paths, "ports": ports}), flush=True)
        return
    site, pace = room.simulation.site, "in real time" if args.speed == 1 else f"at {args.speed:g} times real time"
    print(f"Serving the simulated room {site.name} {pace}: {len(site.racks)} racks, {len(site.cracs)} units.")
    print(f"Load: {room.simulation.workload.name}\n")
    for name, path in sites.items():
        print(f"  {name:<13}{f'{HOST}:{ports[name]}' if name in ports else '':<18}{path}")
    first = next(iter(sites.values()))
    steps = [f"check -c {first}", f"run -c {first}"]
    if bare := next((path for name, path in sites.items() if name.endswith("-bare")), None):
        steps = [f"discover -c {bare} -o {bare.with_name('points.csv')}"]
    print("\nIn another terminal:\n", *(f"  coolward {step}" for step in steps), sep="\n")
    print("\nCtrl-C stops the room.", flush=True)
