"""The guard on a hall of plain numbers: set the inputs, poll, look at the writes."""

import math

import numpy as np

from coolward.daemon.guard import ownership
from coolward.daemon.guard.decide import Permits, Proposal, State, decide, setpoints_of, units_owned
from coolward.daemon.guard.ownership import Owner, Track
from coolward.plugins import Crac, DeviceError, Kind, Knob, Limits, Rack, Setpoints, Site
from support.operator import make_snapshot

SUPPLY = Knob(low=16, high=26, fallback=18)
FAN = Knob(low=30, high=100, fallback=90, resolution=1)
HUMIDITY = Knob(low=20, high=70, fallback=45, resolution=1)
T, F, H = Kind.TEMPERATURE, Kind.FAN, Kind.HUMIDITY
NAN = math.nan
WITHDRAWN = "withdrawn"


def site(units=2, racks=4, limits=None, control_interval_s=300, **crac):
    keys = {"temperature": SUPPLY, "fan": FAN} | crac
    return Site(
        name="hall",
        cracs=tuple(Crac(name=f"crac{unit}", **keys) for unit in range(units)),
        racks=tuple(Rack(name=f"rack{rack}", inlets=2, redline_c=27) for rack in range(racks)),
        limits=Limits(**limits or {}),
        control_interval_s=control_interval_s,
    )


def both(supply_c=None, fan_pct=None, humidity_pct=None, units=(0, 1)):
    values = zip((T, F, H), (supply_c, fan_pct, humidity_pct), strict=True)
    return {(unit, kind): value for kind, value in values if value is not None for unit in units}


class Rig:
    def __init__(self, hall=None, supply_c=20.0, fan_pct=60.0, humidity_pct=45.0, ranked=False):
        self.site = hall or site()
        units, knobs = len(self.site.cracs), frozenset(range(len(self.site.knobs)))
        self.live = {
            kind: np.full(units, float(v)) for kind, v in zip((T, F, H), (supply_c, fan_pct, humidity_pct), strict=True)
        }
        for (_, kind, knob), places in zip(self.site.knobs, self.site.knob_places, strict=True):
            if kind not in (T, F, H):
                self.live.setdefault(kind, np.full(len(self.site.owners_of(kind)), NAN))[places] = knob.fallback
        self.inlet_c = np.full(self.site.has_inlet.shape, 22.0)
        self.readings = {}  # other fields of the snapshot
        self.permits = Permits(control=frozenset(range(len(self.site.owners))), recorded=knobs, polled=knobs)
        self.state = State(setpoints_of(self.site, knobs if ranked else ()), (Track(),) * len(knobs))
        self.proposal = None
        self.obeys = True
        self.now = 1000.0

    def propose(
        self, supply_c=math.nan, fan_pct=math.nan, humidity_pct=math.nan, lasts_s=math.inf, rise_k=None, **others
    ):
        values = dict(zip((T, F, H), (supply_c, fan_pct, humidity_pct), strict=True))
        self.proposal = Proposal(
            [(values | others).get(kind, NAN) for _, kind, _ in self.site.knobs], self.now + lasts_s, rise_k
        )

    def permit(self, **changes):
        self.permits = self.permits._replace(
            **{name: value if isinstance(value, bool) else frozenset(value) for name, value in changes.items()}
        )

    def snapshot(self):
        offset_k = self.readings.get("return_offset_k", 0)
        supply_c, fan_pct, humidity_pct = (self.live[kind].copy() for kind in (T, F, H))
        snapshot = make_snapshot(self.site, self.now, self.inlet_c)
        air = {"supply_c": supply_c - offset_k, "return_c": np.full(len(supply_c), 24.0)}
        others = {kind: values.copy() for kind, values in self.live.items() if kind not in (T, F, H)}
        changes = (
            {"setpoints": Setpoints(supply_c - offset_k, fan_pct, humidity_pct, others=others)} | air | self.readings
        )
        return type(snapshot)(**{name: getattr(snapshot, name) for name in snapshot.__slots__} | changes)

    def poll(self, after_s=10.0):
        """Returns the writes, as {(unit, kind): value}."""
        self.now += after_s
        self.verdict = decide(self.site, self.state, self.snapshot(), self.proposal, self.permits)
        self.state = self.verdict.state
        writes = {self.site.knobs[ruling.knob][:2]: ruling.new for ruling in self.verdict.writes}
        if self.obeys:
            for (unit, kind), value in writes.items():
                if not math.isnan(value):
                    self.live[kind][self.site.places(kind, unit)] = value
            self.answer(lambda value: True if math.isnan(value) else value)
        return {key: WITHDRAWN if math.isnan(value) else value for key, value in writes.items()}

    def polls(self, count, after_s=10.0):
        return [self.poll(after_s) for _ in range(count)]

    def answer(self, outcome_of):
        """Gives each write of the last poll its outcome."""
        for knob, _, value, _ in self.verdict.writes:
            track = ownership.after_outcome(
                self.state.setpoints[knob], self.state.tracks[knob], value, outcome_of(value)
            )
            self.state = self.state.with_track(knob, track)

    def fail_writes(self, error=DeviceError):
        self.answer(lambda _: error("no reply"))

    def resume(self):
        self.state = self.state._replace(tracks=tuple(map(ownership.resumed, self.state.tracks)))

    def reasons(self):
        return {ruling.reason for ruling in self.verdict.changes}

    def owners(self):
        return " ".join(track.owner for track in self.state.tracks)

    @property
    def held(self):
        return {unit for (unit, _, _), track in zip(self.site.knobs, self.state.tracks, strict=True) if track.held}

    @property
    def overridden(self):
        return units_owned(self.site, self.state.tracks, Owner.THEIRS)
