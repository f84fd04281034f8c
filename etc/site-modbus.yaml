# A site on Modbus. Change the addresses, then run `coolward check -c` on this file: it reads and never writes.
# Keys in comments are optional, and show their defaults where they have one. docs/reference/site-file.md has them all.
name: hall-a
mode: shadow                     # reads, proposes and never writes; `control` writes
# cooling: chilled-water         # or dx. Until it says which, only slower fans count as a saving.
# policy: mpc
# state_dir: /var/lib/coolward
# poll_interval_s: 10
# control_interval_s: 300
# http: {listen: "127.0.0.1:8750"}
# limits: {redline_c: 27, margin_c: 0.3, stale_after_s: 60, writes_per_day: 300}
# tariff: {price_per_kwh: 0.15, currency: EUR, co2_kg_per_kwh: 0.3}

devices:
  gateway: {driver: modbus, host: 127.0.0.1, port: 5020, unit_id: 1}
  # sensor: {driver: modbus, serial: /dev/ttyUSB0, baud: 9600, unit_id: 7}

cracs:
  crac-1:
    device: gateway              # for its points, unless a point names another
    # Addresses are those on the wire, from 0: a manual's 30001 is `input: 0` and its 40001 is `holding: 0`.
    supply: {input: 0, type: int16, scale: 0.1}
    return: {input: 1, type: int16, scale: 0.1}
    # Look at the unit's panel. If it controls on return air, this key must be `return_setpoint`.
    # The fallback is what the unit gets back when coolward stops: today's setpoint is the usual choice.
    supply_setpoint: {holding: 0, type: int16, scale: 0.1, min_c: 16, max_c: 25, fallback_c: 18}
    # Leave this out for a fixed-speed fan. `min_pct` must keep the coil from icing: ask the unit's maker.
    fan_setpoint: {holding: 1, type: uint16, min_pct: 50, max_pct: 100, fallback_pct: 100}
    # running: {discrete: 0}
    # alarm: {discrete: 1}
    # heartbeat: {holding: 9, every_s: 30}
    # control: true              # `false` keeps this unit read-only while others are under control

racks:
  a01:
    device: gateway
    inlets:
      - {input: 100, type: int16, scale: 0.1}
      - {input: 102, type: float32, word_order: little, unit: F}
    # power: {input: 200, type: float32, unit: W}
    # redline_c: 27
  # a02: {device: sensor, profile: xy-md02}

# For a large hall, list the points in a spreadsheet with the columns rack, signal, input, type and scale.
# point_lists: [{file: racks.csv, device: gateway}]

# meters: {device: gateway, it: {input: 300, type: float32}, cooling: {input: 302, type: float32}}
# interlocks: {device: gateway, fire: {discrete: 10, on_when: [0]}, leak: {discrete: 11}}
