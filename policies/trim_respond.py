"""`trim-respond`: ASHRAE Guideline 36's trim and respond, on supply temperature and fan speed.

A rack near its redline requests cooling, and one far above the supply air requests air. No request is ignored. While
there is none, the setpoints are trimmed. Every move starts from the live setpoint, so it can take over at any time.
"""

from collections.abc import Iterable

import numpy as np
from pydantic import Field

from coolward.plugins import Array, Knob, Mask, Options, PolicyContext, Setpoints, Snapshot

_RECHECK_S = 60
_REQUEST_EVERY_K = 0.2  # a rack sends one more request for each such step past the threshold
_LEAD_K = 1.0  # a unit this much warmer than the others waits for them, so that units do not fight


class TrimRespondOptions(Options):
    request_k: float = Field(1.0, ge=0, le=10, description="a rack this near its redline requests cooling")
    trim_share: float = Field(0.4, gt=0, le=1, description="the share of the spare headroom that one trim takes")
    respond_c: float = Field(0.1, gt=0, le=5, description="colder supply for each cooling request")
    respond_pct: float = Field(1, gt=0, le=50, description="more fan for each cooling request")
    most_requests: int = Field(10, ge=1, description="the most requests that one response counts")
    rise_k: float = Field(
        3.5,
        gt=0,
        le=50,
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

    def respond(self, amount: float) -> Array:
        self._owed[:] = 0
        return np.ceil(amount / self._resolution - 1e-6) * self._resolution


class TrimRespond:
    """Guideline 36's rule on supply temperature and fan speed. It needs no model."""

    Options = TrimRespondOptions

    def __init__(self, context: PolicyContext[TrimRespondOptions]) -> None:
        self._site = context.site
        self._options = context.options
        self._supply = _Register(crac.temperature for crac in context.site.cracs)
        self._fan = _Register(crac.fan for crac in context.site.cracs)
        self._answered = 0  # requests, since the last full decision

    def propose(self, snapshot: Snapshot) -> Setpoints:
        supply_c, fan_pct = snapshot.setpoints.supply_c, snapshot.setpoints.fan_pct
        assert fan_pct is not None
        headroom_k = self._site.redline_c - snapshot.rack_c
        if np.isnan(headroom_k).all():
            return Setpoints(supply_c, fan_pct, reason="no rack can be read", recheck_s=_RECHECK_S)
        worst = int(np.nanargmin(headroom_k))
        spare_k = float(headroom_k[worst]) - self._options.request_k
        requests = max(int(np.ceil(-spare_k / _REQUEST_EVERY_K - 1e-6)), 0)
        if not snapshot.early:
            self._answered = 0

        low_c, high_c = self._site.supply_range_c(snapshot.return_offset_k)
        if requests > self._answered:
            # The last response is still on its way through the room, so an early call answers only new requests.
            counted = min(requests - self._answered, self._options.most_requests)
            self._answered += counted
            supply_c = supply_c - self._supply.respond(counted * self._options.respond_c)
            fan_pct = fan_pct + self._fan.respond(counted * self._options.respond_pct)
            action = "responding"
        elif snapshot.early or np.isnan(headroom_k).any():
            action = "waiting"
        else:
            can_warm = snapshot.movable & snapshot.running & (supply_c < high_c - 0.05)
            trim_k = max(spare_k, 0) * self._options.trim_share
            fan_pct = fan_pct + self._fan_move_pct(snapshot, fan_pct, worst, trim_k, supply_spent=not can_warm.any())
            supply_c = supply_c + self._supply_trim_k(supply_c, can_warm, trim_k)
            action = "trimming"
        return Setpoints(
            np.clip(supply_c, low_c, high_c),
            np.clip(fan_pct, *self._site.fan_range_pct),
            reason=f"{action}: {self._site.racks[worst].name} is {headroom_k[worst]:.1f} K under its redline",
            recheck_s=_RECHECK_S,
        )

    def _supply_trim_k(self, supply_c: Array, can_warm: Mask, trim_k: float) -> Array:
        if not can_warm.any():
            return np.zeros_like(supply_c)
        lead_k = supply_c - np.median(supply_c[can_warm])
        share = np.clip(1 - lead_k / _LEAD_K, 0, 1) * can_warm
        return self._supply.trim(share * min(trim_k, self._site.limits.supply_step_c))

    def _fan_move_pct(self, snapshot: Snapshot, fan_pct: Array, worst: int, trim_k: float, supply_spent: bool) -> Array:
        """Towards the speed at which the worst rack stops requesting air, or lower once the supply can go no warmer."""
        air_c = np.where(np.isnan(snapshot.supply_c), snapshot.setpoints.supply_c, snapshot.supply_c)
        air_c = air_c[snapshot.running & ~np.isnan(air_c)]
        if not air_c.size:
            return np.zeros_like(fan_pct)
        rise_k = max(snapshot.rack_c[worst] - air_c.mean(), 0)
        needed_pct = 0 if supply_spent else 50 * np.cbrt(rise_k / self._options.rise_k)
        short_pct = needed_pct - fan_pct
        step_pct = self._site.limits.fan_step_pct
        faster_pct = np.clip(np.floor(short_pct / 2), 0, step_pct)
        slower_pct = np.clip(-short_pct / 2, 0, min(step_pct, 5 * trim_k))
        return np.asarray(faster_pct - self._fan.trim(slower_pct))
