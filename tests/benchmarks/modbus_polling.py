"""10,000 float32 points on 100 libmodbus servers: coolward beside each installed peer, with every value checked.

tests/peers/install.sh && tests/benchmarks/install_pollers.sh
PYTHONPATH=tests .venv/bin/python tests/benchmarks/modbus_polling.py
"""

import argparse
import json
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from pollers import SCALE, UNIT_ID, name

from support.peers import PEERS, libmodbus

DEVICES, POINTS = 100, 100
MAPS = {"packed": 200, "scattered": 2000, "sparse": 10_000}  # the registers over which a device's points lie
VOLTTRON_GAPS = (0, 32, 123)  # it gets its best in each case
COLLECTD_INTERVAL_S = 3


def in_python(python, side, polls, **job):
    done = subprocess.run(
        [python, Path(__file__).with_name("pollers.py")],
        input=json.dumps({"side": side, "polls": polls, **job}),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def collectd_config(folder, ports, addresses):
    lines = [
        f'Hostname "benchmark"\nBaseDir "{folder}"\nPIDFile "{folder}/pid"',
        f"Interval {COLLECTD_INTERVAL_S}\nReadThreads {DEVICES}",
        f'LoadPlugin unixsock\n<Plugin unixsock>\nSocketFile "{folder}/socket"\n</Plugin>',
        "LoadPlugin modbus\n<Plugin modbus>",
    ]
    for address in addresses:
        lines.append(f'<Data "r{address}">\nRegisterBase {address}\nRegisterType Float\nRegisterCmd ReadInput')
        lines.append(f'Type gauge\nInstance "{address}"\nScale {SCALE}\n</Data>')
    for device, port in enumerate(ports):
        lines.append(f'<Host "{device}">\nAddress "127.0.0.1"\nPort {port}\n<Slave {UNIT_ID}>\nInstance "unit"')
        lines += [*(f'Collect "r{address}"' for address in addresses), "</Slave>\n</Host>"]
    return "\n".join([*lines, "</Plugin>\n"])


def collectd(polls, ports, addresses):
    """It polls by itself into its cache. Its wall time is the span of a poll's timestamps, which flatters it."""

    def cpu_ms():
        threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6

    def ask(command):
        print(command, file=stream, flush=True)
        return [stream.readline().strip() for _ in range(int(stream.readline().split()[0]))]

    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "collectd.conf")
        config.write_text(collectd_config(folder, ports, addresses))
        with subprocess.Popen(
            ["collectd", "-f", "-C", config], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            try:
                time.sleep(0.8 * COLLECTD_INTERVAL_S)  # between its first poll and its second
                before = cpu_ms()
                time.sleep(polls * COLLECTD_INTERVAL_S)
                spent = cpu_ms() - before
                with socket.socket(socket.AF_UNIX) as connection:
                    connection.connect(f"{folder}/socket")
                    stream = connection.makefile("rw")
                    times, labels = zip(*(line.split() for line in ask("LISTVAL")), strict=True)
                    readings = {
                        name(label.partition("/")[0], label.rpartition("-")[2]): float(line.partition("=")[2])
                        for label in labels
                        for line in ask(f'GETVAL "{label}"')
                    }
            finally:
                process.kill()
    wall_ms = 1000 * (max(map(float, times)) - min(map(float, times)))
    return {"wall_ms": [wall_ms], "cpu_ms": [spent / polls], "readings": readings}


def runs(peers, polls, **job):
    yield "coolward", in_python(sys.executable, "coolward", polls, **job)
    if "volttron" in peers:
        for gap in VOLTTRON_GAPS:
            yield "volttron", in_python(PEERS / "volttron/bin/python", "volttron", polls, **job, max_gap=gap)
    if "thingsboard" in peers:
        yield "thingsboard", in_python(PEERS / "thingsboard/bin/python", "thingsboard", polls, **job)
    if "collectd" in peers:
        yield "collectd", collectd(min(polls, 3), **job)


def main():
    installed = [peer for peer in ("volttron", "thingsboard") if (PEERS / peer).exists()]
    installed += ["collectd"] if shutil.which("collectd") else []
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--maps", nargs="+", choices=MAPS, default=list(MAPS))
    parser.add_argument("--latency-ms", nargs="+", type=int, default=[0, 10])
    parser.add_argument("--peers", nargs="*", choices=installed, default=installed)
    parser.add_argument("--polls", type=int, default=7)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    print("Median CPU / wall ms of a poll\n")
    print("| Map | Latency |", " | ".join(["coolward", *args.peers]), "| CPU against the best |")
    for layout in args.maps:
        addresses = sorted(random.Random(args.seed).sample(range(0, MAPS[layout], 2), POINTS))
        expected = {name(device, at): (device + at / 8) * SCALE for device in range(DEVICES) for at in addresses}
        for latency_ms in args.latency_ms:
            best = {}
            with libmodbus("tcp", DEVICES, latency_ms) as ports:
                for side, result in runs(args.peers, args.polls, ports=ports, addresses=addresses):
                    assert result["readings"] == expected, f"{side} read something wrong"
                    times = median(result["cpu_ms"]), median(result["wall_ms"])
                    best[side] = tuple(map(min, times, best.get(side, times)))
            cells = [f"{cpu:.1f} / {wall:.0f}" for cpu, wall in (best[side] for side in ["coolward", *args.peers])]
            share = f"{best['coolward'][0] / min(best[peer][0] for peer in args.peers):.0%}" if args.peers else ""
            print(f"| {layout} | {latency_ms} ms |", " | ".join(cells), f"| {share} |", flush=True)


if __name__ == "__main__":
    main()
