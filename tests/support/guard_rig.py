"""The guard on a hall of plain numbers: set the inputs, poll, look at the writes."""

import math

import numpy as np

from coolward.daemon.guard.decide import Permits, Proposal, State, decide
from coolward.daemon.guard.track import Track
from coolward.plugins import Crac, Kind, Knob, Limits, Rack, Setpoints, Site
from support.operator import make_snapshot

SUPPLY = Knob(low=16, high=26, fallback=18)
FAN = Knob(low=30, high=100, fallback=90, resolution=1)
HUMIDITY = Knob(low=20, high=70, fallback=45, resolution=1)


def site(units=2, racks=4, limits=None, control_interval_s=300, **crac):
    keys = {"temperature": SUPPLY, "fan": FAN} | crac
    return Site(
        name="hall",
        cracs=tuple(Crac(name=f"crac{unit}", **keys) for unit in range(units)),
        racks=tuple(Rack(name=f"rack{rack}", inlets=2, redline_c=27) for rack in range(racks)),
        limits=Limits(**limits or {}),
        control_interval_s=control_interval_s,
    )


class Rig:
    def __init__(self, hall=None, supply_c=20.0, fan_pct=60.0, humidity_pct=45.0):
        self.site = hall or site()
        units = len(self.site.cracs)
        self.live = {
            kind: np.full(units, float(v)) for kind, v in zip(Kind, (supply_c, fan_pct, humidity_pct), strict=True)
        }
        self.inlet_c = np.full(self.site.has_inlet.shape, 22.0)
        self.readings = {}  # other fields of the snapshot
        self.permits = Permits(control=frozenset(range(units)), recorded=frozenset(range(units)))
        self.state = State((Track(),) * len(self.site.knobs))
        self.proposal = None
        self.obeys = True
        self.now = 1000.0

    def propose(self, supply_c=math.nan, fan_pct=math.nan, humidity_pct=math.nan, lasts_s=math.inf, rise_k=None):
        values = dict(zip(Kind, (supply_c, fan_pct, humidity_pct), strict=True))
        self.proposal = Proposal([values[kind] for _, kind, _ in self.site.knobs], self.now + lasts_s, rise_k)

    def snapshot(self):
        offset_k = self.readings.get("return_offset_k", 0)
        supply_c, fan_pct, humidity_pct = (self.live[kind].copy() for kind in Kind)
        snapshot = make_snapshot(self.site, self.now, self.inlet_c)
        air = {"supply_c": supply_c - offset_k, "return_c": np.full(len(supply_c), 24.0)}
        changes = {"setpoints": Setpoints(supply_c - offset_k, fan_pct, humidity_pct)} | air | self.readings
        return type(snapshot)(**{name: getattr(snapshot, name) for name in snapshot.__slots__} | changes)

    def poll(self, after_s=10.0):
        """Returns the writes, as {(unit, kind): value}."""
        self.now += after_s
        self.verdict = decide(self.site, self.state, self.snapshot(), self.proposal, self.permits)
        self.state = self.verdict.state
        writes = {self.site.knobs[ruling.knob][:2]: ruling.new for ruling in self.verdict.writes}
        if self.obeys:
            for (unit, kind), value in writes.items():
                self.live[kind][unit] = value
        return writes

    def reasons(self):
        return {ruling.reason for ruling in self.verdict.changes}

    def fail_writes(self):
        self.state = self.state._replace(tracks=tuple(track._replace(failed=True) for track in self.state.tracks))
