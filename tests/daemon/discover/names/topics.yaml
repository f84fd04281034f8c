# A message broker's topics, with the unit at the end of the name.
states_units: false
rack_power_unit: W
heights: [low, middle, high]
points:
  inlet: "dc/room1/racks/rack-{rack:03}/sensors/front-{height}/temperature_c"
  inlet_humidity: "dc/room1/racks/rack-{rack:03}/sensors/front-{height}/humidity_pct"
  rack_power: "dc/room1/racks/rack-{rack:03}/pdu/power_w"
  supply: "dc/room1/cooling/crac-{unit}/air/supply/temperature_c"
  return: "dc/room1/cooling/crac-{unit}/air/return/temperature_c"
  return_humidity: "dc/room1/cooling/crac-{unit}/air/return/humidity_pct"
  crac_power: "dc/room1/cooling/crac-{unit}/electrical/power_kw"
  running: "dc/room1/cooling/crac-{unit}/state/on"
  supply_setpoint: "dc/room1/cooling/crac-{unit}/config/supply_target_c"
  return_setpoint: "dc/room1/cooling/crac-{unit}/config/return_target_c"
  fan_setpoint: "dc/room1/cooling/crac-{unit}/config/fan_target_pct"
  humidity_setpoint: "dc/room1/cooling/crac-{unit}/config/humidity_target_pct"
others:
  "dc/room1/racks/rack-{rack:03}/sensors/back-high/temperature_c": "36 C"
  "dc/room1/racks/rack-{rack:03}/pdu/energy_kwh": "4000 h"
  "dc/room1/cooling/crac-{unit}/water/supply/temperature_c": "12 C"
  "dc/room1/cooling/crac-{unit}/config/supply_alarm_c": "28 C"
