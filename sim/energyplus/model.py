"""The EnergyPlus model: a fan and a coil for each unit, a chiller, a tower and their pumps.

Each unit has a zone of its own, with no walls to speak of. The zone gets the heat that the unit takes from our hall,
so that its air comes back as warm as ours does. Everything that may move is a schedule.
"""

from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from coolward.sim.hall.floor import RATED_RETURN_C, USUAL_KW_PER_M3S, Floor
from coolward.sim.hall.water import OVERSIZE, WATER_RISE_K

STEP_S = 60
WATER_C = 7.0
WATER_SCHEDULE, TOWER_SCHEDULE, ECONOMISER_SCHEDULE = "water_c", "tower_c", "economising"
AIR_KG_M3 = 1.2043  # EnergyPlus's standard air at sea level
_WATER_KJ_M3K = 4190.0
_FAN_EFFICIENCY = 0.6  # only splits the fan's rated power into a pressure and a loss
FAN_CURVE = (0.0013, 0.147, 0.9506, -0.0998)  # ASHRAE 90.1, appendix G: power against flow
TOWER_APPROACH_K, CONDENSER_RANGE_C = 4.0, (18.3, 29.4)  # the tower follows the wet bulb, within these
_PUMP_KW_PER_M3S = {"chilled": 349.0, "condenser": 301.0}  # appendix G again: 22 and 19 W for each gallon a minute
_TOWER_KW_PER_KW = 0.0105  # its fan's, for the heat that it rejects
_EXCHANGER_APPROACH_K = 1.5  # of the economiser's plates, at the chiller's capacity
# EnergyPlus's data set of chillers: the Carrier 19XR of 1407 kW, with a variable-speed drive.
_CHILLER_COP, _CHILLER_WATER_C, _CHILLER_CONDENSER_C = 6.04, (4.44, 10.0), (12.78, 32.22)
_CAPACITY_CURVE = (1.042261, 2.644821e-3, -1.468026e-3, 1.366256e-2, -8.302334e-4, 1.573579e-3)
_POWER_CURVE = (1.026340, -1.612819e-2, -1.092591e-3, -1.784393e-2, 7.961842e-4, -9.586049e-5)
_PART_LOAD_CURVE = (0.1188880, 0.6723542, 0.2068754)

Part = tuple[str, str, str, str]  # of a branch: an object's type and name, and its inlet and outlet nodes


class Model(defaultdict[str, dict[str, Any]]):
    """An epJSON document."""

    def __init__(self) -> None:
        super().__init__(dict)

    def add(self, kind: str, name: str, /, **fields: Any) -> str:
        self[kind][name] = fields
        return name

    def schedule(self, name: str, value: float) -> str:
        return self.add("Schedule:Constant", name, hourly_value=value)

    def setpoint(self, node: str, schedule: str) -> None:
        keys = {"schedule_name": schedule, "setpoint_node_or_nodelist_name": node}
        self.add("SetpointManager:Scheduled", node, control_variable="Temperature", **keys)

    def polynomial(self, name: str, coefficients: tuple[float, ...]) -> str:
        keys = ("coefficient1_constant", "coefficient2_x", "coefficient3_x_2", "coefficient4_x_3")
        fields = dict(zip(keys, (*coefficients, 0), strict=False))
        return self.add("Curve:Cubic", name, **fields, minimum_value_of_x=0, maximum_value_of_x=1.1)

    def branch(self, name: str, *parts: Part) -> str:
        keys = ("component_object_type", "component_name", "component_inlet_node_name", "component_outlet_node_name")
        return self.add("Branch", name, components=[dict(zip(keys, part, strict=True)) for part in parts])

    def pipe(self, name: str) -> Part:
        self.add("Pipe:Adiabatic", name, inlet_node_name=f"{name} in", outlet_node_name=f"{name} out")
        return "Pipe:Adiabatic", name, f"{name} in", f"{name} out"


def unit_name(unit: int) -> str:
    return f"unit {unit + 1}"


def full_water_m3s(floor: Floor) -> list[float]:
    """Through each coil, with its valve open."""
    return list(USUAL_KW_PER_M3S * floor.airflow_m3s / (WATER_RISE_K * _WATER_KJ_M3K))


def build(floor: Floor, first_day: date, economiser: bool = False) -> Model:
    model = Model()
    _frame(model, first_day)
    water_m3s = full_water_m3s(floor)
    coils = [
        _unit(model, unit_name(unit), *ratings)
        for unit, ratings in enumerate(zip(floor.airflow_m3s, floor.fan_kw, water_m3s, strict=True))
    ]
    _plant(model, coils, OVERSIZE * (floor.peak_kw.sum() + floor.fan_kw.sum()), sum(water_m3s), economiser)
    return model


def _frame(model: Model, first_day: date) -> None:
    model.add("Version", "version", version_identifier="25.2")
    model.add("Building", "hall", minimum_number_of_warmup_days=1, maximum_number_of_warmup_days=1)
    model.add("SimulationControl", "control", run_simulation_for_sizing_periods="No")
    model.add("Timestep", "step", number_of_timesteps_per_hour=3600 // STEP_S)
    model.add("ZoneAirHeatBalanceAlgorithm", "air", algorithm="AnalyticalSolution")
    corner = {"starting_vertex_position": "UpperLeftCorner", "vertex_entry_direction": "Counterclockwise"}
    model.add("GlobalGeometryRules", "geometry", coordinate_system="World", **corner)
    days = {"begin": first_day, "end": first_day + timedelta(days=400)}
    period = {
        f"{end}_{key}": value
        for end, day in days.items()
        for key, value in (("year", day.year), ("month", day.month), ("day_of_month", day.day))
    }
    model.add("RunPeriod", "run", **period, use_weather_file_daylight_saving_period="No")
    unwanted = ("csv", "mtr", "eso", "eio", "tabular", "sqlite", "json", "audit", "bnd", "rdd", "mdd", "mtd", "shd")
    model.add("OutputControl:Files", "files", **{f"output_{kind}": "No" for kind in unwanted})
    model.add("Material:NoMass", "foil", roughness="Smooth", thermal_resistance=1)
    model.add("Construction", "foil", outside_layer="foil")
    model.schedule("always", 1)
    model.polynomial("fan", FAN_CURVE)


def _unit(model: Model, name: str, air_m3s: float, fan_kw: float, water_m3s: float) -> Part:
    """Returns its coil's water side."""
    returned, blown, cooled, duct_in, duct_out, terminal_in, supplied, exhausted, water_in, water_out = (
        f"{name} {node}"
        for node in ("return", "blown", "cooled", "duct in", "duct out", "terminal", "supply", "exhaust", "in", "out")
    )
    _zone(model, name, supplied, exhausted, terminal_in, air_m3s)
    model.add(
        "Fan:SystemModel",
        name,
        air_inlet_node_name=returned,
        air_outlet_node_name=blown,
        design_maximum_air_flow_rate=air_m3s,
        speed_control_method="Continuous",
        electric_power_minimum_flow_rate_fraction=0,
        design_pressure_rise=1000 * _FAN_EFFICIENCY * fan_kw / air_m3s,
        design_electric_power_consumption=1000 * fan_kw,
        electric_power_function_of_flow_fraction_curve_name="fan",
    )
    model.add(
        "Coil:Cooling:Water",
        name,
        design_water_flow_rate=water_m3s,
        design_air_flow_rate=air_m3s,
        design_inlet_water_temperature=WATER_C,
        design_inlet_air_temperature=RATED_RETURN_C,
        design_outlet_air_temperature=RATED_RETURN_C - 15,
        design_inlet_air_humidity_ratio=0.006,
        design_outlet_air_humidity_ratio=0.006,
        water_inlet_node_name=water_in,
        water_outlet_node_name=water_out,
        air_inlet_node_name=blown,
        air_outlet_node_name=cooled,
        heat_exchanger_configuration="CrossFlow",
    )
    model.setpoint(cooled, model.schedule(f"{name} supply_c", 18))
    valve = model.add(
        "Controller:WaterCoil",
        name,
        control_variable="Temperature",
        action="Reverse",
        actuator_variable="Flow",
        sensor_node_name=cooled,
        actuator_node_name=water_in,
        controller_convergence_tolerance=0.001,
        maximum_actuated_flow=water_m3s,
    )
    model.add(
        "AirLoopHVAC:ControllerList", name, controller_1_object_type="Controller:WaterCoil", controller_1_name=valve
    )
    parts = ("Fan:SystemModel", name, returned, blown), ("Coil:Cooling:Water", name, blown, cooled)
    model.add("BranchList", f"{name} air", branches=[{"branch_name": model.branch(f"{name} air", *parts)}])
    model.add(
        "AirLoopHVAC",
        name,
        controller_list_name=name,
        design_supply_air_flow_rate=air_m3s,
        branch_list_name=f"{name} air",
        supply_side_inlet_node_name=returned,
        supply_side_outlet_node_names=cooled,
        demand_side_inlet_node_names=duct_in,
        demand_side_outlet_node_name=duct_out,
    )
    splitter, mixer = "AirLoopHVAC:ZoneSplitter", "AirLoopHVAC:ZoneMixer"
    model.add(splitter, name, inlet_node_name=duct_in, nodes=[{"outlet_node_name": terminal_in}])
    model.add(mixer, name, outlet_node_name=duct_out, nodes=[{"inlet_node_name": exhausted}])
    through = {kind: [{"component_object_type": kind, "component_name": name}] for kind in (splitter, mixer)}
    model.add("AirLoopHVAC:SupplyPath", name, supply_air_path_inlet_node_name=duct_in, components=through[splitter])
    model.add("AirLoopHVAC:ReturnPath", name, return_air_path_outlet_node_name=duct_out, components=through[mixer])
    return "Coil:Cooling:Water", name, water_in, water_out


def _zone(model: Model, name: str, supplied: str, exhausted: str, terminal_in: str, air_m3s: float) -> None:
    model.add("Zone", name, volume=0.1 * air_m3s, ceiling_height=1)
    axes = ("vertex_x_coordinate", "vertex_y_coordinate", "vertex_z_coordinate")
    model.add(
        "BuildingSurface:Detailed",
        name,
        surface_type="Floor",
        construction_name="foil",
        zone_name=name,
        outside_boundary_condition="Adiabatic",
        sun_exposure="NoSun",
        wind_exposure="NoWind",
        vertices=[dict(zip(axes, (x, y, 0), strict=True)) for x, y in ((0, 0), (0, 1), (1, 1), (1, 0))],
    )
    model.add(
        "OtherEquipment",
        name,
        zone_or_zonelist_or_space_or_spacelist_name=name,
        schedule_name=model.schedule(f"{name} heat_kw", 0.5 * air_m3s),
        design_level=1000,
    )
    # The air is kept dry, where otherwise a coil would be wet or not by the weather of the first day.
    dryer = {"schedule_name": "always", "design_level": -100 * air_m3s, "fraction_latent": 1}
    model.add("OtherEquipment", f"{name} dryer", zone_or_zonelist_or_space_or_spacelist_name=name, **dryer)
    terminal = "AirTerminal:SingleDuct:ConstantVolume:NoReheat"
    model.add(
        terminal, name, air_inlet_node_name=terminal_in, air_outlet_node_name=supplied, maximum_air_flow_rate=air_m3s
    )
    model.add(
        "ZoneHVAC:AirDistributionUnit",
        name,
        air_distribution_unit_outlet_node_name=supplied,
        air_terminal_object_type=terminal,
        air_terminal_name=name,
    )
    served_by = {
        "zone_equipment_object_type": "ZoneHVAC:AirDistributionUnit",
        "zone_equipment_name": name,
        "zone_equipment_cooling_sequence": 1,
        "zone_equipment_heating_or_no_load_sequence": 1,
    }
    model.add(
        "ZoneHVAC:EquipmentConnections",
        name,
        zone_name=name,
        zone_conditioning_equipment_list_name=model.add("ZoneHVAC:EquipmentList", name, equipment=[served_by]),
        zone_air_inlet_node_or_nodelist_name=supplied,
        zone_air_node_name=f"{name} zone",
        zone_return_air_node_or_nodelist_name=exhausted,
    )


def _plant(model: Model, coils: list[Part], capacity_kw: float, chilled_m3s: float, economiser: bool) -> None:
    rejected_kw = capacity_kw * (1 + 1 / _CHILLER_COP)
    condenser_m3s = rejected_kw / (WATER_RISE_K * _WATER_KJ_M3K)
    evaporator, condenser = _chiller(model, capacity_kw, chilled_m3s, condenser_m3s)
    model.add(
        "CoolingTower:VariableSpeed",
        "tower",
        water_inlet_node_name="tower in",
        water_outlet_node_name="tower out",
        design_water_flow_rate=condenser_m3s,
        design_air_flow_rate=0.025 * rejected_kw,
        design_fan_power=1000 * _TOWER_KW_PER_KW * rejected_kw,
    )
    tower = "CoolingTower:VariableSpeed", "tower", "tower in", "tower out"
    cooled, warmed = _economiser(model, capacity_kw, chilled_m3s, condenser_m3s) if economiser else ([], [])
    # The chilled water's pump holds a pressure across the valves. The condenser's runs at one speed.
    chilled_c = _loop(model, "chilled", evaporator, coils, chilled_m3s, (0, 0.4, 0, 0.6), *cooled)
    model.setpoint(chilled_c, model.schedule(WATER_SCHEDULE, WATER_C))
    tower_c = _loop(model, "condenser", tower, [*warmed, condenser], condenser_m3s, (0, 1, 0, 0))
    if economiser:
        model.setpoint(tower_c, model.schedule(TOWER_SCHEDULE, CONDENSER_RANGE_C[0]))
        return
    model.add(
        "SetpointManager:FollowOutdoorAirTemperature",
        "tower",
        reference_temperature_type="OutdoorAirWetBulb",
        offset_temperature_difference=TOWER_APPROACH_K,
        minimum_setpoint_temperature=CONDENSER_RANGE_C[0],
        maximum_setpoint_temperature=CONDENSER_RANGE_C[1],
        setpoint_node_or_nodelist_name=tower_c,
    )


def _economiser(
    model: Model, capacity_kw: float, chilled_m3s: float, condenser_m3s: float
) -> tuple[list[Part], list[Part]]:
    """A heat exchanger ahead of the chiller. Returns its chilled side and its tower's side.

    The tower's side needs a branch of its own: with water flowing through both, it passes heat even when it is off.
    """
    kind = "HeatExchanger:FluidToFluid"
    cooled = kind, "economiser", "chilled pump out", "economiser out"
    warmed = kind, "economiser", "economiser tower in", "economiser tower out"
    model.add(
        kind,
        "economiser",
        availability_schedule_name=model.schedule(ECONOMISER_SCHEDULE, 0),
        loop_supply_side_inlet_node_name=cooled[2],
        loop_supply_side_outlet_node_name=cooled[3],
        loop_supply_side_design_flow_rate=chilled_m3s,
        loop_demand_side_inlet_node_name=warmed[2],
        loop_demand_side_outlet_node_name=warmed[3],
        loop_demand_side_design_flow_rate=condenser_m3s,
        heat_exchange_model_type="CounterFlow",
        heat_exchanger_u_factor_times_area_value=1000 * capacity_kw / _EXCHANGER_APPROACH_K,
        control_type="CoolingDifferentialOnOff",
        minimum_temperature_difference_to_activate_heat_exchanger=1,
    )
    return [cooled], [warmed]


def _chiller(model: Model, capacity_kw: float, chilled_m3s: float, condenser_m3s: float) -> tuple[Part, Part]:
    """Returns its evaporator and its condenser."""

    def surface(name: str, coefficients: tuple[float, ...]) -> str:
        terms = ("1_constant", "2_x", "3_x_2", "4_y", "5_y_2", "6_x_y")
        fields = {f"coefficient{term}": value for term, value in zip(terms, coefficients, strict=True)}
        for axis, (low_c, high_c) in (("x", _CHILLER_WATER_C), ("y", _CHILLER_CONDENSER_C)):
            fields |= {f"minimum_value_of_{axis}": low_c, f"maximum_value_of_{axis}": high_c}
        return model.add("Curve:Biquadratic", name, **fields)

    kind, power = "Chiller:Electric:EIR", "electric_input_to_cooling_output_ratio_function_of"
    model.add(
        kind,
        "chiller",
        reference_capacity=1000 * capacity_kw,
        reference_cop=_CHILLER_COP,
        reference_chilled_water_flow_rate=chilled_m3s,
        reference_condenser_fluid_flow_rate=condenser_m3s,
        cooling_capacity_function_of_temperature_curve_name=surface("capacity", _CAPACITY_CURVE),
        minimum_part_load_ratio=0.2,
        minimum_unloading_ratio=0.2,
        chilled_water_inlet_node_name="evaporator in",
        chilled_water_outlet_node_name="evaporator out",
        condenser_inlet_node_name="condenser in",
        condenser_outlet_node_name="condenser out",
        chiller_flow_mode="NotModulated",
        **{
            f"{power}_temperature_curve_name": surface("power", _POWER_CURVE),
            f"{power}_part_load_ratio_curve_name": model.polynomial("part load", _PART_LOAD_CURVE),
        },
    )
    return (kind, "chiller", "evaporator in", "evaporator out"), (kind, "chiller", "condenser in", "condenser out")


def _loop(
    model: Model,
    name: str,
    source: Part,
    users: list[Part],
    m3s: float,
    pump_curve: tuple[float, ...],
    *ahead: Part,
) -> str:
    """Returns the node that takes its setpoint. The parts `ahead` follow the pump, and have their own controls."""
    pump = "Pump:VariableSpeed", name, f"{name} pump in", f"{name} pump out"
    model.add(
        *pump[:2],
        inlet_node_name=pump[2],
        outlet_node_name=pump[3],
        design_maximum_flow_rate=m3s,
        design_minimum_flow_rate=0,
        design_power_consumption=1000 * _PUMP_KW_PER_M3S[name] * m3s,
        pump_control_type="Intermittent",
        **{f"coefficient_{n}_of_the_part_load_performance_curve": each for n, each in enumerate(pump_curve, 1)},
    )
    sides = _side(model, name, "plant", [pump, *ahead], [source]) | _side(
        model, name, "demand", [model.pipe(f"{name} main")], users
    )
    model.add("PlantEquipmentList", name, equipment=[{"equipment_object_type": source[0], "equipment_name": source[1]}])
    scheme, any_load = (
        "PlantEquipmentOperation:CoolingLoad",
        {"load_range_1_lower_limit": 0, "load_range_1_upper_limit": 1e12},
    )
    schemes = [(scheme, model.add(scheme, name, range_1_equipment_list_name=name, **any_load))]
    for kind, part, _, _ in ahead:  # in the list that follows the load, it would keep the chiller off
        model.add("PlantEquipmentList", part, equipment=[{"equipment_object_type": kind, "equipment_name": part}])
        free = "PlantEquipmentOperation:Uncontrolled"
        schemes.append((free, model.add(free, part, equipment_list_name=part)))
    fields = {
        f"control_scheme_{number}_{key}": value
        for number, each in enumerate(schemes, 1)
        for key, value in zip(("object_type", "name", "schedule_name"), (*each, "always"), strict=True)
    }
    model.add("PlantEquipmentOperationSchemes", name, **fields)
    model.add(
        "PlantLoop",
        name,
        plant_equipment_operation_scheme_name=name,
        loop_temperature_setpoint_node_name=sides["plant_side_outlet_node_name"],
        maximum_loop_temperature=80,
        minimum_loop_temperature=1,
        maximum_loop_flow_rate=m3s,
        plant_loop_volume=30 * m3s,
        **sides,
    )
    return sides["plant_side_outlet_node_name"]


def _side(model: Model, loop: str, side: str, first: list[Part], parallel: list[Part]) -> dict[str, str]:
    name = f"{loop} {side}"
    last = model.pipe(f"{name} outlet")
    branches = [first, *([part] for part in (*parallel, last))]
    inlet, *middle, outlet = (model.branch(f"{name} {n}", *parts) for n, parts in enumerate(branches))
    model.add("BranchList", name, branches=[{"branch_name": branch} for branch in (inlet, *middle, outlet)])
    model.add("Connector:Splitter", name, inlet_branch_name=inlet, branches=[{"outlet_branch_name": b} for b in middle])
    model.add("Connector:Mixer", name, outlet_branch_name=outlet, branches=[{"inlet_branch_name": b} for b in middle])
    model.add(
        "ConnectorList",
        name,
        connector_1_object_type="Connector:Splitter",
        connector_1_name=name,
        connector_2_object_type="Connector:Mixer",
        connector_2_name=name,
    )
    return {
        f"{side}_side_inlet_node_name": first[0][2],
        f"{side}_side_outlet_node_name": last[3],
        f"{side}_side_branch_list_name": name,
        f"{side}_side_connector_list_name": name,
    }
