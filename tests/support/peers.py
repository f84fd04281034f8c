"""The independent servers that tests/peers/install.sh provides, as child processes."""

import contextlib
import json
import os
import shutil
import socket
import subprocess

from support.shared import ROOT, missing_peer

PEERS = ROOT / ".venv" / "peers"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def _child(*command, **keys):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), text=True, **pipes, **keys) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def libmodbus(*arguments):
    """Yields the ports. See tests/peers/modbus_server.c."""
    if not (PEERS / "modbus-server").exists():
        missing_peer("The libmodbus peer (tests/peers/install.sh)")
    with _child(PEERS / "modbus-server", *arguments) as process:
        yield [int(port) for port in process.stdout.readline().split()]


def node_opcua(folder):
    return node_peer("node-opcua", "opcua_server.js", folder, XDG_CONFIG_HOME=str(folder))


@contextlib.contextmanager
def node_peer(package, script, *arguments, **variables):
    """Yields `call(name, *arguments)`. See the script, in tests/peers."""
    if not (shutil.which("node") and (PEERS / "node_modules" / package).exists()):
        missing_peer(f"The {package} peer (tests/peers/install.sh)")
    environment = os.environ | {"NODE_PATH": str(PEERS / "node_modules"), **variables}
    with _child("node", ROOT / "tests" / "peers" / script, *arguments, env=environment) as process:

        def call(*words):
            print(json.dumps(words), file=process.stdin, flush=True)
            return json.loads(next(line for line in process.stdout if line.startswith("="))[1:])

        yield call
