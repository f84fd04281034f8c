# A site on OPC UA. Change the nodes, then run `coolward check -c` on this file: it reads and never writes.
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
  bms:
    driver: opcua
    url: "opc.tcp://127.0.0.1:4840"
    # `none` is for loopback. Across a network, use Basic256Sha256 and the four files below: docs/reference/drivers.md.
    security: none
    # server_certificate: bms.der
    # certificate: coolward.der
    # private_key: coolward.pem
    # credentials: bms.credentials

# With one device, no point needs to name it.
cracs:
  crac-1:
    # `nsu=` names a namespace by its URI, which survives a server's restart; an index, as in `ns=2`, may not.
    supply: {node: "nsu=urn:example:bms;s=CRAC1.Supply"}
    return: {node: "nsu=urn:example:bms;s=CRAC1.Return"}
    # Look at the unit's panel. If it controls on return air, this key must be `return_setpoint`.
    # The fallback is what the unit gets back when coolward stops: today's setpoint is the usual choice.
    supply_setpoint: {node: "nsu=urn:example:bms;s=CRAC1.SupplySetpoint", min_c: 16, max_c: 25, fallback_c: 18}
    # Leave this out for a fixed-speed fan. `min_pct` must keep the coil from icing: ask the unit's maker.
    fan_setpoint: {node: "nsu=urn:example:bms;s=CRAC1.FanSetpoint", min_pct: 50, max_pct: 100, fallback_pct: 100}
    # running: {node: "nsu=urn:example:bms;s=CRAC1.Running"}
    # control: true              # `false` keeps this unit read-only while others are under control

racks:
  a01:
    inlets:
      - {node: "nsu=urn:example:bms;s=A01.Top"}
      - {node: "nsu=urn:example:bms;s=A01.Bottom", unit: F}
    # power: {node: "nsu=urn:example:bms;s=A01.Power", unit: W}
    # redline_c: 27

# For a large hall, list the points in a spreadsheet with the columns rack, signal and node.
# point_lists: [racks.csv]

# meters: {it: {node: "nsu=urn:example:bms;s=UPS.Output"}, cooling: {node: "nsu=urn:example:bms;s=Chiller.Power"}}
# interlocks: {fire: {node: "nsu=urn:example:bms;s=Fire.Alarm"}}
