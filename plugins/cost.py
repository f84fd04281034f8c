"""What a hall's cooling and its servers' fans draw. Policies, the page and reports all price a move here.

Cooling is a sum of terms, each with a scale. The scales start at the site's ratings, and a cooling meter corrects them.
docs/reference/cost.md has the equations.
"""

import math
from typing import NamedTuple

import numpy as np

from coolward.plugins.base import Array, Mask
from coolward.plugins.catalogue import Kind, Signal
from coolward.plugins.physics import AIR_KJ_PER_M3K, DX_COP, cop
from coolward.plugins.site import Knob, Site
from coolward.plugins.snapshot import Calibration, Snapshot

# Free cooling follows the outdoor air's excess over the water, so the weather shows what warmer water would save.
# Each of these has a term, which takes off the chillers' power as that excess falls through it.
FREE_COOLING_K, _FREE_COOLING_WIDTH_K = (-6, -3, 0, 3, 6, 9), 1.2
# Each term's name, its scale by the ratings, and that scale's standard deviation.
_RATINGS = {
    "fans": (0.75, 0.2),  # real fans fall short of the cube law, and draw a little under their rating
    "fans_by_square_law": (0.2, 0.1),
    "compressors": (1, 0.3),
    "compressors_at_fixed_cop": (0, 0),
    "gain_from_warm_air": (0, 0),
    "base_load": (0, 0),
    "pumps": (0.15, 0.1),  # with every valve open, as a share of the chillers' power
    "gain_from_warm_water": (0.7, 0.35),
    "less_once_it_is_warm": (0.3, 0.3),  # a chiller reaches its least lift, or free cooling has taken the whole load
} | {f"free_cooling_under_{k}_k": (0, 0) for k in FREE_COOLING_K}
TERMS = tuple(_RATINGS)
RATED = Calibration(
    np.array([scale for scale, _ in _RATINGS.values()], float), np.diag([sd**2 for _, sd in _RATINGS.values()])
)
PLANT_COP = 4.0  # of a chiller at part load, with its tower and pumps: 0.88 kW a ton
_UNMETERED_SHARE = 0.92  # of a saving, that is claimed where nothing shows the plant's power
_GAIN_PER_K = 0.08  # of the term that lets a meter find compressors that gain from warm air, as few do by more
_WATER_GAIN_PER_K = 0.027  # of a chiller's power: the median of 34 published curves
_WARM_WATER_K = 4.0  # over its fallback
APPROACH_BY_VALVE = 0.55  # the air's approach to the water falls with this power of the valve's opening
_KNEE_K = 1.0  # a hall's servers do not all speed up at one temperature
_SERVER_FAN_SD = 0.4  # as a share of their figure
_RANGE_SDS = 1.645  # nine times in ten
_USUAL_RISE_K = 10.0  # from supply to return, where the heat is not known
_SHORTAGE_EXPONENT = 2.0  # recirculation falls with about this power of the airflow


class Operation(NamedTuple):
    """How the units run. The last axis follows them, and a stopped one has no heat and no fan."""

    heat_kw: Array
    supply_c: Array
    fan_pct: Array


class Water(NamedTuple):
    warmer_k: Array | float = 0.0  # than its fallback; an array follows the leading axes of the operation
    outdoor_c: float = math.nan
    valve_at_1k: Array | float = 0.0  # how open each unit's would be with its air 1 K over the water; 0 if not wired


_UNMOVED = Water()


class Saving(NamedTuple):
    """Net of the servers' fans."""

    kw: float
    low_kw: float
    high_kw: float


class CostModel:
    def __init__(self, site: Site) -> None:
        self._site, cracs = site, site.cracs
        self._dx = np.array([crac.cooling == "dx" for crac in cracs])
        self._unstated = np.array([crac.cooling is None for crac in cracs])
        self._fan_kw = np.array([crac.fan_kw for crac in cracs])
        self._kw_per_k_pct = AIR_KJ_PER_M3K * np.array([crac.airflow_m3s for crac in cracs]) / 100
        self._fallback_c = np.array([crac.temperature.fallback for crac in cracs])
        self._fallback_pct = np.array([crac.fan.fallback if crac.fan else 100.0 for crac in cracs])
        self._on_water = np.array([bool(site.water and crac.name in site.water.units) for crac in cracs], float)
        self._water_setpoint: Knob | None = getattr(site.water, Kind.WATER, None)
        self._water_c = self._water_setpoint.fallback if self._water_setpoint else 0.0
        self._liquid_share = np.array([rack.liquid_pct for rack in site.racks]) / 100
        self._usual_c = float(np.where(site.on_return, 18, self._fallback_c).mean())

    def terms_kw(self, operation: Operation, water: Water = _UNMOVED) -> Array:
        """The last axis follows `TERMS`. The heat of a unit's fan is part of what it removes."""
        heat_kw, supply_c, fan_pct = operation
        heat_kw, speed = np.maximum(heat_kw, 0), fan_pct / 100
        # A unit of unstated kind is charged for colder air as DX would be, and credited with nothing for warmer.
        colder = cop(np.minimum(supply_c, self._usual_c), DX_COP) / cop(np.array(self._usual_c), DX_COP)
        per_cop = 1 / np.where(self._dx, cop(supply_c, self._site.cop), PLANT_COP * colder**self._unstated)
        at_fixed_cop, square_kw = heat_kw / PLANT_COP, self._fan_kw * speed**2 * (1 + per_cop)
        gain = at_fixed_cop * np.expm1(_GAIN_PER_K * (self._usual_c - supply_c))
        terms = square_kw * speed, square_kw, heat_kw * per_cop, at_fixed_cop, gain, self._fan_kw
        chiller_kw = (heat_kw + self._fan_kw * speed**3) @ self._on_water / PLANT_COP
        sums = [term.sum(axis=-1) for term in terms] + [chiller_kw * each for each in self._by_water(supply_c, water)]
        return np.stack(np.broadcast_arrays(*sums), axis=-1)

    def _by_water(self, supply_c: Array, water: Water) -> tuple[Array, ...]:
        """The terms that follow the water, each as a share of the chillers' power."""
        water_c = np.add(self._water_c, water.warmer_k)
        valve = water.valve_at_1k / _closing(supply_c - water_c[..., None])
        pumps = (valve @ self._on_water / max(self._on_water.sum(), 1)) ** 2
        gain = np.expm1(-_WATER_GAIN_PER_K * np.asarray(water.warmer_k))
        spent = _WATER_GAIN_PER_K * (np.logaddexp(water.warmer_k, _WARM_WATER_K) - np.logaddexp(0, _WARM_WATER_K))
        over_k = np.add.outer(np.negative(FREE_COOLING_K), water.outdoor_c - water_c)
        free = np.nan_to_num(-1 / (1 + np.exp(over_k / _FREE_COOLING_WIDTH_K)))
        return pumps, gain, spent, *free

    def cooling_kw(
        self, operation: Operation, calibration: Calibration | None = None, water: Water = _UNMOVED
    ) -> Array:
        return self.terms_kw(operation, water) @ (calibration or RATED).scales

    def server_fan_share(self, inlet_c: Array) -> Array:
        """What warm air adds to the power of the servers behind each inlet, as a share of it."""
        fans = self._site.server_fans
        return np.asarray(fans.pct_per_k / 100 * _KNEE_K * np.log1p(np.exp((inlet_c - fans.above_c) / _KNEE_K)))

    def operation(self, snapshot: Snapshot) -> Operation:
        """Where IT power is metered, the air only says how the units share it. What is not known is NaN."""
        live = snapshot.setpoints
        assert live.fan_pct is not None
        supply_c = np.where(np.isnan(snapshot.supply_c), live.supply_c, snapshot.supply_c)
        measured_pct = snapshot.others.get(Signal.FAN_SPEED, math.nan)
        fan_pct = np.where(snapshot.running, np.where(np.isnan(measured_pct), live.fan_pct, measured_pct), 0)
        supply_c = np.where(snapshot.running, supply_c, self._usual_c)
        rise_k = np.maximum(snapshot.return_c - supply_c, 0)
        kw_per_k = self._kw_per_k_pct * fan_pct
        heat_kw = kw_per_k * np.where(np.isnan(rise_k), known_mean(rise_k[snapshot.running]), rise_k)
        if not math.isnan(snapshot.it_kw):
            shares = heat_kw if heat_kw.sum() > 0 else kw_per_k
            heat_kw = shares * snapshot.it_kw * self.air_share(snapshot) / (shares.sum() or math.nan)
        return Operation(heat_kw, supply_c, fan_pct)

    def air_share(self, snapshot: Snapshot) -> float:
        """Of the IT load, what liquid loops do not take. A rack with no meter is taken for an average one."""
        if not self._liquid_share.any():
            return 1.0
        rack_kw = np.nan_to_num(snapshot.rack_kw, nan=np.nan_to_num(known_mean(snapshot.rack_kw), nan=1)).clip(1e-3)
        return float(1 - rack_kw @ self._liquid_share / rack_kw.sum())

    def water(self, snapshot: Snapshot) -> Water:
        """By its setpoint, where coolward has one to move."""
        setpoint_c = snapshot.of(Kind.WATER)
        if setpoint_c is None or not self._water_setpoint:
            return _UNMOVED
        warmer_k = float(np.nan_to_num(setpoint_c[0] - self._water_c))
        valve = snapshot.others.get(Signal.VALVE, 0) / 100 * snapshot.running
        at_1k = valve * _closing(snapshot.supply_c - self._water_c - warmer_k)
        return Water(warmer_k, snapshot.outdoor_c, np.nan_to_num(at_1k))

    def gain_from_warmer_air(self, snapshot: Snapshot) -> float:
        """What a kelvin more from every unit would save, as a share of the IT load; negative where it would cost."""
        heat_kw, supply_c, fan_pct = self.operation(snapshot)
        supply_c, fan_pct = np.nan_to_num(supply_c, nan=self._usual_c), np.nan_to_num(fan_pct)
        heat_kw = heat_kw if heat_kw.sum() > 0 else self._kw_per_k_pct * fan_pct * _USUAL_RISE_K
        now = Operation(heat_kw, supply_c, fan_pct)
        warmer = now._replace(supply_c=now.supply_c + 1)
        water = warmer_water = self.water(snapshot)
        if knob := self._water_setpoint:  # as far as its range goes, warmer air lets the water follow
            warmer_water = water._replace(warmer_k=min(water.warmer_k + 1, knob.high - knob.fallback))
        saved_kw = self.terms_kw(now, water) - self.terms_kw(warmer, warmer_water)
        cooling_kw = saved_kw @ (snapshot.calibration or RATED).scales
        servers = self.server_fan_share(snapshot.inlet_c + 1) - self.server_fan_share(snapshot.inlet_c)
        return float(cooling_kw / (now.heat_kw.sum() or math.nan)) - known_mean(servers)

    def saving(self, snapshot: Snapshot, now: Operation) -> Saving:
        """Against the fallbacks. A unit that someone else has set saves nothing to our credit."""
        live, ours = snapshot.setpoints, self._steered(snapshot, Kind.TEMPERATURE) & snapshot.running
        assert live.fan_pct is not None
        # A measured fan is scaled as its setpoint would be, since a floor pressure says only that.
        faster = np.where(
            self._steered(snapshot, Kind.FAN, Kind.PRESSURE), self._fallback_pct / live.fan_pct.clip(1), 1
        )
        fan_pct = np.minimum(now.fan_pct * faster, np.maximum(now.fan_pct, 100))
        fan_pct = np.where(snapshot.movable & (live.others.get(Kind.RUN, 1) == 0), self._fallback_pct, fan_pct)
        # Shifting the measured air by the setpoint's distance keeps a sensor's offset out of the saving.
        raised_k = np.nan_to_num(snapshot.setpoints.supply_c + snapshot.return_offset_k - self._fallback_c) * ours
        supply_c = now.supply_c - raised_k
        air = self._kw_per_k_pct @ now.fan_pct / (self._kw_per_k_pct @ fan_pct or math.nan)
        # At the same return, more air needs less cooling.
        supply_c += self._site.on_return * ours * np.nan_to_num(snapshot.return_c - now.supply_c) * (1 - air)
        mixed_c, then_c = (known_mean(each[snapshot.running]) for each in (now.supply_c, supply_c))
        inlet_c = then_c + (snapshot.inlet_c - mixed_c) * air**_SHORTAGE_EXPONENT
        share = known_mean(self.server_fan_share(snapshot.inlet_c) - self.server_fan_share(inlet_c))
        share = float(np.fmax(share, 0))  # the servers' figure is too unsure to claim a saving by
        servers_kw = share * float(now.heat_kw.sum())
        then = Operation(now.heat_kw * (1 - share), supply_c, fan_pct)
        water = self.water(snapshot)
        steered = len(self._site.cracs) + len(self._site.groups) not in snapshot.unsteered
        saved_kw = self.terms_kw(then, water._replace(warmer_k=0) if steered else water) - self.terms_kw(now, water)
        saving = estimate(saved_kw, servers_kw, snapshot.calibration)
        if snapshot.calibration or self._dx.all():
            return saving
        return saving._replace(kw=min(saving.kw, _UNMETERED_SHARE * saving.kw))

    def _steered(self, snapshot: Snapshot, *kinds: Kind) -> Mask:
        """The units whose setpoint of these kinds, their own or their group's, follows the policy."""
        steered = snapshot.movable.copy()
        for index, group in enumerate(self._site.groups, len(steered)):
            if any(getattr(group, kind, None) for kind in kinds):
                steered[self._site.members[index]] = index not in snapshot.unsteered
        return steered


def _closing(approach_k: Array) -> Array:
    """By this factor a valve closes, as its air's approach to the water grows from 1 K."""
    return np.asarray(np.maximum(approach_k, 1) ** (1 / APPROACH_BY_VALVE))


def estimate(saved_kw: Array, servers_kw: float, calibration: Calibration | None = None) -> Saving:
    """From what is saved in each term, and what is added to the servers' fans."""
    scales, covariance = calibration or RATED
    kw = float(saved_kw @ scales) - servers_kw
    spread_kw = _RANGE_SDS * math.sqrt(abs(saved_kw @ covariance @ saved_kw) + (_SERVER_FAN_SD * servers_kw) ** 2)
    return Saving(kw, kw - spread_kw, kw + spread_kw)


def known_mean(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(known.sum()) / known.size if known.size else math.nan
