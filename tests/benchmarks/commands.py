"""CPU time and peak memory of commands at 20, 200 and 2,000 racks: python tests/benchmarks/commands.py [NAME ...]

To time another command, add a line to COMMANDS. They run in order, in one scratch folder for each hall.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COOLWARD = Path(sys.executable).with_name("coolward")
HALLS = {20: 4, 200: 12, 2000: 100}  # racks: units

ROOM = "--room hall:{racks}x{units} --seed 7"
BENCH = f"bench {ROOM} --warm-up 0 --jobs 1"
COMMANDS = {
    "dry-run": f"run --driver sim {ROOM} --hours 1 --policy trim-respond",
    "dry-run-mpc": f"run --driver sim {ROOM} --hours 1 --policy mpc",
    "dry-run-site": "run --driver sim -c site.yaml --hours 1 --policy trim-respond",
    "dry-run-model": f"run --driver sim {ROOM} --hours 1 --policy ssp",
    "bench": f"{BENCH} --hours 1 --policies fixed,trim-respond:request_k=1",
    "bench-tuning": f"{BENCH} --hours 0.25 --policies trim-respond --json",
    "bench-oracle": f"{BENCH} --hours 0.25 --policies oracle --json",
    "sample": f"sim sample {ROOM} --cases 300 -o cases.csv",
    "fit": "model fit cases.csv -o hall.model",
    "predict": "model predict hall.model cases.csv",
    "compare": "model compare cases.csv --kinds physical --folds 0 --jobs 1",
}


def site(racks, units):
    """With two or three inlets on a rack. A dry run never contacts its device."""
    setpoints = {"supply_setpoint": {"scale": 0.1, "min_c": 16, "max_c": 27, "fallback_c": 18}}
    setpoints["fan_setpoint"] = {"min_pct": 30, "max_pct": 100, "fallback_pct": 100}
    return {
        "devices": {"gateway": {"driver": "modbus", "host": "127.0.0.1", "port": 5020}},
        "cracs": {
            f"c{unit}": {key: point | {"holding": 2 * unit + n} for n, (key, point) in enumerate(setpoints.items())}
            for unit in range(units)
        },
        "racks": {
            f"r{rack}": {"inlets": [{"input": 3 * rack + n} for n in range(2 + rack % 2)]} for rack in range(racks)
        },
    }


def measured(command, folder):
    """The time includes the policy's process. The memory is that of the largest process."""
    words, environment = [COOLWARD, *command.split()], os.environ | {"XDG_CACHE_HOME": folder}
    with subprocess.Popen(words, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    return "failed" if status else f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB"


if __name__ == "__main__":
    for racks, units in HALLS.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "site.yaml").write_text(json.dumps(site(racks, units)))
            for name in sys.argv[1:] or COMMANDS:
                cost = measured(COMMANDS[name].format(racks=racks, units=units), folder)
                print(f"{racks:>5} racks  {name:<14} {cost}", flush=True)
