"""The hall as it is now, and as it would settle after a move: the fitted model, corrected by what is measured."""

import numpy as np

from coolward.plugins import Array, Site, Snapshot
from coolward.plugins.physics import AIR_KJ_PER_M3K
from coolward.policies.mpc.knowledge import CASE_S, Case, Knowledge
from coolward.policies.mpc.load import Load
from coolward.policies.mpc.response import Drive, imbalance
from coolward.policies.mpc.smooth import Smooth
from coolward.policies.mpc.tracker import Tracker
from coolward.policies.mpc.units import USUAL_RISE_K, Units

_RACKS_REFITTED = 24  # at a decision, once the hall is known


class Estimate:
    def __init__(self, site: Site, known: Knowledge, snapshot: Snapshot) -> None:
        self._site, self.known = site, known
        self.units = units = Units(site, snapshot)
        racks = len(site.racks)
        self._kw_per_k = AIR_KJ_PER_M3K * float(np.mean([crac.airflow_m3s for crac in site.cracs]))
        self.load = Load(known.first_kw, guess_kw=self._kw_per_k * units.count * USUAL_RISE_K / 2)
        self.tracker = Tracker(racks)
        self.still: Array = np.zeros(2 * units.count)  # the move that changes nothing
        self.heading_c: Array = np.full(racks, np.nan)  # where each rack will settle if nothing moves
        of_units = dict.fromkeys(("air", "flow", "setpoint", "returned"), units.count)
        self._smooth = Smooth(**of_units, load=racks + 1, inlet=racks)
        self._hidden_load_k, self._corrected_k = np.zeros((2, racks))
        self._unrecorded_s = 0.0
        self._expected_c, self._expected_for = self.heading_c, units.settings

    def read(self, snapshot: Snapshot, seconds: float) -> None:
        units = self.units
        self._unrecorded_s += seconds
        units.read(snapshot, seconds)
        self.load.read(snapshot, seconds)
        flow, setpoint = units.flow, units.settings[: units.count]
        # The allowance for a lost sensor is nothing to learn from.
        measured_c = np.fmax.reduce(snapshot.inlet_c, axis=1)
        whole = (np.isnan(snapshot.inlet_c) != self._site.has_inlet).all(axis=1) | (snapshot.rack_c <= measured_c)
        measured_c = np.where(whole, measured_c, np.nan)
        signals = {"air": units.air_c, "returned": snapshot.return_c, "inlet": measured_c}
        self._smooth.add(seconds, flow=flow, setpoint=setpoint, load=self.load.logs, **signals)
        drive = self._drive(np.array([units.air_c, units.heading_c]), flow[None], self.load.logs)
        present_c, settled_c = self.known.response.settled_c(drive).T
        self.tracker.follow(snapshot.rack_c, present_c, self._hidden_load_k, self.known.response.lag_s, seconds)
        self.heading_c = settled_c + self.tracker.correction_k
        if not snapshot.early or self._unrecorded_s >= CASE_S - seconds / 2:
            self._record(snapshot)

    def learn(self, seconds: float, steered: bool, eager: bool) -> None:
        """Once a regular decision. `steered` says whether the units follow the policy; `eager` refits every rack."""
        known, tracker = self.known, self.tracker
        tracker.note_surprise(self.settled_c(self._expected_for - self.units.settings) - self._expected_c, seconds)
        self._expected_c, self._expected_for = self.heading_c, self.units.settings
        tracker.note_drift((tracker.correction_k - self._corrected_k) * (not eager), seconds)
        known.judge(tracker.correction_k, seconds, steered)
        headroom_k = np.nan_to_num(self._site.redline_c - tracker.inlet_c, nan=np.inf).clip(0, 10)
        known.refit(1 / (0.5 + headroom_k) ** 2, len(headroom_k) if eager else _RACKS_REFITTED)
        self._keep_heading()
        self._corrected_k = tracker.correction_k.copy()
        self._hidden_load_k = known.response.slopes(self.drive(self.still))[2] * (not self.load.metered)

    def drive(self, move: Array, load: Array | None = None) -> Drive:
        return self._drive(*self.units.after(move[None]), self.load.logs if load is None else load)

    def settled_c(self, move: Array, load: Array | None = None) -> Array:
        return self.known.response.settled_c(self.drive(move, load))[:, 0] + self.tracker.correction_k

    def soon_c(self, seconds: float) -> Array:
        return self.heading_c + np.exp(-seconds / self.known.response.lag_s) * (self.tracker.inlet_c - self.heading_c)

    def slopes(self) -> Array:
        """Racks × settings: how each settled inlet answers each setting."""
        by_supply, by_flow, _ = self.known.response.slopes(self.drive(self.still))
        return np.asarray(by_supply @ self.units.carry + np.hstack([0 * by_flow, by_flow * self.units.flow_per_pct]))

    def _drive(self, supply_c: Array, flow: Array, load: Array) -> Drive:
        own_load = load[1:, None]
        return Drive(supply_c, flow, imbalance(flow), load[:1], own_load, self.known.response.near_load(own_load))

    def _record(self, snapshot: Snapshot) -> None:
        smooth, response = self._smooth, self.known.response
        air_c, flow = smooth.value("air"), smooth.value("flow")
        self.units.review(snapshot, response.mixture, smooth.value("setpoint") - air_c, smooth.rate_per_s("air"))
        rise_k = smooth.value("returned") + response.usual_lag_s * smooth.rate_per_s("returned") - air_c
        if (read := np.isfinite(rise_k) & self.units.running).any():
            self.load.compare(self._kw_per_k * flow.sum() * np.average(rise_k[read], weights=flow[read]))
            self._keep_heading()
        load = smooth.value("load") if self.load.metered else np.r_[self.load.logs[0], smooth.value("load")[1:]]
        case = Case(air_c, flow, load, smooth.value("inlet"), smooth.rate_per_s("inlet"))
        self.known.record(case, self._unrecorded_s)
        self._unrecorded_s = 0

    def _keep_heading(self) -> None:
        """A better model, or a late word on the load, explains what the correction already held."""
        self.tracker.correction_k += np.nan_to_num(self.heading_c - self.settled_c(self.still))
