"""Records nights from the simulator, with the faults of the bad nights. It is needed only to add or replace one:

PYTHONPATH=tests python -m replays.record NAME…
"""

import json
import lzma
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from math import inf
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from replays.player import ReplayClock, transcript_of
from replays.replay import EXPECTED, RECORDINGS, replay

from coolward.plugins import Kind, Registry
from coolward.sim.bench.case import trace_of
from coolward.sim.nights.devices import NightLink
from coolward.sim.nights.faults import buses, people, sensors, units
from coolward.sim.nights.faults.load import LoadGain
from coolward.sim.nights.faults.sensors import Target
from coolward.sim.nights.night import WORKLOAD
from coolward.sim.nights.room import FaultyRoom
from coolward.sim.rooms import open_room
from coolward.sim.simulation import SimulatedPoint, site_of

ROOM, SEED = "hall:8x3+mixed", 1
CARDS = ["card-1", "card-2", "card-3"]
RECKLESS = ("fixed", {"supply_c": 27, "fan_pct": 30})  # only the guard holds it back


class Night(NamedTuple):
    seconds: int
    faults: tuple = ()
    events: tuple = ()
    policy: tuple = ("trim-respond", {})
    humidity_pct: float | None = None  # proposed beside the policy's own answer


NIGHTS = {
    "calm-descent": Night(5400, humidity_pct=52),
    "hot-and-emergency": Night(
        7200,
        [
            LoadGain(4500, 6000, "every rack", range(8), 30),
            sensors.Pinned(6400, 6600, Target("", [2], only_inlet=2), 31),
        ],
        policy=RECKLESS,
    ),
    "frozen-gateway": Night(
        4200, [sensors.Frozen(1500, 3300, Target("", range(4), ["inlet", "inlet_humidity"]))], policy=RECKLESS
    ),
    "lost-inlet-and-restart": Night(
        4800,
        [sensors.Dead(2400, 4200, Target("", None, only_hottest=True))],
        [(3000, "stop"), (3010, "start")],
        RECKLESS,
    ),
    "wet-humidity-sensor": Night(
        2400, [sensors.Pinned(700, 1700, Target("", [0], ["inlet_humidity"], only_inlet=0), 100)], humidity_pct=52
    ),
    "zeros-and-late-writes": Night(
        3000,
        [
            buses.Zeros(650, 680, ["sensors-1", *CARDS]),
            buses.LateWrites(1200, 1400, ["card-1"], reads_fail=False),
            buses.LateWrites(1790, 1950, ["card-2"], reads_fail=True),
            buses.Hang(2450, 2600, ["sensors-2"]),
        ],
    ),
    "override-and-power-cycle": Night(
        3300,
        [
            people.PanelChange(700, 700, 0, Kind.TEMPERATURE, 22),
            units.PowerCycle(2000, 2200, 1, {Kind.TEMPERATURE: 29, Kind.FAN: 40}),
        ],
        [(1400, "resume", "crac1")],
    ),
    "hold-hand-back-kill-and-rename": Night(
        3600,
        events=[
            (400, "hold", "crac2", "maintenance", 0.2),
            (1300, "set_mode", "shadow"),
            (1600, "set_mode", "control"),
            (2200, "kill"),
            (2200, "release"),
            (2210, "start"),
            (2600, "hold", "crac3", "maintenance", None),
            (2900, "rename"),
            (3300, "resume", "dh1-crac3"),
        ],
    ),
    "lost-cooling": Night(
        4500, [units.Stop(1900, 2500, 0, with_card=False), units.Stop(3700, inf, 2, with_card=False)]
    ),
}


def record(night):
    """Returns the recording, and what the daemon did with the loop closed."""
    clock, registry, written = ReplayClock(), Registry(), Counter()
    plant = open_room(ROOM, SEED, registry)
    workload = trace_of(WORKLOAD).deal(plant.layout, SEED)
    room = FaultyRoom(plant, site_of(plant.layout, ROOM), workload, clock, SEED, 0, 0)
    for fault in night.faults:
        room.schedule(fault.start_s, fault.play(room))
    events = [(0, "start"), *night.events, (night.seconds, "stop")]
    names, reads, writes, proposals = {}, defaultdict(list), defaultdict(list), []

    def simulated(point):
        return SimulatedPoint(**dict(zip(("signal", "owner", "inlet"), point.split(), strict=False)))

    class Link:
        def __init__(self, device, points):
            # `release` asks for fewer points than the daemon, which came first. All are recorded.
            self._device, self._places = device, [names.setdefault(device, points).index(point) for point in points]
            self._link = NightLink(room, device, [simulated(point) for point in names[device]])

        async def read(self):
            reads[self._device].append(row := [clock.elapsed_s, written[self._device, clock.elapsed_s], "no reply"])
            reading = await self._link.read()
            row[-1] = reading.raw.tolist()
            return reading._replace(raw=reading.raw[self._places])

        async def write(self, point, raw):
            written[self._device, clock.elapsed_s] += 1
            writes[self._device].append(row := [clock.elapsed_s, point.at, raw, "no reply"])
            row[-1] = await self._link.write(simulated(point.at), raw)
            return row[-1]

        async def close(self):
            pass

    def make_policy(context):
        kind, options = registry.load("policies", night.policy[0]), night.policy[1]
        policy = kind(replace(context, options=kind.Options(**options)))

        def propose(snapshot):
            answer = policy.propose(snapshot)
            fields = {name: getattr(answer, name) for name in ("supply_c", "fan_pct", "recheck_s")}
            if night.humidity_pct:
                fields["humidity_pct"] = np.full_like(answer.supply_c, night.humidity_pct)
            proposals.append([clock.elapsed_s, snapshot.early, fields])
            return type(answer)(**fields)

        return SimpleNamespace(propose=propose)

    transcript = transcript_of(events, clock, Link, make_policy)
    return {"events": events, "points": names, "reads": reads, "writes": writes, "proposals": proposals}, transcript


if __name__ == "__main__":
    for name in sys.argv[1:]:
        recording, transcript = record(NIGHTS[name])
        text = json.dumps(recording, separators=(",", ":"), default=np.ndarray.tolist)
        (RECORDINGS / f"{name}.json.xz").write_bytes(lzma.compress(text.encode()))
        assert replay(name) == transcript, f"{name} does not replay as it was played"
        (EXPECTED / f"{name}.txt").write_text(transcript)
