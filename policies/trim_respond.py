"""`trim-respond`: ASHRAE Guideline 36's trim and respond, on supply temperature and fan speed.

A rack near its redline, or heading there, requests cooling. One far above the supply air requests air, and so does a
jump in the load. No request is ignored, and while there is none, the setpoints are trimmed. Every move starts from the
live setpoint, so the rule can take over at any time. The supply air is warmed only where that pays.
"""

import math
from collections.abc import Iterable

import numpy as np
from pydantic import Field

from coolward.plugins import Array, Kind, Knob, Mask, Options, PolicyContext, Setpoints, Site, Snapshot
from coolward.plugins.cost import CostModel
from coolward.policies.water_reset import WaterReset

_RECHECK_S = 30
_ON_GRID = 1e-6  # 0.5 / 0.1 must count as 5
_REQUEST_EVERY_K = 0.2  # a rack sends one more request for each such step past the threshold
_SUPPLY_ONLY = 2  # so many requests are the rule's own sawtooth; more are a jump, which the fans answer too
_QUIET_K = 0.15  # a trend that noise and trimming explain
_QUIET_LOAD = 0.04  # a rise in load that the air in hand absorbs
_FAN_TRIM_PCT, _PCT_PER_K = 2, 5  # the fans' trim with no headroom to spare, and what each kelvin of trim adds
_BURST_WRITES, _PACE = 60, 0.8  # past a burst, trims keep writes to this share of the daily budget
_LEAD_K = 1.0  # a unit this much warmer than the others waits for them, so that units do not fight
_WORTH_A_KELVIN = 5e-4  # of the IT load: a smaller gain or loss from warmer air moves no supply
_CATCH_UP_K = 0.1  # and one that much colder is trimmed by this much more


class TrimRespondOptions(Options):
    request_k: float = Field(1.0, ge=0, le=10, description="a rack this near its redline requests cooling")
    foresight: float = Field(4, ge=0, le=100, description="how many minutes ahead a warming rack is judged")
    trim_share: float = Field(0.4, gt=0, le=1, description="the share of the spare headroom that one trim takes")
    respond_c: float = Field(0.2, gt=0, le=5, description="colder supply for each cooling request")
    respond_pct: float = Field(3, gt=0, le=50, description="more fan for each cooling request past the second")
    rise_k: float = Field(
        3,
        gt=0,
        le=100,
        description="at half fan speed, a rack this far above the supply air requests air; it grows as fan power does",
    )


class _Register:
    """One kind of setpoint on every unit. A trim adds up until it makes a count, and the write budget has room."""

    def __init__(self, knobs: Iterable[Knob | None], step: float, writes_per_day: int) -> None:
        self._resolution = np.array([knob.resolution if knob else 1.0 for knob in knobs])
        self._most_owed = np.maximum(step, self._resolution)
        self._owed = np.zeros_like(self._resolution)
        self._most_spare = min(writes_per_day, _BURST_WRITES)
        self._writes_per_s = _PACE * writes_per_day / 86_400
        self._spare_writes = np.full_like(self._resolution, self._most_spare)
        self._live, self._seen_s = np.full_like(self._resolution, np.nan), math.inf

    def watch(self, live: Array, time_s: float) -> None:
        earned = self._writes_per_s * max(time_s - self._seen_s, 0)
        written = np.abs(live - self._live) > self._resolution / 2
        self._spare_writes = np.minimum(self._spare_writes + earned - written, self._most_spare)
        self._live, self._seen_s = live, time_s

    def trim(self, amount: Array) -> Array:
        self._owed = np.minimum(self._owed + np.nan_to_num(amount), self._most_owed)
        move: Array = np.floor(self._owed / self._resolution + _ON_GRID) * self._resolution * (self._spare_writes >= 1)
        self._owed -= move
        return move

    def respond(self, amount: Array | float) -> Array:
        self._owed *= np.equal(amount, 0)
        move: Array = np.ceil(amount / self._resolution - _ON_GRID) * self._resolution
        return move


class _Trend:
    """How fast each rack is warming: its reading's lead over its recent mean, less what noise and one count explain."""

    def __init__(self, site: Site) -> None:
        self._memory_s = min(60, 3 * site.control_interval_s)
        self._mean_c = self._last_c = np.full(len(site.racks), np.nan)
        self._count_k = np.full(len(site.racks), np.inf)  # the least change seen: many sensors show whole degrees
        self._last_s = -math.inf

    @property
    def is_coarse(self) -> Mask:
        """Such a rack must request cooling at its threshold, since its next count may be its redline."""
        return np.asarray(np.isfinite(self._count_k) & (self._count_k > 2 * _REQUEST_EVERY_K))

    def k_per_minute(self, snapshot: Snapshot) -> Array:
        rack_c = snapshot.hottest_inlet_c  # as measured: an estimate has no counts
        change_k = np.abs(rack_c - self._last_c)
        np.minimum(self._count_k, change_k, out=self._count_k, where=change_k > 0)
        lead_k = np.nan_to_num(rack_c - self._mean_c) * math.exp((self._last_s - snapshot.time_s) / self._memory_s)
        self._mean_c, self._last_c, self._last_s = rack_c - lead_k, rack_c, snapshot.time_s
        period_s = 0 if snapshot.report_every_s is None else snapshot.report_every_s  # a slow one's step took that long
        return np.asarray(np.maximum(lead_k - self._count_k - _QUIET_K, 0) / np.maximum(period_s / self._memory_s, 1))


class TrimRespond:
    """Guideline 36's rule on supply temperature and fan speed. It needs no model."""

    Options = TrimRespondOptions
    needs_model = False
    in_process = True

    def __init__(self, context: PolicyContext[TrimRespondOptions]) -> None:
        self._site = context.site
        self._options = context.options
        cracs, limits = context.site.cracs, context.site.limits
        self._supply = _Register((crac.temperature for crac in cracs), limits.supply_step_c, limits.writes_per_day)
        self._fan = _Register((crac.fan for crac in cracs), limits.fan_step_pct, limits.writes_per_day)
        self._answered = 0  # cooling requests, since the last full decision
        self._served_kw = math.nan  # the load that the fans were last set for
        self._trend = _Trend(context.site)
        self._cost = CostModel(context.site)
        water = getattr(context.site.water, Kind.WATER, None)
        self._water = WaterReset(context.site, water) if water else None
        self._fallback_c = np.array([crac.temperature.fallback for crac in cracs])

    def propose(self, snapshot: Snapshot) -> Setpoints:
        site, supply_c, fan_pct = self._site, snapshot.setpoints.supply_c, snapshot.setpoints.fan_pct
        assert fan_pct is not None
        self._supply.watch(supply_c + snapshot.return_offset_k, snapshot.time_s)
        self._fan.watch(fan_pct, snapshot.time_s)
        foreseen_c = snapshot.rack_c + self._options.foresight * self._trend.k_per_minute(snapshot)
        foreseen_c += _REQUEST_EVERY_K * self._trend.is_coarse
        if np.isnan(foreseen_c).all():
            return Setpoints(supply_c, fan_pct, reason="no rack can be read", recheck_s=_RECHECK_S)
        worst = int(np.nanargmin(site.redline_c - foreseen_c))
        spare_k = float(site.redline_c[worst] - foreseen_c[worst]) - self._options.request_k
        low_c, high_c = site.supply_range_c(snapshot.return_offset_k)
        working = snapshot.movable & snapshot.running
        can_cool, can_warm = working & (supply_c > low_c + 0.05), working & (supply_c < high_c - 0.05)

        colder_k, boost_pct = self._response(snapshot, spare_k, bool(can_cool.any()))
        faster_pct = np.fmax(boost_pct, fan_pct * self._load_jump(snapshot))
        action = "responding" if colder_k or faster_pct.any() else "waiting"
        if not (snapshot.early or faster_pct.any() or np.isnan(foreseen_c).any()):
            gain = self._cost.gain_from_warmer_air(snapshot)
            # Headroom that the supply can no longer use goes to the fans.
            needed_pct = self._needed_fan_pct(snapshot, worst) if can_warm.any() or spare_k <= 0 else 0
            step_pct = site.limits.fan_step_pct
            halfway_pct = np.clip(np.nan_to_num(needed_pct - fan_pct) / 2, -step_pct, step_pct)
            faster_pct = np.floor(np.maximum(halfway_pct, 0))
            if not colder_k:
                action = "trimming"
                excess_pct = np.maximum(-halfway_pct, 0) * (working & (fan_pct > site.fan_range_pct[0]))
                slower_pct, left_k = self._trim_fans(excess_pct, max(spare_k, 0) * self._options.trim_share)
                warmer_k = self._trim_supply(supply_c, can_warm & (gain > _WORTH_A_KELVIN), left_k)
                costly = working & (gain < -_WORTH_A_KELVIN) & (supply_c + snapshot.return_offset_k > self._fallback_c)
                warmer_k -= self._supply.respond(np.where(costly, _CATCH_UP_K, 0))
                supply_c, fan_pct = supply_c + warmer_k, fan_pct - slower_pct
        others: dict[str, Array] = {Kind.RUN: np.ones(len(site.cracs))}  # it cannot tell which units are spare
        if self._water:
            others[Kind.WATER] = self._water.propose(snapshot)
        return Setpoints(
            np.clip(supply_c - self._supply.respond(colder_k), low_c, high_c),
            np.clip(fan_pct + self._fan.respond(faster_pct), *site.fan_range_pct),
            reason=f"{action}: {self._standing(snapshot, worst)}",
            recheck_s=_RECHECK_S,
            others=others,
        )

    def _response(self, snapshot: Snapshot, spare_k: float, can_cool: bool) -> tuple[float, float]:
        """The last response is still on its way through the room, so an early call answers only new requests."""
        requests = max(math.ceil(-spare_k / _REQUEST_EVERY_K - _ON_GRID), 0)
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

    def _trim_fans(self, excess_pct: Array, trim_k: float) -> tuple[Array, float]:
        """How much slower, and the headroom that is left. Fans that a jump has left too fast have the first claim."""
        slower_pct = self._fan.trim(np.minimum(excess_pct, _FAN_TRIM_PCT + _PCT_PER_K * trim_k))
        claimed_k = max(excess_pct.max() - _FAN_TRIM_PCT, 0) / _PCT_PER_K
        return slower_pct, max(trim_k - claimed_k, 0)

    def _trim_supply(self, supply_c: Array, can_warm: Mask, trim_k: float) -> Array:
        """How much warmer."""
        if not can_warm.any():
            return np.zeros_like(supply_c)
        lead_k = supply_c - np.median(supply_c[can_warm])
        each_k = trim_k * np.clip(1 - lead_k / _LEAD_K, 0, 1) + np.clip(-lead_k - _LEAD_K, 0, _CATCH_UP_K)
        return self._supply.trim(np.minimum(each_k, self._site.limits.supply_step_c) * can_warm)

    def _standing(self, snapshot: Snapshot, rack: int) -> str:
        under_k = self._site.redline_c[rack] - snapshot.rack_c[rack]
        return f"{self._site.racks[rack].name} is {abs(under_k):.1f} K {'over' if under_k < 0 else 'under'} its redline"
