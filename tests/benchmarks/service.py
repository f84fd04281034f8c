"""The whole service on real sockets: start-up, memory, CPU, and the time from a hot reading to the cooling write.

python tests/benchmarks/service.py [footprint [SECONDS] | reaction [TRIALS] | help]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.live_site import COOLWARD, LiveSite, tenths
from support.modbus_server import ModbusServer, wait_until
from support.peers import libmodbus

RACKS_PER_GATEWAY = 40


def hall(live, racks, units, ports):
    """Rack a0000 and the units are on scriptable servers, and all other racks on libmodbus gateways."""
    live.hall.detach()
    live.racks.set("input", 0, 220)
    live.units.set("holding", 0, *[180, 90] * units)
    live.units.set("input", 0, *[170, 280] * units)
    del live.site["interlocks"]
    live.site["cracs"] = {f"crac-{unit}": live.crac(2 * unit) for unit in range(units)}
    for crac in live.site["cracs"].values():
        crac["fan_setpoint"]["max_pct"] = 95  # these inlets never move: a full cooling step would show them frozen
    live.site["racks"] = {"a0000": {"device": "racks", "inlets": [tenths("input", 0)]}}
    for number, port in enumerate(ports):
        live.site["devices"][f"g{number}"] = {"driver": "modbus", "host": "127.0.0.1", "port": port}
    for rack in range(1, racks):
        gateway, first = divmod(rack, RACKS_PER_GATEWAY)
        # Gateway d holds d + n / 4 in its nth float: scaled and offset, those are inlets of 20 to 22 °C.
        points = [{"input": 8 * first + 2 * n, "type": "float32", "scale": 0.02, "offset": 20} for n in range(4)]
        power = points.pop() | {"offset": 6}
        live.site["racks"][f"a{rack:04}"] = {"device": f"g{gateway}", "inlets": points, "power": power}


def processes(pid):
    return [pid, *map(int, " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")).split())]


def cpu_s(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rsplit(")")[1].split()[11:13])) / os.sysconf("SC_CLK_TCK")


def memory_mib(pid, field):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


def footprint(live, seconds=330):
    """200 racks under mpc at the default intervals, over a whole control interval."""
    hall(live, 200, 12, live.enter_context(libmodbus("tcp", 200 // RACKS_PER_GATEWAY, 0)))
    live.save(policy="mpc", poll_interval_s=10, control_interval_s=300, limits={})
    began = time.monotonic()
    live.start()
    print(f"ready in {time.monotonic() - began:.2f} s")
    wait_until(lambda: live.logged(event="serving the page") and live.units.writes)
    pids = processes(live.process.pid)
    before = sum(map(cpu_s, pids))
    time.sleep(seconds)
    assert live.ask()["policy"] == "mpc"
    print(f"{100 * (sum(map(cpu_s, pids)) - before) / seconds:.2f} % of a core")
    for field in ("Rss", "Pss"):
        print(f"{field}: {' + '.join(f'{memory_mib(pid, field):.0f}' for pid in pids)} MiB (daemon + worker)")


def react_once(live):
    """2,000 racks and 100 units: ms from the poll that finds the hot inlet to the first and last cooling write."""
    hall(live, 2000, 100, live.enter_context(libmodbus("tcp", 2000 // RACKS_PER_GATEWAY, 0)))
    asked, written = [], []
    live.racks.on_read = lambda: asked.append(time.monotonic())
    live.units.on_write = lambda _: written.append(time.monotonic())
    live.site["limits"] = {"supply_step_c": 5, "fan_step_pct": 50}
    live.start(policy="fixed", poll_interval_s=0.25, control_interval_s=0.5)
    wait_until(lambda: all(crac["setpoints"]["fan"]["live"] == 90 for crac in live.ask()["cracs"]))
    live.wait_polls(2)
    time.sleep(0.1)
    asked.clear(), written.clear()
    live.racks.set("input", 0, 275)
    wait_until(lambda: len(written) >= 200)
    return 1000 * (written[0] - asked[0]), 1000 * (written[199] - asked[0])


def reaction(_live, trials=20):
    """Each trial has a new daemon: these sensors never move, so it soon takes them for frozen."""
    results = []
    for _ in range(trials):
        with tempfile.TemporaryDirectory() as folder, LiveSite(Path(folder), TimedServer) as live:
            results.append(react_once(live))
    for name, times in zip(("first write", "all 200, through one gateway"), np.transpose(results), strict=True):
        print(f"{name}: median {np.median(times):.0f} ms, worst {max(times):.0f} ms")


def help_time(_live):
    times = []
    for _ in range(10):
        began = time.monotonic()
        subprocess.run([COOLWARD, "--help"], capture_output=True, check=True)
        times.append(time.monotonic() - began)
    print(f"--help: median {np.median(times):.2f} s")


class TimedServer(ModbusServer):
    on_read = None

    def _answer(self, *arguments, **keys):
        if self.on_read:
            self.on_read()
        return super()._answer(*arguments, **keys)


if __name__ == "__main__":
    benchmarks = {"help": help_time, "reaction": reaction, "footprint": footprint}
    for name in sys.argv[1:2] or benchmarks:
        with tempfile.TemporaryDirectory() as folder, LiveSite(Path(folder), TimedServer) as site:
            benchmarks[name](site, *map(int, sys.argv[2:]))
