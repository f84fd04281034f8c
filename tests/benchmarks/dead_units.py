"""What dead units cost the real daemon: the time from the poll that should find a hot inlet to the first cooling write.

The sensors, a live cooling unit and the dead ones are all behind one gateway, with the default timeout of 2 s. The dead
units come first in the site file, and the daemon was steering them when they died.

python tests/benchmarks/dead_units.py [TRIALS]
"""

import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.live_site import LiveSite, tenths
from support.modbus_bus import ModbusBus
from support.modbus_server import wait_until

SENSORS, LIVE, FIRST_DEAD = 1, 2, 3  # unit ids
CASES = {  # how many die, how many seconds before the rack is hot, and the poll interval
    "none dead": (0, 0, 10),
    "one dies in that poll": (1, 0, 10),
    "three die in that poll": (3, 0, 10),
    "ten die in that poll": (10, 0, 10),
    "one dead for a while": (1, 20, 10),
    "three dead for a while": (3, 20, 10),
    "three dead for a while, polled twice a second": (3, 10, 0.5),
}


def delay_s(live, dead, dead_for_s, poll_interval_s, dice):
    live.hall.detach()
    gateway, polls, writes = live.enter_context(ModbusBus()), [], []
    units = [*range(FIRST_DEAD, FIRST_DEAD + dead), LIVE]
    for unit in units:
        gateway.set("holding", 0, 180, 90, unit=unit)
        gateway.set("input", 0, 170, 280, unit=unit)
    gateway.set("input", 0, 220, unit=SENSORS)
    live.racks.on_request = lambda: polls.append(time.monotonic())  # on a line of its own, it shows when polls begin
    del live.site["interlocks"]
    devices = {f"unit-{unit}": gateway.device(unit) for unit in (*units, SENSORS)} | {"racks": live.racks.device()}
    live.start(
        devices=devices,
        cracs={f"crac-{unit}": live.crac(0) | {"device": f"unit-{unit}"} for unit in units},
        racks={name: {"device": name, "inlets": [tenths("input", 0)]} for name in (f"unit-{SENSORS}", "racks")},
        policy={"name": "reckless", "supply_c": 18.5, "fan_pct": 85},
        poll_interval_s=poll_interval_s,
        control_interval_s=300,
        limits={},
    )
    wait_until(lambda: all(gateway.get("holding", 0, unit) > 180 for unit in units), 60)
    time.sleep(1 + dice.random())
    for unit in units[:-1]:
        gateway.fail("silence", unit=unit)
    time.sleep(dead_for_s and dead_for_s + 2 * dice.random())
    gateway.on_write = lambda _: writes.append(time.monotonic())
    hot_at = time.monotonic()
    gateway.set("input", 0, 275, unit=SENSORS)
    wait_until(lambda: writes, 60)
    wait_until(lambda: polls[-1] > hot_at)
    assert not gateway.collisions
    return max(writes[0] - next(at for at in polls if at > hot_at), 0)


if __name__ == "__main__":
    dice = random.Random(0)
    for name, case in CASES.items():
        delays = []
        for _ in range(int(sys.argv[1]) if sys.argv[1:] else 5):
            with tempfile.TemporaryDirectory() as folder, LiveSite(Path(folder)) as site:
                delays.append(delay_s(site, *case, dice))
        print(f"{name}: median {median(delays):.2f} s, worst {max(delays):.2f} s", flush=True)
