"""Builds the units, the racks and the hall's meters and interlocks from their blocks."""

from coolward.daemon.site_file.document import Block
from coolward.daemon.site_file.keys import MAX_INLETS, CracKeys, InterlockKeys, MeterKeys, RackKeys
from coolward.daemon.site_file.points import Points, Typed
from coolward.daemon.site_file.problems import Problems
from coolward.daemon.wiring import Signal
from coolward.plugins import Crac, Kind, Rack

_CRAC_INPUTS = {
    "supply": Signal.SUPPLY,
    "return": Signal.RETURN,
    "humidity": Signal.RETURN_HUMIDITY,
    "power": Signal.CRAC_POWER,
    "running": Signal.RUNNING,
    "alarm": Signal.ALARM,
}
_SETPOINTS = {
    "supply_setpoint": Kind.TEMPERATURE,
    "return_setpoint": Kind.TEMPERATURE,
    "fan_setpoint": Kind.FAN,
    "humidity_setpoint": Kind.HUMIDITY,
}
BESIDE_INLETS = {
    "humidity": Signal.INLET_HUMIDITY,
    "age": Signal.INLET_AGE,
    "link": Signal.INLET_LINK,
    "battery": Signal.INLET_BATTERY,
}
HALL_INPUTS = {
    "meters": {"it": Signal.IT_POWER, "cooling": Signal.COOLING_POWER},
    "interlocks": {"fire": Signal.FIRE, "leak": Signal.LEAK},
}


def build_crac(unit: int, name: str, block: Block, redline_c: float, points: Points, problems: Problems) -> Crac | None:
    where = f"cracs.{name}"
    keys = problems.validate(CracKeys, block, where)
    given = {key: Typed.under(block, key, where) for key, value in block.items() if value is not None}
    for key, signal in _CRAC_INPUTS.items():
        if key in given:
            points.input(given[key], f"{name} {key}", signal, unit)
    knobs = {
        kind: points.setpoint(given[key], f"{name} {key.replace('_', ' ')}", kind, unit)
        for key, kind in _SETPOINTS.items()
        if key in given
    }
    if "heartbeat" in given:
        points.heartbeat(given["heartbeat"], unit)

    if "humidity" in given and "return" not in given:
        problems.add(block.at("humidity"), where, "humidity gives no dew point without `return`. Add that sensor.")

    on_return = "return_setpoint" in given
    air = "return" if on_return else "supply"
    temperature = knobs.get(Kind.TEMPERATURE)
    if on_return == ("supply_setpoint" in given):
        complaint = "it needs one of supply_setpoint and return_setpoint. Give the one for the air that it controls on."
        problems.add(block.place, where, complaint)
    elif keys and keys.controls_on not in (None, air):
        complaint = f"it controls on {keys.controls_on} air, but has a {air}_setpoint. Correct whichever is wrong."
        problems.add(block.at("controls_on"), where, complaint)
    elif on_return and not {"supply", "return"} <= given.keys():
        problems.add(block.place, where, "a unit that controls on return air needs `supply` and `return`. Add both.")
    elif temperature and not on_return and temperature.fallback >= redline_c:
        complaint = f"air at fallback_c {temperature.fallback:g} cannot cool a rack below {redline_c:g} °C. Lower it."
        problems.add(block.at("supply_setpoint"), where, complaint)
    if keys is None or temperature is None:
        return None
    return Crac(
        name=name,
        temperature=temperature,
        controls_on="return" if on_return else "supply",
        fan=knobs.get(Kind.FAN),
        humidity=knobs.get(Kind.HUMIDITY),
        control=keys.control,
        fan_kw=keys.fan_kw,
        airflow_m3s=keys.airflow_m3s,
    )


def build_rack(rack: int, name: str, block: Block, redline_c: float, points: Points, problems: Problems) -> Rack | None:
    where = f"racks.{name}"
    keys = problems.validate(RackKeys, block, where)
    inlets = Typed.under(block, "inlets", where).each()
    if not 0 < len(inlets) <= MAX_INLETS:
        complaint = f"it has {len(inlets)} inlets. List 1 to {MAX_INLETS} sensors under `inlets`."
        problems.add(block.at("inlets"), where, complaint)
        return None
    for inlet, typed in enumerate(inlets):
        points.input(typed, f"{name} inlet {inlet + 1}", Signal.INLET, rack, inlet)
    for key, signal in BESIDE_INLETS.items():
        beside = Typed.under(block, key, where).each()
        if len(beside) > len(inlets):
            problems.add(block.at(key), where, f"each {key} goes with the inlet in the same place. List no more.")
        # One wireless node often has all of a rack's probes.
        if signal is not Signal.INLET_HUMIDITY and not isinstance(block.get(key), list):
            beside *= len(inlets)
        for inlet, typed in enumerate(beside):
            if typed.value is not None:
                points.input(typed, f"{name} {key} {inlet + 1}", signal, rack, inlet)
    if block.get("power") is not None:
        points.input(Typed.under(block, "power", where), f"{name} power", Signal.RACK_POWER, rack)
    if keys is None:
        return None
    own = keys.model_dump(include={"row", "humidity_min_pct", "humidity_max_pct", "report_every_s"})
    return Rack(name=name, inlets=len(inlets), redline_c=keys.redline_c or redline_c, **own)


def wire_hall(section: str, block: Block, points: Points, problems: Problems) -> None:
    problems.validate(MeterKeys if section == "meters" else InterlockKeys, block, section)
    for key, signal in HALL_INPUTS[section].items():
        for number, typed in enumerate(Typed.under(block, key, section).each()):
            points.input(typed, f"{key} {section.removesuffix('s')} {number + 1}", signal, number)
