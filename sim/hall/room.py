"""The zonal hall as a plant."""

import math
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Mask, PlantState
from coolward.plugins.physics import cop
from coolward.sim.hall import moisture
from coolward.sim.hall.air import Air, Flows, Intake
from coolward.sim.hall.coils import (
    EVAPORATOR_C,
    RETURN_BAND_K,
    RETURN_GAIN,
    RUNAWAY_C,
    Coils,
    settled_zone_c,
    transfer_kw_k,
)
from coolward.sim.hall.floor import Floor
from coolward.sim.hall.hunting import Hunting
from coolward.sim.hall.plan import START_C, plan
from coolward.sim.hall.pressure import PressureLoops
from coolward.sim.hall.servers import ServerFanCurves
from coolward.sim.hall.water import Chiller, WaterCoils

LONGEST_SUBSTEP_S = 15.0
SETTLED_AFTER_S = 6 * 3600.0
SETTLED_K = 1e-4  # how nearly the servers' fans and their inlets agree in a steady state
SLAB_KW_K, SLAB_KJ_K = 0.15, 3000.0  # for each rack: about 15 m² of concrete, 10 cm deep
STILL_PCT = 1e-3  # a stopped unit's trickle, which spares every share a division by zero


class _Fans(NamedTuple):
    """All that follows from the fan speeds, which seldom change."""

    pct: Array
    pressure_pa: Array | None
    kw: Array
    flows: Flows
    effectiveness: Array
    treated_kg_s: Array
    longest_substep_s: float


class _Temperatures(NamedTuple):
    supply_c: Array
    zone_c: Array  # the warm air around each stretch of a row
    inlet_c: Array
    slab_c: Array  # the floor and ceiling of each zone
    water_c: float


class Hall:
    """Before its first step it has settled at 18 °C, with all else on its fallback, under that step's load."""

    def __init__(self, seed: int, floor: str | Floor = "20x4") -> None:
        planning, building, piping, racking, tuning, tiling = np.random.default_rng(seed).spawn(6)
        if isinstance(floor, str):
            floor = plan(floor, planning, lambda trial: Hall(seed, trial)._start(trial.peak_kw).inlet_c.max())
        self.floor = floor
        self.layout = layout = floor.layout
        racks, units = len(layout.peak_kw), np.arange(layout.cracs)
        self._air = Air(floor, building)
        self._moisture = moisture.Moisture(racks, outside_dew_c=building.uniform(2, 12))
        self._zone_kj_k = building.uniform(180, 300) * self._air.zone_racks  # mostly the servers' own metal
        self._supply_lag_s = building.uniform(70, 150, layout.cracs)
        self._inlet_lag_s = building.uniform(40, 100, (racks, 1))

        self._airflow_m3s = floor.airflow_m3s
        self._fan_kw = floor.fan_kw
        self._cop = floor.cop
        self._transfer_kw_k = transfer_kw_k(floor)
        on_return = np.isin(units, layout.on_return)
        self._gain = np.where(on_return, RETURN_GAIN, 1)
        self._band_k = np.where(on_return, RETURN_BAND_K, 0)
        self._fixed = np.isin(units, layout.fixed_fans)

        self._on_water = floor.on_water
        self._water = WaterCoils(floor, piping)
        self._chiller = Chiller(floor, piping, self._water.fallback_c) if self._on_water.any() else None
        self._loops = PressureLoops(floor, tiling) if "pressure_pa" in layout.levers else None
        self._servers = ServerFanCurves(racks, racking) if floor.server_fans else None
        self._hunting = Hunting(self._supply_lag_s, tuning) if floor.hunting else None

        self._time_s = 0.0
        self._stopped = self._uncooled = np.zeros(layout.cracs, bool)
        self._last_fans: tuple[bytes, _Fans] | None = None
        self._humidity_pct = np.full(layout.cracs, moisture.USUAL_PCT)
        self._targets_kg_kg = moisture.target_kg_kg(self._humidity_pct)
        self._now: _Temperatures | None = None
        self._water_kg_kg = 0.0

    def break_units(self, stopped: Mask, uncooled: Mask) -> None:
        self._stopped, self._uncooled = np.array(stopped, bool), np.array(uncooled, bool)
        self._last_fans = None

    def trip_chiller(self, tripped: bool) -> None:
        """Only water that may move has a loop to warm."""
        if self._chiller:
            self._chiller.tripped = tripped

    def steady(
        self,
        supply_c: Array,
        fan_pct: Array,
        rack_kw: Array,
        humidity_pct: Array | None = None,
        *,
        water_c: float | None = None,
        on: Mask | None = None,
        pressure_pa: Array | None = None,
    ) -> PlantState:
        fans, targets_kg_kg = self._fans(self._speeds_pct(fan_pct, on, pressure_pa)), self._targets(humidity_pct)
        water_c = water_c or self._water.fallback_c
        settled = self._settled(fans.flows, self._coils(supply_c, fans, water_c), rack_kw, water_c)
        water_kg_kg = self._moisture.after(0, fans.treated_kg_s, targets_kg_kg, math.inf)
        return self._state(fans, settled, rack_kw, water_c, water_kg_kg, targets_kg_kg)

    def step(
        self,
        supply_c: Array,
        fan_pct: Array,
        rack_kw: Array,
        seconds: float,
        humidity_pct: Array | None = None,
        *,
        water_c: float | None = None,
        on: Mask | None = None,
        pressure_pa: Array | None = None,
    ) -> PlantState:
        if humidity_pct is not None:
            self._targets_kg_kg, self._humidity_pct = self._targets(humidity_pct), np.array(humidity_pct, float)
        now = self._now or self._start(rack_kw)
        fans = self._fans(self._speeds_pct(fan_pct, on, pressure_pa, seconds))
        water_c = water_c or self._water.fallback_c
        if seconds >= SETTLED_AFTER_S:
            now = self._settled(fans.flows, self._coils(supply_c, fans, water_c), rack_kw, water_c)
        else:
            substeps = math.ceil(seconds / fans.longest_substep_s)
            for substep in range(substeps):
                self._time_s += seconds / substeps
                if not substep or self._servers:
                    intake = self._intake(fans.flows, rack_kw, now.inlet_c)
                error_k = self._hunting.error_k(self._time_s) / self._gain if self._hunting else 0
                coils = self._coils(supply_c + error_k, fans, now.water_c)
                now = self._advanced(now, fans.flows, coils, intake, seconds / substeps)
                if self._chiller and self.layout.water_range_c:
                    heat_kw = float(self._taken_kw(fans, now) @ self._on_water)
                    now = now._replace(
                        water_c=self._chiller.water_after(heat_kw, now.water_c, water_c, seconds / substeps)
                    )
        self._now = now
        self._water_kg_kg = self._moisture.after(self._water_kg_kg, fans.treated_kg_s, self._targets_kg_kg, seconds)
        return self._state(fans, now, rack_kw, water_c, self._water_kg_kg, self._targets_kg_kg)

    def _start(self, rack_kw: Array) -> _Temperatures:
        ones = np.ones(self.layout.cracs)
        on, water_c = self.floor.on_duty, self._water.fallback_c
        fans = self._fans_at(on * (self._loops.settled_pct(100 * ones, on, None) if self._loops else 100 * ones), on)
        self._water_kg_kg = self._moisture.after(0, fans.treated_kg_s, self._targets_kg_kg, math.inf)
        coils = Coils(ones, START_C * ones, fans.effectiveness, self._coolant_c(water_c))
        return self._settled(fans.flows, coils, rack_kw, water_c)

    def _settled(self, flows: Flows, coils: Coils, rack_kw: Array, water_c: float) -> _Temperatures:
        """Warm inlets speed the servers' fans, which warm the inlets a little more: that is followed to its end."""
        inlet_c, zone_c = np.full((len(rack_kw), self.layout.inlets_per_rack), START_C), None
        for _ in range(100):
            intake = self._intake(flows, rack_kw, inlet_c)
            zone_c = settled_zone_c(flows, coils, intake.zone_kw, zone_c)
            return_c = flows.return_mix @ zone_c
            supply_c = return_c - coils.drop_k(return_c)
            before_c, inlet_c = inlet_c, self._air.inlet_c(flows, intake, supply_c, zone_c)
            if not self._servers or abs(inlet_c - before_c).max() < SETTLED_K:
                break
        assert zone_c is not None
        return _Temperatures(supply_c, zone_c, inlet_c, zone_c, water_c)

    def _advanced(
        self, now: _Temperatures, flows: Flows, coils: Coils, intake: Intake, seconds: float
    ) -> _Temperatures:
        return_c = flows.return_mix @ now.zone_c
        supply_c = now.supply_c + (return_c - coils.drop_k(return_c) - now.supply_c) * (seconds / self._supply_lag_s)
        stored_kw = intake.zone_kw + flows.zone_kw_k @ supply_c - flows.exchange_kw_k @ now.zone_c
        slab_c = now.slab_c
        if self.floor.slab:
            each_rack_kw = SLAB_KW_K * (now.zone_c - slab_c)
            stored_kw -= each_rack_kw * self._air.zone_racks
            slab_c = slab_c + each_rack_kw * (seconds / SLAB_KJ_K)
        zone_c = np.minimum(now.zone_c + stored_kw * (seconds / self._zone_kj_k), RUNAWAY_C)
        ahead_k = self._air.inlet_c(flows, intake, supply_c, zone_c) - now.inlet_c
        return _Temperatures(
            supply_c, zone_c, now.inlet_c + ahead_k * (seconds / self._inlet_lag_s), slab_c, now.water_c
        )

    def _taken_kw(self, fans: _Fans, now: _Temperatures) -> Array:
        """By each coil, with the heat of its fan."""
        heat_kw = fans.flows.unit_kw_k * (fans.flows.return_mix @ now.zone_c - now.supply_c)
        return (np.maximum(heat_kw, 0) + fans.kw) * (fans.effectiveness > 0)

    def _state(
        self,
        fans: _Fans,
        now: _Temperatures,
        rack_kw: Array,
        water_setpoint_c: float,
        water_kg_kg: float,
        targets_kg_kg: Array,
    ) -> PlantState:
        return_c = fans.flows.return_mix @ now.zone_c
        short_kg_kg = (targets_kg_kg - water_kg_kg) * (fans.effectiveness > 0)
        taken_kw = self._taken_kw(fans, now)
        unit_cop = cop(now.supply_c, self._cop)
        valve_pct = None
        if self._chiller:
            valve_pct = self._water.valve_pct(fans.flows.unit_kw_k, taken_kw, return_c, now.water_c) * self._on_water
            unit_cop = np.where(self._on_water, self._chiller.cop, unit_cop)
        unit_kw = fans.kw + moisture.power_kw(fans.treated_kg_s * short_kg_kg, unit_cop)
        cooling_kw: Array | float = unit_kw + ~self._on_water * taken_kw / unit_cop
        if self._chiller and valve_pct is not None:  # a plant has one meter
            removed_kw = self._chiller.removed_kw(taken_kw[self._on_water].sum(), now.water_c, water_setpoint_c)
            cooling_kw = float(np.sum(cooling_kw)) + self._chiller.power_kw(removed_kw, valve_pct, now.water_c)
        tile_kg_kg = water_kg_kg + fans.flows.tile_mix @ (moisture.PULL * short_kg_kg)
        return PlantState(
            inlet_c=now.inlet_c,
            supply_c=now.supply_c,
            return_c=return_c,
            cooling_kw=cooling_kw,
            inlet_humidity_pct=moisture.humidity_pct(now.inlet_c, tile_kg_kg[:, None], water_kg_kg),
            return_humidity_pct=moisture.humidity_pct(return_c, water_kg_kg, water_kg_kg),
            server_fan_kw=self._servers.respond(now.inlet_c, rack_kw)[1] if self._servers else None,
            water_c=now.water_c if self._chiller else None,
            valve_pct=valve_pct,
            fan_pct=fans.pct,
            pressure_pa=fans.pressure_pa,
        )

    def _speeds_pct(
        self, fan_pct: Array, on: Mask | None = None, pressure_pa: Array | None = None, seconds: float | None = None
    ) -> Array:
        """After `seconds`, or else once the pressure loops have settled."""
        running = ~self._stopped if on is None else on & ~self._stopped
        pct = np.where(self._fixed, 100.0, fan_pct)
        if self._loops and seconds is None:
            pct = self._loops.settled_pct(pct, running, pressure_pa)
        elif self._loops and seconds is not None:
            pct = self._loops.after(pct, running, pressure_pa, seconds)
        return np.where(running, pct, 0.0)

    def _fans(self, pct: Array) -> _Fans:
        key = pct.tobytes()
        if self._last_fans is None or self._last_fans[0] != key:
            self._last_fans = key, self._fans_at(pct, cooling=(pct > 0) & ~self._uncooled)
        return self._last_fans[1]

    def _fans_at(self, pct: Array, cooling: Mask) -> _Fans:
        unit_m3s = self._airflow_m3s * np.maximum(pct, STILL_PCT) / 100
        flows = self._air.flows(unit_m3s)
        quickest_zone_s = float((self._zone_kj_k / flows.exchange_kw_k.diagonal()).min())
        fan_kw, effectiveness = self._fan_kw * (pct / 100) ** 3, -np.expm1(-self._transfer_kw_k / flows.unit_kw_k)
        if self._chiller:
            fan_kw = np.where(self._on_water, self._water.fan_kw(pct), fan_kw)
            effectiveness = np.where(self._on_water, self._water.effectiveness(flows.unit_kw_k), effectiveness)
        return _Fans(
            pct=pct,
            pressure_pa=self._loops.pressure_pa(pct) if self._loops else None,
            kw=fan_kw,
            flows=flows,
            effectiveness=effectiveness * cooling,
            treated_kg_s=moisture.PULL * moisture.AIR_KG_M3 * unit_m3s * cooling,
            longest_substep_s=min(LONGEST_SUBSTEP_S, quickest_zone_s),
        )

    def _coils(self, setpoint_c: Array, fans: _Fans, water_c: float) -> Coils:
        return Coils(self._gain, setpoint_c - self._band_k, fans.effectiveness, self._coolant_c(water_c))

    def _coolant_c(self, water_c: float) -> Array:
        return np.where(self._on_water, water_c, EVAPORATOR_C)

    def _intake(self, flows: Flows, rack_kw: Array, inlet_c: Array) -> Intake:
        rack_kw = np.asarray(rack_kw, float)
        return self._air.intake(flows, rack_kw, self._servers.respond(inlet_c, rack_kw) if self._servers else None)

    def _targets(self, humidity_pct: Array | None) -> Array:
        if humidity_pct is None or (self._humidity_pct == humidity_pct).all():
            return self._targets_kg_kg
        return moisture.target_kg_kg(np.asarray(humidity_pct, float))
