"""What the papers' policies share: a decision each interval, and a reflex that adds cooling between decisions.

The papers decide every ten minutes, and a load that jumps can cross the redline in two.
"""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from coolward.plugins import Array, Mask, Setpoints, Site, Snapshot

PAPER_FAN_PCT = 60.0  # about the cheapest fixed speed in the paper's room

_RECHECK_S = 30.0
_LOAD_JUMP = 1.04  # well above a steady day's ripple
_LOAD_MEMORY_S = 600.0  # a slower rise is left to the decisions
_NUDGE_K, _NUDGE_PCT = 0.5, 5.0
_FORESIGHT_S = 480.0  # the lags of the inlets and of the supply air, and the wait for a nudge
_USUAL_RISE_K_PER_S = 0.1 / 30  # a warming step makes the racks rise this fast
_NUDGE_EVERY_S = 60.0  # supply air takes about this long to answer


class PaperPolicy(ABC):
    in_process = True

    def __init__(self, site: Site) -> None:
        self.site = site
        # A register that is coarser than the guard's step could never warm by less than one count.
        self.step_c = np.array([max(site.limits.supply_step_c, crac.temperature.resolution) for crac in site.cracs])
        self._proposal: Setpoints | None = None
        self._baseline_kw = self._nudged_s = self._called_s = np.nan
        self._last_rack_c = np.full(len(site.racks), np.nan)

    @abstractmethod
    def decide(self, snapshot: Snapshot) -> Setpoints:
        """The snapshot's setpoints are all known, and some unit is movable."""

    def propose(self, snapshot: Snapshot) -> Setpoints:
        snapshot = self._complete(snapshot)
        if self._proposal is None or not snapshot.early:
            self._proposal = self.decide(snapshot)
        self._proposal = self._keep_off_redline(self._follow_load(self._proposal, snapshot), snapshot)
        self._called_s, self._last_rack_c = snapshot.time_s, snapshot.rack_c
        return replace(self._proposal, recheck_s=_RECHECK_S)

    def _complete(self, snapshot: Snapshot) -> Snapshot:
        """Takes an unread setpoint to be at its fallback. In shadow mode, plans as if every unit would follow."""
        live = snapshot.setpoints
        if np.isnan(live.supply_c).any() or np.isnan(fans(live)).any():
            fallback_c = np.array([crac.temperature.fallback for crac in self.site.cracs]) - snapshot.return_offset_k
            supply_c = np.where(np.isnan(live.supply_c), fallback_c, live.supply_c)
            live = replace(live, supply_c=supply_c, fan_pct=np.fmin(fans(live), self.site.fan_range_pct[1]))
        movable: Mask = snapshot.movable | ~snapshot.movable.any()
        return replace(snapshot, setpoints=live, movable=movable)

    def _follow_load(self, proposal: Setpoints, snapshot: Snapshot) -> Setpoints:
        """Recirculation goes with load over airflow, so fans keep pace with a jump, and supply covers what is left."""
        load_kw, baseline_kw = snapshot.it_kw, self._baseline_kw
        if not load_kw > baseline_kw * _LOAD_JUMP > 0:
            forgotten = min((snapshot.time_s - self._called_s) / _LOAD_MEMORY_S, 1)
            self._baseline_kw = np.fmin(load_kw, baseline_kw + (load_kw - baseline_kw) * forgotten)
            return proposal
        self._baseline_kw = load_kw
        live = snapshot.setpoints
        wanted_pct = fans(live) * load_kw / baseline_kw
        shortfall = wanted_pct.sum() / np.minimum(wanted_pct, self.site.fan_range_pct[1]).sum() - 1
        rise_k = np.fmax(np.fmax.reduce(snapshot.rack_c) - live.supply_c.mean(), 0)
        reason = f"the load jumped by {load_kw / baseline_kw - 1:.0%}"
        return self._cool(proposal, snapshot, live.supply_c - shortfall * rise_k, wanted_pct, reason)

    def _keep_off_redline(self, proposal: Setpoints, snapshot: Snapshot) -> Setpoints:
        near = snapshot.rack_c + self._expected_rise_k(snapshot) > self.site.redline_c - self.site.limits.margin_c
        if not near.any() or (snapshot.early and snapshot.time_s - self._nudged_s < _NUDGE_EVERY_S):
            return proposal
        self._nudged_s = snapshot.time_s
        live = snapshot.setpoints
        reason = f"{self.site.racks[near.argmax()].name} is near its redline"
        return self._cool(proposal, snapshot, live.supply_c - _NUDGE_K, fans(live) + _NUDGE_PCT, reason)

    def _expected_rise_k(self, snapshot: Snapshot) -> float:
        """With no meter, a jump in load shows only in how fast the racks warm."""
        seconds = snapshot.time_s - self._called_s
        if snapshot.it_kw > 0 or not seconds >= _RECHECK_S / 2:
            return 0
        rise_k = np.nan_to_num(snapshot.rack_c - self._last_rack_c).mean()
        return float(max(rise_k / seconds - _USUAL_RISE_K_PER_S, 0) * _FORESIGHT_S)

    def _cool(self, proposal: Setpoints, snapshot: Snapshot, supply_c: Array, fan_pct: Array, reason: str) -> Setpoints:
        supply_c = np.clip(np.minimum(proposal.supply_c, supply_c), *self.site.supply_range_c(snapshot.return_offset_k))
        fan_pct = np.clip(np.maximum(fans(proposal), fan_pct), *self.site.fan_range_pct)
        return replace(proposal, supply_c=supply_c, fan_pct=fan_pct, reason=reason)


def fans(setpoints: Setpoints) -> Array:
    assert setpoints.fan_pct is not None
    return setpoints.fan_pct
