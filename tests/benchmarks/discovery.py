"""How well and how fast `discover` works. From tests/: python -m benchmarks.discovery [speed | random | SCHEME...]

With no argument it serves the schemes in names/. Those in daemon/discover/names/ are also run by the tests.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.bacnet_peer import CELSIUS, bacnet_peer
from support.discovery import read_rows, score, serving, truth_of, type_ranges
from support.live_site import COOLWARD
from support.mixed_schemes import outcome
from support.peers import free_port, node_opcua
from support.shared import ROOT


def coolward(*words):
    """Its exit status, and its wall and CPU time."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    status = subprocess.run([COOLWARD, *map(str, words)], capture_output=True).returncode
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return status, f"{time.perf_counter() - began:.1f} s ({cpu_s:.1f} s of CPU)"


def naming(top, schemes):
    for scheme in schemes or sorted((ROOT / "tests/benchmarks/names").glob("*.yaml")):
        with serving(folder := top / Path(scheme).stem, "hall:200x12+mixed", scheme, ("bacnet", "opcua")):
            for protocol in "bacnet", "opcua":
                bare, listed = folder / f"{protocol}-bare.yaml", folder / "points.csv"
                _, took = coolward("discover", "-c", bare, "-o", listed)
                result = score(read_rows(listed), truth_of(folder / f"{protocol}.yaml"))
                type_ranges(listed)
                checked, _ = coolward("check", "-c", bare)
                print(f"{Path(scheme).stem}, {protocol}: {result}, {took}; check exits with {checked}", flush=True)


def speed(folder):
    def timed(label, device):
        (folder / "site.yaml").write_text(json.dumps({"devices": {"bms": device}}))
        status, took = coolward("discover", "-c", folder / "site.yaml", "-o", folder / "points.csv")
        print(f"{label}: {status or len(read_rows(folder / 'points.csv'))} rows in {took}", flush=True)

    def name(n):
        role = ("INLET_T_TOP", "INLET_T_MID", "INLET_T_BOT", "EXH_T")[n % 4]
        return f"DH1.CAB-{chr(65 + n // 4 % 26)}{n // 104:03}.{role}"

    with bacnet_peer() as peer:
        keys = {"value": 22, "units": CELSIUS, "description": "Temperature of the air"}
        peer.call("set", {f"analog-input:{n}": keys | {"name": name(n)} for n in range(10_000)})
        for label, habits in (
            ("", {}),
            (", 480-byte frames", {"maxApdu": 480}),
            (", single reads", {"multiple": "reject"}),
        ):
            peer.behave(**habits)
            timed(f"@bacnet-js/client{label}", peer.device())
    with node_opcua(folder) as call:
        call("start", {"port": (port := free_port())})
        variables = {name(n).replace(".", "/"): {"value": 22, "unit": "degree_celsius"} for n in range(10_000)}
        call("tree", "urn:bms", variables)
        timed(
            "node-opcua", {"driver": "opcua", "url": f"opc.tcp://127.0.0.1:{port}", "security": "none", "timeout_s": 20}
        )
    with serving(folder, "hall:1000x24", "terse", ["bacnet"]):
        print(
            "sim serve, bacnet:", coolward("discover", "-c", folder / "bacnet-bare.yaml", "-o", folder / "points.csv")
        )
    for rows in 10_000, 99_000:
        lines = [f"k{n};7;{name(n)};0;{n};62\n" for n in range(rows)]
        header = "keyname;device obj.-instance;object-name;object-type;object-instance;unit-code\n"
        (folder / "ede.csv").write_text(header + "".join(lines))
        print(f"EDE file of {rows} rows:", coolward("discover", folder / "ede.csv", "-o", folder / "points.csv"))


def at_random(_folder):
    shares, unmarked = zip(*map(outcome, range(10_000, 11_000)), strict=True)
    print(f"Of 1,000, {sum(share >= 0.95 for share in shares)} are 95 % right; {sum(map(bool, unmarked))} err unmarked")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        part = {"speed": speed, "random": at_random}.get(" ".join(sys.argv[1:]))
        part(Path(temporary)) if part else naming(Path(temporary), sys.argv[1:])
