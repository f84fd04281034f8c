"""A site file to vary in tests."""

EXAMPLE = """\
name: hall-a
mode: shadow               # the default: reads, proposes, never writes. `control` writes.
policy: trim-respond       # or {name: ga, population: 80}
model: hall-a.model        # optional: a fitted thermal model, for the guard and the policies that need one
state_dir: /var/lib/coolward
poll_interval_s: 10        # for test rigs, intervals may be fractions of a second, and shorter than a timeout
control_interval_s: 300
http: {listen: "127.0.0.1:8750"}
limits:
  redline_c: 27            # the default, ASHRAE's recommended maximum; a rack may set its own
  margin_c: 0.3            # each kelvin of margin costs about 7 % of the cooling energy
  hot_for_s: 300
  stale_after_s: 60
  blind_racks_pct: 25
  settle_s: 60
  writes_per_day: 300      # for each setpoint
  supply_step_c: 0.5       # the furthest a setpoint moves towards less cooling in one control interval
  fan_step_pct: 5

devices:
  gateway: {driver: modbus, host: 127.0.0.1, port: 5020, unit_id: 1, timeout_s: 2}
  bms: {driver: opcua, url: "opc.tcp://127.0.0.1:4840", security: none}   # `none` has to be spelt out

cracs:
  crac-1:
    device: gateway        # for its points, unless a point names another
    supply: {input: 0, type: int16, scale: 0.1}      # `input` and `holding` are zero-based wire addresses
    return: {input: 1, type: int16, scale: 0.1}
    supply_setpoint: {holding: 0, type: int16, scale: 0.1, min_c: 16, max_c: 27, fallback_c: 18}
    fan_setpoint: {holding: 1, type: uint16, min_pct: 30, max_pct: 100, fallback_pct: 100}    # optional

racks:
  a01:
    device: gateway
    inlets:
      - {input: 100, type: int16, scale: 0.1}
      - {input: 102, type: float32, word_order: little, unit: F}
      - {device: bms, node: "ns=2;s=A01.Top"}
    power: {input: 200, type: float32, unit: W}      # optional: many halls do not meter racks
"""

ONE_DEVICE = "devices:\n  gw: {driver: modbus, host: 127.0.0.1, port: 5020}\n"
ONE_CRAC = "cracs:\n  c1: {supply_setpoint: {holding: 0, scale: 0.1, min_c: 16, max_c: 25, fallback_c: 18}}\n"
ONE_RACK = "racks:\n  a01: {inlets: [{input: 100, scale: 0.1}]}\n"

RANGE = "min_c: 16, max_c: 25, fallback_c: 18"
SHARED_HALL = f"""
cooling: chilled-water
devices: {{bms: {{driver: modbus, host: 127.0.0.1}}}}
cracs:
  crah-1: {{supply_setpoint: {{holding: 0, {RANGE}}}, fan: {{input: 1}}, valve: {{input: 2}}}}
  crah-2: {{supply_setpoint: {{holding: 1, {RANGE}}}}}
  dx-1: {{cooling: dx, run_command: {{coil: 0}}, running: {{discrete: 0}}}}
  dx-2: {{cooling: dx, supply: {{input: 3}}}}
groups:
  floor:
    units: [crah-1, crah-2]
    min_running: 1
    pressure: {{input: 9, unit: inH2O, scale: 0.001}}
    pressure_setpoint: {{holding: 9, unit: inH2O, scale: 0.001, min_pa: 10, max_pa: 40, fallback_pa: 22.5}}
  team: {{units: [dx-1, dx-2], supply_setpoint: {{holding: 5, {RANGE}}}}}
water:
  supply: {{input: 20}}
  supply_setpoint: {{holding: 20, scale: 0.1, min_c: 7, max_c: 15, fallback_c: 7}}
watched:
  cdu-1: {{supply: {{input: 30}}, alarm: {{discrete: 5}}}}
racks:
  a01: {{inlets: [{{input: 100}}], liquid_pct: 70}}
"""
