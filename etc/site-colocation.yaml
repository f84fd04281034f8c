# A colocation hall on BACnet/IP, with every lever. docs/operate/levers.md explains them, and
# docs/reference/site-file.md has every key.
# Change the addresses, then run `coolward check -c` on this file: it reads and never writes.
# As it stands, it matches `coolward sim serve --room hall:36x12+colocation`, against which you can rehearse it.
name: colocation
mode: shadow                     # reads, proposes and never writes; `control` writes
cooling: chilled-water           # for the units that do not say otherwise
limits: {redline_c: 27, allowable_c: 32}

devices:
  bms: {driver: bacnet, host: 127.0.0.1, port: 47808}

groups:
  # The BMS drives these fans to hold the floor's pressure, and keeps two of the units on standby, in turn.
  # coolward moves the loop's setpoint and leaves the fans to it.
  floor:
    units: [crah-1, crah-2, crah-3, crah-4, crah-5, crah-6, crah-7, crah-8]
    min_running: 6
    pressure: {object: AI310}
    pressure_setpoint: {object: AV351, min_pa: 10, max_pa: 30, fallback_pa: 20}

water:
  supply: {object: AI301}
  # The water may serve loads that coolward cannot see. `max_c` is the warmest that all of them can work with.
  supply_setpoint: {object: AV352, min_c: 7, max_c: 15, fallback_c: 7}

# The water's gain is learned from this meter, which has the chillers, their pumps and the units on it.
meters: {cooling: {object: AI288}}
# With free cooling, the gain depends on the weather, so wire the outdoor air too:
# outdoor: {dry_bulb: {object: AI30}}

watched:                         # read and alarmed, and never written
  cdu-1: {supply: {object: AI319}, return: {object: AI320}, power: {object: AI321}, alarm: {object: BI322}}

cracs:
  crah-1:
    fan_kw: 3.4                  # at full speed
    airflow_m3s: 4.1
    supply: {object: AI252}
    return: {object: AI264}
    running: {object: BI289}
    fan: {object: AI311}
    valve: {object: AI302}
    supply_setpoint: {object: AV323, min_c: 16, max_c: 27, fallback_c: 18}
  crah-2:
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI253}
    return: {object: AI265}
    running: {object: BI290}
    fan: {object: AI312}
    valve: {object: AI303}
    supply_setpoint: {object: AV324, min_c: 16, max_c: 27, fallback_c: 18}
  crah-3:
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI255}
    return: {object: AI267}
    running: {object: BI292}
    fan: {object: AI313}
    valve: {object: AI304}
    supply_setpoint: {object: AV326, min_c: 16, max_c: 27, fallback_c: 18}
  crah-4:
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI256}
    return: {object: AI268}
    running: {object: BI293}
    fan: {object: AI314}
    valve: {object: AI305}
    supply_setpoint: {object: AV327, min_c: 16, max_c: 27, fallback_c: 18}
  crah-5:
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI258}
    return: {object: AI270}
    running: {object: BI295}
    fan: {object: AI315}
    valve: {object: AI306}
    supply_setpoint: {object: AV329, min_c: 16, max_c: 27, fallback_c: 18}
  crah-6:
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI259}
    return: {object: AI271}
    running: {object: BI296}
    fan: {object: AI316}
    valve: {object: AI307}
    supply_setpoint: {object: AV330, min_c: 16, max_c: 27, fallback_c: 18}
  crah-7:
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI261}
    return: {object: AI273}
    running: {object: BI298}
    fan: {object: AI317}
    valve: {object: AI308}
    supply_setpoint: {object: AV332, min_c: 16, max_c: 27, fallback_c: 18}
  crah-8:
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI262}
    return: {object: AI274}
    running: {object: BI299}
    fan: {object: AI318}
    valve: {object: AI309}
    supply_setpoint: {object: AV333, min_c: 16, max_c: 27, fallback_c: 18}
  # Old units with fixed fans. coolward may stop those that the hall can spare, and its fallback is to run them.
  dx-1:
    cooling: dx
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI254}
    return: {object: AI266}
    running: {object: BI291}
    supply_setpoint: {object: AV325, min_c: 16, max_c: 27, fallback_c: 18}
    run_command: {object: BO347}
  dx-2:
    cooling: dx
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI257}
    return: {object: AI269}
    running: {object: BI294}
    supply_setpoint: {object: AV328, min_c: 16, max_c: 27, fallback_c: 18}
    run_command: {object: BO348}
  dx-3:
    cooling: dx
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI260}
    return: {object: AI272}
    running: {object: BI297}
    supply_setpoint: {object: AV331, min_c: 16, max_c: 27, fallback_c: 18}
    run_command: {object: BO349}
  dx-4:
    cooling: dx
    fan_kw: 3.4
    airflow_m3s: 4.1
    supply: {object: AI263}
    return: {object: AI275}
    running: {object: BI300}
    supply_setpoint: {object: AV334, min_c: 16, max_c: 27, fallback_c: 18}
    run_command: {object: BO350}

# One sensor at the top of each rack. For a large hall, list the points in a spreadsheet: see `point_lists`.
racks:
  a01: {row: a, inlets: [{object: AI2}], power: {object: AI216}}
  a02: {row: a, inlets: [{object: AI5}], power: {object: AI217}}
  a03: {row: a, inlets: [{object: AI8}], power: {object: AI218}}
  a04: {row: a, inlets: [{object: AI11}], power: {object: AI219}}
  a05: {row: a, inlets: [{object: AI14}], power: {object: AI220}}
  a06: {row: a, inlets: [{object: AI17}], power: {object: AI221}}
  a07: {row: a, inlets: [{object: AI20}], power: {object: AI222}}
  b01: {row: b, inlets: [{object: AI23}], power: {object: AI223}}
  b02: {row: b, inlets: [{object: AI26}], power: {object: AI224}}
  b03: {row: b, inlets: [{object: AI29}], power: {object: AI225}}
  b04: {row: b, inlets: [{object: AI32}], power: {object: AI226}}
  b05: {row: b, inlets: [{object: AI35}], power: {object: AI227}}
  b06: {row: b, inlets: [{object: AI38}], power: {object: AI228}}
  c01: {row: c, inlets: [{object: AI41}], power: {object: AI229}}
  c02: {row: c, inlets: [{object: AI44}], power: {object: AI230}}
  c03: {row: c, inlets: [{object: AI47}], power: {object: AI231}}
  c04: {row: c, inlets: [{object: AI50}], power: {object: AI232}}
  c05: {row: c, inlets: [{object: AI53}], power: {object: AI233}}
  c06: {row: c, inlets: [{object: AI56}], power: {object: AI234}}
  d01: {row: d, inlets: [{object: AI59}], power: {object: AI235}}
  d02: {row: d, inlets: [{object: AI62}], power: {object: AI236}}
  d03: {row: d, inlets: [{object: AI65}], power: {object: AI237}}
  d04: {row: d, inlets: [{object: AI68}], power: {object: AI238}}
  d05: {row: d, inlets: [{object: AI71}], power: {object: AI239}}
  e01: {row: e, inlets: [{object: AI74}], power: {object: AI240}}
  e02: {row: e, inlets: [{object: AI77}], power: {object: AI241}}
  e03: {row: e, inlets: [{object: AI80}], power: {object: AI242}}
  e04: {row: e, inlets: [{object: AI83}], power: {object: AI243}}
  e05: {row: e, inlets: [{object: AI86}], power: {object: AI244}}
  e06: {row: e, inlets: [{object: AI89}], power: {object: AI245}}
  # This row is on the CDU, which takes most of its heat.
  f01: {row: f, inlets: [{object: AI92}], power: {object: AI246}, liquid_pct: 70}
  f02: {row: f, inlets: [{object: AI95}], power: {object: AI247}, liquid_pct: 70}
  f03: {row: f, inlets: [{object: AI98}], power: {object: AI248}, liquid_pct: 70}
  f04: {row: f, inlets: [{object: AI101}], power: {object: AI249}, liquid_pct: 70}
  f05: {row: f, inlets: [{object: AI104}], power: {object: AI250}, liquid_pct: 70}
  f06: {row: f, inlets: [{object: AI107}], power: {object: AI251}, liquid_pct: 70}
