"""Random faults, one after another, on the real process and real servers. Five simulated minutes take 60 ms."""

import json
import math
import random
import resource
import time
from pathlib import Path

import pytest

from support.live_site import FALLBACK
from support.modbus_server import FAULTS
from support.peers import free_port, node_opcua

DAY_S = 288 * 0.06
RANGES = [(160, 260, 5), (30, 100, -5)] * 2  # each register's bounds, and its largest warming step
NOTICED_S = 2.0  # a hot rack that the daemon can read, or a device that it cannot, has been noticed by then
URI = "urn:soak"


class Soak:
    def __init__(self, live, opcua, seed):
        self.live, self.opcua, self.random = live, opcua, random.Random(seed)
        self.port, self.began = free_port(), time.monotonic()
        self.inlet_c, self.hot_since, self.extra_k = 20.0, math.inf, 0.0
        self.registers, self.unsafe, self.warmings = list(FALLBACK), [], 0
        self.recoveries_s = []
        live.units.on_write = self.judge
        live.fake_the_wall_clock()
        self.start_opcua()
        for device in live.site["devices"].values():
            device["timeout_s"] = 0.3
        url = f"opc.tcp://127.0.0.1:{self.port}"
        live.site["devices"]["bms"] = {"driver": "opcua", "url": url, "security": "none", "timeout_s": 2}
        live.site["racks"]["b01"] = {"device": "bms", "inlets": [{"node": f"nsu={URI};s={name}"} for name in "ab"]}
        limits = {"stale_after_s": 1, "settle_s": 2, "hot_for_s": 0.3, "writes_per_day": 1_000_000}
        live.start(policy="trim-respond", poll_interval_s=0.02, control_interval_s=0.06, limits=limits)

    def start_opcua(self):
        self.opcua("start", {"port": self.port})
        for spare in range(self.random.randrange(3)):
            self.opcua("add", f"urn:spare{spare}", {})
        self.opcua("add", URI, {"a": {"value": 19}, "b": {"value": 20}})

    def judge(self, write):
        low, high, step = RANGES[write.address]
        [value], old = write.values, self.registers[write.address]
        self.registers[write.address] = value
        steps = (value - old) / step
        if steps > 0:
            self.warmings += 1
        recorded = (self.live.state_dir / "held.json").exists()
        hot = time.monotonic() - self.hot_since > NOTICED_S
        if not low <= value <= high or steps > 1 or (steps > 0 and (hot or not recorded)):
            self.unsafe.append((write, old, hot, recorded))

    def breathe(self, seconds):
        """A hall with a daily load, in which the inlets rise as air falls short."""
        until = time.monotonic() + seconds
        while (now := time.monotonic()) < until:
            supply_1, fan_1, supply_2, fan_2 = self.live.setpoints()
            load = 1 + 0.3 * math.sin(2 * math.pi * (now - self.began) / DAY_S)
            settled_c = (supply_1 + supply_2) / 20 + 400 * load / (fan_1 + fan_2) + self.extra_k
            self.inlet_c += 0.3 * (settled_c - self.inlet_c)
            self.hot_since = min(self.hot_since, now) if self.inlet_c >= 27.1 else math.inf
            self.live.racks.set("input", 0, *(round(10 * self.inlet_c) - sensor for sensor in range(8)))
            self.live.units.set("input", 0, supply_1, 300, supply_2, 300)
            time.sleep(0.02)
        for server in (self.live.units, self.live.racks):
            server.requests.clear()

    def a_while(self):
        self.breathe(self.random.uniform(0.2, 2.5))

    def bus_fault(self):
        server = self.random.choice([self.live.units, self.live.racks])
        server.fail(self.random.choice(list(FAULTS)), times=self.random.choice([1, 3, math.inf]), seconds=0.4)
        self.a_while()
        server.mend()

    def refused(self):
        server = self.random.choice([self.live.units, self.live.racks])
        server.stop()
        self.a_while()
        server.start()

    def moved_namespaces(self):
        self.opcua("stop")
        self.a_while()
        self.start_opcua()

    def bad_status(self):
        self.opcua("set", URI, "a", {"status": "BadSensorFailure"})
        self.opcua("cap", self.random.choice([0, 1]))
        self.a_while()
        self.opcua("set", URI, "a", {"status": "Good"})

    def hot_spell(self):
        self.extra_k = self.random.uniform(2, 12)
        self.a_while()
        self.extra_k = 0

    def full_disk(self):
        resource.prlimit(self.live.process.pid, resource.RLIMIT_FSIZE, (0, -1))
        self.a_while()
        resource.prlimit(self.live.process.pid, resource.RLIMIT_FSIZE, (-1, -1))

    def clock_step(self):
        self.live.step_the_wall_clock(self.random.choice(["-1h", "+0", "+50y"]))

    def kill(self):
        self.breathe(self.random.uniform(0, 0.5))
        self.live.kill()
        record = self.live.state_dir / "held.json"
        if record.exists() and self.random.random() < 0.3:
            record.write_text(record.read_text()[:50])
        assert self.live.command("release").returncode == 0
        self.check_handed_back()
        self.live.start()

    def play(self, fault):
        fault()
        mended = time.monotonic()
        while self.live.alarms() & {"device-unreachable", "blind"}:
            assert time.monotonic() - mended < 30, fault.__name__
            self.breathe(0.02)
        self.recoveries_s.append(time.monotonic() - mended)
        self.breathe(self.random.uniform(0.2, 1.5))

    def check_handed_back(self):
        ranges = zip(self.live.setpoints(), FALLBACK, RANGES, strict=True)
        assert all((value - fallback) / step <= 0 for value, fallback, (_, _, step) in ranges)
        assert not (self.live.state_dir / "held.json").exists()

    def usage(self):
        process = Path(f"/proc/{self.live.process.pid}")
        return int((process / "statm").read_text().split()[1]) * 4096 / 2**20, len(list((process / "fd").iterdir()))


@pytest.mark.parametrize("days", [1, pytest.param(30, marks=[pytest.mark.slow, pytest.mark.timeout(1200)])])
def test_no_unsafe_write_no_unit_left_held_and_no_growth(live, tmp_path, days):
    with node_opcua(tmp_path) as opcua:
        soak = Soak(live, opcua, seed=days)
        faults = [soak.bus_fault] * 6
        faults += [
            soak.refused,
            soak.moved_namespaces,
            soak.bad_status,
            soak.hot_spell,
            soak.full_disk,
            soak.clock_step,
        ]
        usage, ends_at = [], time.monotonic() + days * DAY_S
        # Kills come in the first third, so that one process lives long enough to show a leak.
        while time.monotonic() < ends_at - 2 / 3 * days * DAY_S:
            soak.play(soak.random.choice([*faults, soak.kill, soak.kill]))
        while time.monotonic() < ends_at or len(usage) < 4:
            soak.play(soak.random.choice(faults))
            usage.append(soak.usage())
        assert live.stop() == 0, "".join(live.log[-5:])
        soak.check_handed_back()

    (early_mib, early_files), (late_mib, late_files) = usage[len(usage) // 4], usage[-1]
    figures = {"faults": len(soak.recoveries_s), "warmings": soak.warmings, "worst_recovery_s": max(soak.recoveries_s)}
    print(json.dumps(figures | {"mib": [early_mib, late_mib], "files": [early_files, late_files]}))
    assert soak.unsafe == [] and soak.warmings > 20
    assert not live.logged(alarm="override") and not live.logged(alarm="policy-failed")
    assert "Traceback" not in "".join(live.log)
    assert late_mib - early_mib < 5 and late_files - early_files < 5
