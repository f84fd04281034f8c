"""The hall as it is now, and as it would settle after a move: the fitted model, corrected by the observers."""

import numpy as np

from coolward.plugins import Array, Site, Snapshot
from coolward.plugins.physics import AIR_KJ_PER_M3K
from coolward.policies.mpc.estimation.load import Load
from coolward.policies.mpc.estimation.low_pass import LowPass
from coolward.policies.mpc.estimation.observer import InletObserver
from coolward.policies.mpc.estimation.units import Units
from coolward.policies.mpc.model.identifier import Identifier
from coolward.policies.mpc.model.inlets import Inputs, imbalance
from coolward.policies.mpc.model.stored import Sample
from coolward.policies.mpc.tuning import TUNING


class State:
    def __init__(self, site: Site, identifier: Identifier, snapshot: Snapshot) -> None:
        self._site, self.identifier = site, identifier
        self.units = units = Units(site, snapshot)
        racks = len(site.racks)
        self._kw_per_k = AIR_KJ_PER_M3K * float(np.mean([crac.airflow_m3s for crac in site.cracs]))
        self.load = Load(
            identifier.reference_kw,
            guess_kw=self._kw_per_k * units.count * TUNING.default_rise_k / 2,
            unsensed_racks=len(site.unsensed_racks),
        )
        self.observer = InletObserver(racks)
        self.no_move: Array = np.zeros(units.variables.size)
        self.steady_c: Array = np.full(racks, np.nan)  # where each rack will settle if nothing moves
        of_units = dict.fromkeys(("supply", "flow", "setpoint", "returned"), units.count)
        self._filter = LowPass(**of_units, load=racks + 1, inlet=racks)
        self._by_unmetered_load_k, self._last_bias_k = np.zeros((2, racks))
        self._unsampled_s = 0.0
        self._reported_share = np.full(racks, np.nan)  # the log share of the load that each rack's sensors have seen
        self._last_steady_c, self._last_settings = self.steady_c, units.settings

    def update(self, snapshot: Snapshot, seconds: float) -> None:
        units, model = self.units, self.identifier.model
        self._unsampled_s += seconds
        units.update(snapshot, seconds)
        self.load.update(snapshot, seconds)
        flow, setpoint = units.flow, units.settings[units.variables.temperature]
        inputs = self._inputs(np.array([units.supply_c, units.steady_c]), flow[None], self.load.logs)
        at_present_supply_c, at_steady_supply_c = model.steady_c(inputs).T
        self.observer.update(snapshot, at_present_supply_c, self._by_unmetered_load_k, model.lag_s, seconds)
        self.steady_c = at_steady_supply_c + self.observer.bias_k
        kept = np.exp(-seconds / np.maximum(self.observer.report_every_s, 1e-9))
        kept[np.isnan(snapshot.hottest_inlet_c)] = 1
        self._reported_share = self.load.logs[1:] + kept * np.nan_to_num(self._reported_share - self.load.logs[1:])
        signals = {"supply": units.supply_c, "returned": snapshot.return_c, "load": self.load.logs}
        self._filter.add(seconds, flow=flow, setpoint=setpoint, inlet=self._sampled_inlet_c(snapshot), **signals)
        if not snapshot.early or self._unsampled_s >= TUNING.sample_s - seconds / 2:
            self._take_sample(snapshot)

    def refit(self, seconds: float, closed_loop: bool, every_rack: bool) -> None:
        """Runs at each regular decision. `closed_loop` says whether the units follow the policy."""
        identifier, observer = self.identifier, self.observer
        at_last_settings_c = self.steady_after_c(self._last_settings - self.units.settings)
        # What a start or a stop does to the racks is neither a disturbance that may recur nor a sensor's drift.
        same_units = self.units.unswitched_s > TUNING.switch_settles_s
        observer.note_prediction_error(at_last_settings_c - self._last_steady_c, seconds * same_units)
        self._last_steady_c, self._last_settings = self.steady_c, self.units.settings
        observer.note_drift((observer.bias_k - self._last_bias_k) * (same_units and not every_rack), seconds)
        identifier.update_uncertainty(observer.bias_k, seconds, closed_loop)
        headroom_k = np.nan_to_num(self._site.redline_c - observer.inlet_c, nan=np.inf).clip(0, 10)
        identifier.refit(1 / (0.5 + headroom_k) ** 2, len(headroom_k) if every_rack else TUNING.racks_per_fit)
        self._rebase_bias()
        self._last_bias_k = observer.bias_k.copy()
        self._by_unmetered_load_k = identifier.model.slopes(self.inputs(self.no_move))[2] * (not self.load.metered)

    def inputs(self, move: Array, load: Array | None = None) -> Inputs:
        return self._inputs(*self.units.after(move[None]), self.load.logs if load is None else load)

    def steady_after_c(self, move: Array, load: Array | None = None) -> Array:
        return self.identifier.model.steady_c(self.inputs(move, load))[:, 0] + self.observer.bias_k

    def inlet_after_c(self, seconds: float) -> Array:
        return self.steady_c + np.exp(-seconds / self.identifier.model.lag_s) * (self.observer.inlet_c - self.steady_c)

    def above_steady_k(self) -> Array:
        """How much hotter than its steady state each rack, or an unsensed one near it, may get."""
        mixture = self.identifier.model.mixture
        # The model knows a rack's own load least well, and a slow sensor takes minutes to put it right.
        unreported = np.fmax(self.load.logs[1:] - self._reported_share - TUNING.usual_load_change, 0)
        by_load_k = TUNING.unreported_load_gain * unreported * np.fmax(self.steady_c - mixture @ self.units.steady_c, 0)
        return np.asarray(TUNING.swing_sds * mixture @ self.units.swing_k + by_load_k + self.unsensed_k())

    def unsensed_k(self) -> Array | float:
        if not (unsensed := len(self._site.unsensed_racks)):
            return 0.0
        mixture, units = self.identifier.model.mixture, self.units
        share, rise_k = unsensed / (unsensed + len(mixture)), np.fmax(self.steady_c - mixture @ units.steady_c, 0)
        # An inlet is a mixture of supply and exhaust air, and so is seldom hotter than the return air.
        # That air is taken from the heat balance, since its sensors would not show more fan for minutes.
        return_rise_k = (self.load.heat_kw or self.load.hall_kw) / (self._kw_per_k * units.flow.sum())
        to_return_k = np.maximum(return_rise_k - rise_k, TUNING.least_unsensed_rise * share * rise_k)
        return np.asarray(np.minimum(TUNING.unsensed_rise * share * rise_k, to_return_k))

    def gains(self) -> Array:
        """Racks × variables: the steady-state gains at the operating point."""
        by_supply, by_flow, _ = self.identifier.model.slopes(self.inputs(self.no_move))
        gains: Array = by_supply @ self.units.supply_gains
        gains[:, self.units.variables.fan] += by_flow * self.units.flow_per_pct
        return gains

    def _inputs(self, supply_c: Array, flow: Array, load: Array) -> Inputs:
        own_load = load[1:, None]
        return Inputs(supply_c, flow, imbalance(flow), load[:1], own_load, self.identifier.model.near_load(own_load))

    def _sampled_inlet_c(self, snapshot: Snapshot) -> Array:
        """The observer fills in between slow or coarse readings. An estimate for a lost sensor is no sample."""
        observer, measured_c = self.observer, snapshot.hottest_inlet_c
        whole = (np.isnan(snapshot.inlet_c) != self._site.has_inlet).all(axis=1) | (snapshot.rack_c <= measured_c)
        filled_k = (observer.inlet_c - snapshot.rack_c) * (observer.report_every_s + observer.coarse_k > 0)
        return np.where(whole, measured_c + filled_k, np.nan)

    def _take_sample(self, snapshot: Snapshot) -> None:
        value, rate_per_s, model = self._filter.value, self._filter.rate_per_s, self.identifier.model
        supply_c, flow = value("supply"), value("flow")
        self.units.identify(snapshot, model.mixture, value("setpoint") - supply_c, rate_per_s("supply"))
        rise_k = value("returned") + model.mean_lag_s * rate_per_s("returned") - supply_c
        if (read := np.isfinite(rise_k) & self.units.running).any():
            self.load.note_heat(self._kw_per_k * flow.sum() * np.average(rise_k[read], weights=flow[read]))
            self._rebase_bias()
        load = value("load") if self.load.metered else np.r_[self.load.logs[0], value("load")[1:]]
        self.identifier.record(Sample(supply_c, flow, load, value("inlet"), rate_per_s("inlet")), self._unsampled_s)
        self._unsampled_s = 0

    def _rebase_bias(self) -> None:
        """Bumpless transfer: when the model or the load estimate changes, the bias keeps the steady state as it was."""
        self.observer.bias_k += np.nan_to_num(self.steady_c - self.steady_after_c(self.no_move))
