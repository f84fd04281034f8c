"""Plays one bad night, and prints its timeline: faults, writes, alarms, and the true state of the room.

python tests/benchmarks/night.py 17 --policy trim-respond --room hall:20x4
"""

import argparse
import math
import traceback

import numpy as np

from coolward.daemon.events import Alarmed, Observer, Polled, Steered, Writing, Written
from coolward.plugins import Kind
from coolward.sim.bench.case import Case, night_of, registry
from coolward.sim.nights.faults.base import clock_time
from coolward.sim.nights.night import HOURS, WARM_UP_HOURS, WORKLOAD


class Timeline(Observer):
    def __init__(self, night, from_s, every_s):
        self._room, self._from_s, self._every_s, self._state_at_s = night.room, from_s, every_s, -math.inf
        faults = night.plan.faults
        ends = [(fault.end_s, f"ENDS    {fault.what}") for fault in faults if fault.end_s > fault.start_s]
        self._cues = sorted([(fault.start_s, f"BEGINS  {fault.what}") for fault in faults] + ends)

    def notice(self, event):
        now_s = self._room.now_s
        while self._cues and self._cues[0][0] <= now_s:
            at_s, words = self._cues.pop(0)
            print(clock_time(at_s), words)
        if now_s >= self._from_s and (words := self._words(event)):
            print(clock_time(now_s), words)

    def _words(self, event):
        match event:
            case Writing():
                return f"write   {event.crac} {event.kind} {event.old:g} -> {event.new:g}: {event.reason}"
            case Written(error=str()):
                return f"failed  {event.error}"
            case Alarmed():
                return f"{'alarm  ' if event.active else 'cleared'} {event.alarm.code}: {event.alarm.happened}"
            case Steered():
                return f"steered {event.what}"
            case Polled() if self._room.now_s >= self._state_at_s:
                self._state_at_s = self._room.now_s + self._every_s
                return self._state(event.snapshot)
        return None

    def _state(self, snapshot):
        room = self._room
        rack_c = room.state.inlet_c.max(axis=1)
        rack = rack_c.argmax()
        units = zip(room.setpoints[Kind.TEMPERATURE], room.setpoints[Kind.FAN], strict=True)
        return (
            f"true    rack {rack + 1} at {rack_c[rack]:.1f} °C, taken for {snapshot.rack_c[rack]:.1f}; "
            f"{np.sum(room.rack_kw):.0f} kW; units {' '.join(f'{air:g}/{fan:g}' for air, fan in units)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--policy", default="mpc")
    parser.add_argument("--room", default="paper")
    parser.add_argument("--every", type=float, default=300, metavar="SECONDS", help="between lines of true state")
    parser.add_argument("--whole", action="store_true", help="from the warm-up on, not from just before the faults")
    args = parser.parse_args()
    case = Case(args.policy, args.room, WORKLOAD, args.seed, "random", True, HOURS, WARM_UP_HOURS)
    night = night_of(case)
    timeline = Timeline(night, -math.inf if args.whole else night.plan.faults[0].start_s - 600, args.every)
    for key, value in night.play(case.choice(), registry(), observers=[timeline]).items():
        print(f"{key}: {value}")
    if night.error:
        traceback.print_exception(night.error)


if __name__ == "__main__":
    main()
