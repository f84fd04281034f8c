# A colocation's asset codes, in which the rack is only the last of several numbers.
heights: [L, M, U]
running_states: [Offline, Online, Standby, Manual]
points:
  inlet: "LON3-L2-S4-{row}{place:02}-TEMP-FRONT-{height}"
  inlet_humidity: "LON3-L2-S4-{row}{place:02}-HUM-FRONT-{height}"
  rack_power: "LON3-L2-S4-{row}{place:02}-PWR-KW"
  supply: "LON3-L2-S4-CRAU-{unit:02}-SUPP-AIR-TMP"
  return: "LON3-L2-S4-CRAU-{unit:02}-RTRN-AIR-TMP"
  return_humidity: "LON3-L2-S4-CRAU-{unit:02}-RTRN-AIR-HUM"
  crac_power: "LON3-L2-S4-CRAU-{unit:02}-PWR-KW"
  running: "LON3-L2-S4-CRAU-{unit:02}-OP-STATE"
  supply_setpoint: "LON3-L2-S4-CRAU-{unit:02}-SUPP-AIR-STPNT"
  return_setpoint: "LON3-L2-S4-CRAU-{unit:02}-RTRN-AIR-STPNT"
  fan_setpoint: "LON3-L2-S4-CRAU-{unit:02}-EC-FAN-DMD"
  humidity_setpoint: "LON3-L2-S4-CRAU-{unit:02}-HUM-STPNT"
others:
  "LON3-L2-S4-{row}{place:02}-TEMP-REAR-U": "36 C"
  "LON3-L2-S4-{row}{place:02}-PWR-KVA": "9 kVA"
  "LON3-L2-S4-CRAU-{unit:02}-WTR-DET": "off"
  "LON3-L2-S4-CRAU-{unit:02}-SUPP-AIR-TMP-HH": "30 C"
