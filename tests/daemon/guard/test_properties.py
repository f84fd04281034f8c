"""The promises as invariants, over arbitrary halls, readings, proposals, panel changes and lagging units."""

import math

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from coolward.daemon.guard import moves
from coolward.plugins import Kind, Knob
from support.guard_rig import Rig, site

T, F = Kind.TEMPERATURE, Kind.FAN
TOLERANCE = 2e-3
ANYTHING = st.floats() | st.floats(10, 110)
UNITS = st.integers(0, 1)
INLETS = st.sampled_from([math.nan, 18, 22, 25.5, 26.4, 26.7, 27, 28, 29, 60]) | st.floats(15, 27)
DAMP = [{"dew_point_c": 28}, {"dew_point_c": 15.3, "agreed_dew_point_c": 15.3}, {"agreed_dew_point_c": 25}]
GRIDS = st.sampled_from([(0.1, 0), (0.5, 0), (1, 0), (5 / 9, -160 / 9), (5 / 90, -160 / 9)])


class Guarded(RuleBasedStateMachine):
    @initialize(grid=GRIDS, supply_c=st.floats(14, 28), fan_pct=st.integers(20, 100), budget=st.sampled_from([3, 300]))
    def build(self, grid, supply_c, fan_pct, budget):
        knob = Knob(low=16, high=26, fallback=18, resolution=grid[0], origin=grid[1])
        self.rig = Rig(site(temperature=knob, limits={"writes_per_day": budget}), knob.floor(supply_c), fan_pct)
        self.rig.obeys = False
        self.rig.propose(26, 30)
        self.in_flight = []
        self.warmed_at, self.written_at, self.last_written = {}, {}, {}
        self.was_hot = self.panel_used = False

    @rule(supply_c=ANYTHING, fan_pct=ANYTHING, lasts_s=st.floats(0, 900), rise_k=st.none() | ANYTHING)
    def propose(self, supply_c, fan_pct, lasts_s, rise_k):
        self.rig.propose(supply_c, fan_pct, lasts_s=lasts_s, rise_k=None if rise_k is None else np.full(4, rise_k))

    @rule(racks=st.sampled_from([0, (1, 1), slice(2), slice(None)]), inlet_c=INLETS)
    def sense(self, racks, inlet_c):
        self.rig.inlet_c[racks] = inlet_c

    @rule(reading=st.sampled_from([{}, {"fire": True}, {"leak": True}, {"doubtful": True}, *DAMP]))
    def read(self, reading):
        self.rig.readings = reading

    @rule(control=st.booleans(), on_hold=st.frozensets(UNITS, max_size=1), unrecorded=st.frozensets(UNITS, max_size=1))
    def permit(self, control, on_hold, unrecorded):
        recorded = [knob for knob in range(4) if knob // 2 not in unrecorded]
        self.rig.permit(control=[0, 1] if control else (), on_hold=on_hold, recorded=recorded)

    @rule()
    def recover(self):
        self.permit(True, frozenset(), frozenset())
        self.rig.readings, self.rig.inlet_c[:] = {}, 22
        self.rig.propose(26, 30)

    @rule(unit=UNITS, fan_pct=st.integers(20, 100))
    def use_the_panel(self, unit, fan_pct):
        self.rig.live[F][unit] = fan_pct
        self.panel_used = True

    @rule(steps=st.lists(st.tuples(st.sampled_from([0, 1, 10, 60, 300, 600]), st.booleans()), min_size=1, max_size=5))
    def poll(self, steps):
        for after_s, units_catch_up in steps:
            # A unit lags, but never by more than `settle_s`.
            while self.in_flight and (units_catch_up or self.rig.now + after_s - self.in_flight[0][0] >= 60):
                _, (unit, kind), value = self.in_flight.pop(0)
                self.rig.live[kind][unit] = value
            self.check_one_poll(after_s)

    def check_one_poll(self, after_s):
        rig = self.rig
        heading_for = {(unit, kind): rig.live[kind][unit] for unit, kind, _ in rig.site.knobs}
        heading_for |= {key: value for _, key, value in self.in_flight}
        were_held = rig.held
        writes, snapshot = rig.poll(after_s), rig.snapshot()
        hot = bool((rig.inlet_c >= 27).any())
        free = {0, 1} - rig.permits.on_hold if rig.permits.control and not snapshot.fire else set()
        assert self.panel_used or not rig.overridden

        for (unit, kind), value in writes.items():
            knob = getattr(rig.site.cracs[unit], kind)
            returned = moves.same(knob, value, moves.fall_back(kind, knob, value))
            landed_late = (unit, kind) in self.last_written and unit not in rig.permits.on_hold
            assert unit in free or ((unit in were_held or landed_late) and returned and not snapshot.fire)
            assert unit in rig.held or (unit in rig.overridden and hot)
            assert knob.low - TOLERANCE <= value <= knob.high + TOLERANCE
            assert abs(knob.floor(value) - value) < TOLERANCE
            if self.panel_used and kind is F:
                continue  # a person's value and one of ours that is in flight cannot be told apart
            warmer = (value - heading_for[unit, kind]) * (1 if kind is T else -1)
            if unit not in free or unit in rig.overridden:
                assert returned and (value - rig.live[kind][unit]) * (1 if kind is T else -1) < TOLERANCE
            elif warmer > TOLERANCE:
                self.check_warming(unit, kind, knob, warmer, snapshot)
            self.written_at.setdefault((unit, kind), []).append(rig.now)

        if hot and not self.was_hot and not self.panel_used:
            for unit in free:
                assert (
                    (unit, F) in writes
                    or heading_for[unit, F] >= 100
                    or (heading_for[unit, F] >= 90 and snapshot.supply_c[unit] > 27)
                )
                assert (unit, T) in writes or heading_for[unit, T] <= (18 if snapshot.agreed_dew_point_c > 0 else 17)
        self.was_hot = hot
        self.last_written |= writes
        self.in_flight += [(rig.now, key, value) for key, value in writes.items()]

    def teardown(self):
        """Whatever has happened, a stop leaves each setpoint at its fallback or cooler, unless we never set it."""
        if not hasattr(self, "rig"):
            return
        rig = self.rig
        rig.readings = {}
        rig.permit(control=())
        self.poll([(60, True)] * 8)
        assert not rig.held
        for (unit, kind), last in self.last_written.items():
            knob, live = getattr(rig.site.cracs[unit], kind), rig.live[kind][unit]
            assert moves.same(knob, live, moves.fall_back(kind, knob, live)) or (kind is F and self.panel_used), last

    def check_warming(self, unit, kind, knob, warmer, snapshot):
        rig, step = self.rig, 0.5 if kind is T else 5
        assert 2 * unit in rig.permits.recorded and unit not in rig.overridden
        assert rig.now < rig.proposal.expires_at
        assert not (snapshot.leak or snapshot.doubtful or np.isnan(snapshot.rack_c).any())
        assert warmer * (1 if kind is T else 0.2) <= 26.7 - snapshot.rack_c.max() + TOLERANCE
        assert warmer <= max(step, knob.resolution) + TOLERANCE
        assert rig.now - self.warmed_at.get((unit, kind), -math.inf) >= 300 * math.ceil(warmer / step - TOLERANCE)
        recent = [at for at in self.written_at.get((unit, kind), []) if rig.now - at < 86_400]
        assert len(recent) < rig.site.limits.writes_per_day
        self.warmed_at[unit, kind] = rig.now


TestGuarded = Guarded.TestCase
TestGuarded.settings = settings(max_examples=150, stateful_step_count=40)
