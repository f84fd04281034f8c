"""The air of a small hall behind the live rig's servers: true temperatures, and sensors that can lie about them.

It moves on just before each request is answered, so a busy machine never makes its sensors lag or stand still.
Sensors have the names that `coolward mute` takes. Inlet 1 is a rack's top, and the warmer of its two.
"""

import math
import random
import threading
import time

FALLBACK = [180, 90, 180, 90]  # each unit's supply in tenths, and its fan
UNITS = ("crac-1", "crac-2")
REDLINE_C = 27
NO_READING_C = 3276.7
SUPPLY_LAG_S, INLET_LAG_S = 60, 120  # of the hall's own time
COIL_LAG_S = 300  # once it has lost its water
UNCOOLED_K = 8


def approach(value, target, seconds, lag_s):
    return target + (value - target) * math.exp(-seconds / lag_s)


def saturation(air_c):
    return math.exp(17.62 * air_c / (243.12 + air_c))


class Air:
    def __init__(self, hall):
        self.hall = hall
        self.supply_c, self.inlet_c = dict.fromkeys(UNITS, 18.0), dict.fromkeys(hall.inlets, 20.0)

    def advance(self, setpoints, seconds):
        hall, flows = self.hall, {}
        for unit, tenths, fan_pct in zip(UNITS, setpoints[::2], setpoints[1::2], strict=True):
            target_c = tenths / 10 if 100 <= tenths <= 350 else 18  # a unit runs on its own when given nonsense
            target_c, lag_s = (target_c + UNCOOLED_K, COIL_LAG_S) if unit in hall.uncooled else (target_c, SUPPLY_LAG_S)
            self.supply_c[unit] = approach(self.supply_c[unit], target_c, seconds, lag_s)
            flows[unit] = 1 if unit in hall.stopped else min(max(fan_pct, 10), 100)
        flow = sum(flows.values())
        mixed_c = sum(flows[unit] * self.supply_c[unit] for unit in UNITS) / flow
        for rack, load in hall.load.items():
            for inlet, rise_k in ((f"{rack}/1", 2), (f"{rack}/2", 1)):
                target_c = mixed_c + rise_k * load * 180 / flow + hall.extra_k[rack]
                self.inlet_c[inlet] = approach(self.inlet_c[inlet], target_c, seconds, INLET_LAG_S)

    def rack_c(self, rack):
        return self.inlet_c[f"{rack}/1"]


class Hall:
    """On the fallbacks, a rack's top is at 18 °C, plus 2 K times its `load`, plus its `extra_k`.

    Its twin has the same loads and faults, and no daemon.
    """

    def __init__(self, units, racks, count):
        self._units, self._racks = units, racks
        self.racks = [f"a{rack + 1:02}" for rack in range(count)]
        self.inlets = [f"{rack}/{inlet}" for rack in self.racks for inlet in (1, 2)]
        self.load, self.extra_k = dict.fromkeys(self.racks, 1.0), dict.fromkeys(self.racks, 0.0)
        self.dew_point_c = 8.0
        self.stopped, self.uncooled = set(), set()  # units
        self.setpoints = lambda: [units.get("holding", address) for address in range(4)]
        self.twin_setpoints = list(FALLBACK)
        self.speed = 1500  # the rig's control interval of 0.2 s stands for five minutes
        self.longest_step_s = 2.0  # of real time
        self.harm = {}  # by rack, the worst (true, twin) with it 2 K over the redline and its twin under
        self._air, self._twin = Air(self), Air(self)
        self._lies, self._shown = {}, {}
        self._random, self._lock = random.Random(0), threading.RLock()
        self._stepped_at = time.monotonic() - self.longest_step_s
        self.step()
        units.on_request = racks.on_request = self.step

    def detach(self):
        """Leaves the registers to the caller."""
        self._units.on_request = self._racks.on_request = None

    def true_c(self, rack):
        self.step()
        return self._air.rack_c(rack)

    def heat_every_rack(self, extra_k):
        """For heat that will end: at this speed, a rack that cools alone can pass for a sensor that has failed low."""
        self.extra_k = dict.fromkeys(self.racks, extra_k)

    def show(self, sensor, *values):
        """A sensor that reads this, or flickers between these, whatever is true."""
        self._lies[sensor] = lambda _: self._random.choice(values)

    def skew(self, sensor, by):
        self._lies[sensor] = lambda value: value + by

    def freeze(self, *sensors):
        with self._lock:
            self.step()
            for sensor in sensors:
                self.show(sensor, self._shown[sensor])

    def fail(self, *sensors):
        with self._lock:
            for sensor in sensors:
                self.show(sensor, NO_READING_C)

    def mend(self):
        self._lies = {}

    def step(self):
        with self._lock:
            now, setpoints = time.monotonic(), self.setpoints()
            seconds, self._stepped_at = self.speed * min(now - self._stepped_at, self.longest_step_s), now
            parts = 1 + int(seconds / SUPPLY_LAG_S)
            for _ in range(parts):
                self._air.advance(setpoints, seconds / parts)
                self._twin.advance(self.twin_setpoints, seconds / parts)
                self._judge()
            self._publish()

    def _judge(self):
        for rack in self.racks:
            true_c, twin_c = self._air.rack_c(rack), self._twin.rack_c(rack)
            if true_c >= REDLINE_C + 2 and twin_c < REDLINE_C:
                self.harm[rack] = max(self.harm.get(rack, ()), (round(true_c, 1), round(twin_c, 1)))

    def _publish(self):
        air = self._air
        readings = dict(air.inlet_c)
        for rack in self.racks:
            readings[f"{rack}/humidity"] = 100 * saturation(self.dew_point_c) / saturation(air.rack_c(rack))
        self._racks.set("input", 0, *self._counts(readings))
        return_c = sum(map(air.rack_c, self.racks)) / len(self.racks) + 8
        for place, unit in enumerate(UNITS):
            readings = {f"{unit}/supply": air.supply_c[unit], f"{unit}/return": return_c}
            self._units.set("input", 2 * place, *self._counts(readings))
            self._units.set("input", 10 + place, unit not in self.stopped)

    def _counts(self, readings):
        for sensor, value in readings.items():
            value += self._random.choice((-0.1, 0, 0.1))
            lie = self._lies.get(sensor)
            self._shown[sensor] = lie(value) if lie else value
        return [round(10 * self._shown[sensor]) for sensor in readings]
