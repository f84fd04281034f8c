# Names typed as phrases, with the owner at the end or in the middle.
heights: [floor level, waist height, top of door]
points:
  inlet: "Inlet temperature of cabinet {row}-{place} ({height})"
  inlet_humidity: "Inlet humidity of cabinet {row}-{place} ({height})"
  rack_power: "Power draw, cabinet {row}-{place}"
  supply: "Cooling unit #{unit} - delivery air temperature"
  return: "Cooling unit #{unit} - return air temperature"
  return_humidity: "Cooling unit #{unit} - return air humidity"
  crac_power: "Power draw, cooling unit #{unit}"
  running: "Cooling unit #{unit} is running"
  supply_setpoint: "Desired supply temperature for cooling unit #{unit}"
  return_setpoint: "Desired return temperature for cooling unit #{unit}"
  fan_setpoint: "Desired fan speed for cooling unit #{unit}"
  humidity_setpoint: "Desired humidity for cooling unit #{unit}"
others:
  "Exhaust temperature of cabinet {row}-{place}": "35 C"
  "Door of cabinet {row}-{place} is open": "off"
  "Cooling unit #{unit} - chilled water entering temperature": "12 C"
