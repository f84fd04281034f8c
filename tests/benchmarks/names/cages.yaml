# Cabinets by cage, and units named only as modules.
temperature_unit: F
heights: [2ft, 4ft, 6ft]
running_states: [Idle, Cooling, Fault]
points:
  inlet: "Cage {row_number} Cabinet {place:04}/Cold Aisle Temperature {height}"
  inlet_humidity: "Cage {row_number} Cabinet {place:04}/Cold Aisle Humidity {height}"
  rack_power: "Cage {row_number} Cabinet {place:04}/Cabinet Draw"
  supply: "Mod{unit}-Cooling/Supply Temperature"
  return: "Mod{unit}-Cooling/Return Temperature"
  return_humidity: "Mod{unit}-Cooling/Return Humidity"
  crac_power: "Mod{unit}-Cooling/Power"
  running: "Mod{unit}-Cooling/Status"
  supply_setpoint: "Mod{unit}-Cooling/Supply Temperature Target"
  return_setpoint: "Mod{unit}-Cooling/Return Temperature Target"
  fan_setpoint: "Mod{unit}-Cooling/Fan Target"
  humidity_setpoint: "Mod{unit}-Cooling/Humidity Target"
others:
  "Cage {row_number} Cabinet {place:04}/Hot Aisle Temperature": "96 F"
  "Cage {row_number} Cabinet {place:04}/Contracted Power": "10 kW"
  "Cage {row_number} Cabinet {place:04}/SLA Temperature": "80 F"
