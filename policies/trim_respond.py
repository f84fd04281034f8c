"""`trim-respond`: ASHRAE Guideline 36's trim and respond, on supply temperature and fan speed.

A rack near its redline, or heading there, requests cooling. One far above the supply air requests air, and so does a
jump in the load. No request is ignored, and while there is none, the setpoints are trimmed. Every move starts from the
live setpoint, so the rule can take over at any time.
"""

import math
from collections.abc import Iterable

import numpy as np
from pydantic import Field

from coolward.plugins import Array, Knob, Mask, Options, PolicyContext, Setpoints, Snapshot

_RECHECK_S = 30
_REQUEST_EVERY_K = 0.2  # a rack sends one more request for each such step past the threshold
_SUPPLY_ONLY = 2  # so many requests are the rule's own sawtooth; more are a jump, which the fans answer too
_TREND_S = 60  # a rack's trend is its distance from its mean over about this long
_QUIET_K = 0.25  # a trend that noise and trimming explain
_QUIET_LOAD = 0.04  # a rise in load that the air in hand absorbs
_LEAD_K = 1.0  # a unit this much warmer than the others waits for them, so that units do not fight
_CATCH_UP_K = 0.1  # and one that much colder is trimmed by this much more


class TrimRespondOptions(Options):
    request_k: float = Field(1.0, ge=0, le=10, description="a rack this near its redline requests cooling")
    foresight: float = Field(3, ge=0, le=20, description="how many minutes ahead a warming rack is judged")
    trim_share: float = Field(0.4, gt=0, le=1, description="the share of the spare headroom that one trim takes")
    respond_c: float = Field(0.1, gt=0, le=5, description="colder supply for each cooling request")
    respond_pct: float = Field(2, gt=0, le=50, description="more fan for each cooling request past the second")
    rise_k: float = Field(
        3,
        gt=0,
        le=100,
        description="at half fan speed, a rack this far above the supply air requests air; it grows as fan power does",
    )


class _Register:
    """One kind of setpoint on every unit. Trims too small for a unit's resolution add up until they make a count."""

    def __init__(self, knobs: Iterable[Knob | None]) -> None:
        self._resolution = np.array([knob.resolution if knob else 1.0 for knob in knobs])
        self._owed = np.zeros_like(self._resolution)

    def trim(self, amount: Array) -> Array:
        counts, self._owed = np.divmod(self._owed + np.nan_to_num(amount), self._resolution)
        return counts * self._resolution

    def respond(self, amount: Array | float) -> Array:
        self._owed *= np.equal(amount, 0)
        return np.ceil(amount / self._resolution - 1e-6) * self._resolution


class TrimRespond:
    """Guideline 36's rule on supply temperature and fan speed. It needs no model."""

    Options = TrimRespondOptions

    def __init__(self, context: PolicyContext[TrimRespondOptions]) -> None:
        self._site = context.site
        self._options = context.options
        self._supply = _Register(crac.temperature for crac in context.site.cracs)
        self._fan = _Register(crac.fan for crac in context.site.cracs)
        self._answered = 0  # cooling requests, since the last full decision
        self._served_kw = math.nan  # the load that the fans were last set for
        self._recent_c = np.full(len(context.site.racks), np.nan)
        self._seen_s = -math.inf

    def propose(self, snapshot: Snapshot) -> Setpoints:
        supply_c, fan_pct = snapshot.setpoints.supply_c, snapshot.setpoints.fan_pct
        assert fan_pct is not None
        headroom_k = self._site.redline_c - self._foreseen_c(snapshot)
        if np.isnan(headroom_k).all():
            return Setpoints(supply_c, fan_pct, reason="no rack can be read", recheck_s=_RECHECK_S)
        worst = int(np.nanargmin(headroom_k))
        spare_k = float(headroom_k[worst]) - self._options.request_k
        low_c, high_c = self._site.supply_range_c(snapshot.return_offset_k)
        working = snapshot.movable & snapshot.running

        colder_k, faster_pct = self._response(snapshot, spare_k, can_cool=(working & (supply_c > low_c + 0.05)).any())
        faster_pct = np.fmax(faster_pct, fan_pct * self._load_jump(snapshot))
        action = "responding" if colder_k or faster_pct.any() else "waiting"
        if not (snapshot.early or faster_pct.any() or np.isnan(headroom_k).any()):
            can_warm = working & (supply_c < high_c - 0.05)
            trim_k = max(spare_k, 0) * self._options.trim_share
            short_pct = (self._needed_fan_pct(snapshot, worst) if can_warm.any() or spare_k <= 0 else 0) - fan_pct
            step_pct = self._site.limits.fan_step_pct
            faster_pct = np.fmin(np.fmax(np.floor(short_pct / 2), 0), step_pct)
            if not colder_k:
                action = "trimming"
                fan_pct = fan_pct - self._fan.trim(np.clip(-short_pct / 2, 0, min(step_pct, 2 + 5 * trim_k)))
                supply_c = supply_c + self._supply_trim_k(supply_c, can_warm, trim_k)
        rack, under_k = self._site.racks[worst], self._site.redline_c[worst] - snapshot.rack_c[worst]
        return Setpoints(
            np.clip(supply_c - self._supply.respond(colder_k), low_c, high_c),
            np.clip(fan_pct + self._fan.respond(faster_pct), *self._site.fan_range_pct),
            reason=f"{action}: {rack.name} is {abs(under_k):.1f} K {'over' if under_k < 0 else 'under'} its redline",
            recheck_s=_RECHECK_S,
        )

    def _foreseen_c(self, snapshot: Snapshot) -> Array:
        kept = math.exp((self._seen_s - snapshot.time_s) / _TREND_S)
        trend_k = np.nan_to_num(snapshot.rack_c - self._recent_c) * kept
        self._recent_c, self._seen_s = snapshot.rack_c - trend_k, snapshot.time_s
        return snapshot.rack_c + self._options.foresight * np.maximum(trend_k - _QUIET_K, 0)

    def _response(self, snapshot: Snapshot, spare_k: float, can_cool: bool) -> tuple[float, float]:
        """The last response is still on its way through the room, so an early call answers only new requests."""
        requests = max(math.ceil(-spare_k / _REQUEST_EVERY_K - 1e-6), 0)
        before = self._answered if snapshot.early else 0
        self._answered = max(requests, before)
        for_fans = requests - max(before, _SUPPLY_ONLY if can_cool else 0)
        return (self._answered - before) * self._options.respond_c, max(for_fans, 0) * self._options.respond_pct

    def _load_jump(self, snapshot: Snapshot) -> float:
        """The share by which the load has outgrown the fans. Meters show that before any inlet does."""
        jump = snapshot.it_kw / self._served_kw - 1 if self._served_kw > 0 else 0
        if jump > _QUIET_LOAD or not snapshot.early:
            self._served_kw = snapshot.it_kw
        return jump if jump > _QUIET_LOAD else 0

    def _needed_fan_pct(self, snapshot: Snapshot, worst: int) -> float:
        """The speed at which the worst rack stops requesting air."""
        air_c = np.where(np.isnan(snapshot.supply_c), snapshot.setpoints.supply_c, snapshot.supply_c)
        air_c = air_c[snapshot.running & ~np.isnan(air_c)]
        if not air_c.size:
            return 100
        return float(50 * np.cbrt(max(snapshot.rack_c[worst] - air_c.mean(), 0) / self._options.rise_k))

    def _supply_trim_k(self, supply_c: Array, can_warm: Mask, trim_k: float) -> Array:
        if not can_warm.any():
            return np.zeros_like(supply_c)
        lead_k = supply_c - np.median(supply_c[can_warm])
        each_k = trim_k * np.clip(1 - lead_k / _LEAD_K, 0, 1) + np.clip(-lead_k - _LEAD_K, 0, _CATCH_UP_K)
        return self._supply.trim(np.minimum(each_k, self._site.limits.supply_step_c) * can_warm)
