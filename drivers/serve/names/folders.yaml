# Whole words in a tree of folders, in Fahrenheit and watts. Each row counts its racks from 1.
temperature_unit: F
rack_power_unit: W
heights: [Bottom, Middle, Top]
points:
  inlet: Data Hall 1/Environment/Row {row}/Rack {place}/Front Temp {height}
  inlet_humidity: Data Hall 1/Environment/Row {row}/Rack {place}/Front Humidity {height}
  rack_power: Data Hall 1/Power/Row {row}/Rack {place}/Total Active Power
  supply: Data Hall 1/Cooling/CRAC {unit}/Supply Air Temperature
  return: Data Hall 1/Cooling/CRAC {unit}/Return Air Temperature
  return_humidity: Data Hall 1/Cooling/CRAC {unit}/Return Humidity
  crac_power: Data Hall 1/Power/CRAC {unit}/Power
  running: Data Hall 1/Cooling/CRAC {unit}/Unit Running
  supply_setpoint: Data Hall 1/Cooling/CRAC {unit}/Setpoints/Supply Air Temperature
  return_setpoint: Data Hall 1/Cooling/CRAC {unit}/Setpoints/Return Air Temperature
  fan_setpoint: Data Hall 1/Cooling/CRAC {unit}/Setpoints/Fan Speed
  humidity_setpoint: Data Hall 1/Cooling/CRAC {unit}/Setpoints/Humidity
  cooling_power: Data Hall 1/Power/Total Cooling Power
others:
  Data Hall 1/Environment/Row {row}/Rack {place}/Rear Temp: 94 F
  Data Hall 1/Environment/Row {row}/Rack {place}/Front Dew Point: 50 F
  Data Hall 1/Power/Row {row}/Rack {place}/Feed A Power: 4100 W
  Data Hall 1/Power/Row {row}/Rack {place}/Current: 18 A
  Data Hall 1/Cooling/CRAC {unit}/Cooling Capacity: 64 %
  Data Hall 1/Cooling/CRAC {unit}/Compressor 1 Running: "off"
  Data Hall 1/Cooling/CRAC {unit}/Setpoints/High Return Air Temperature: 100 F
  Offices/AHU 1/Supply Air Temperature: 58 F
  Offices/AHU 1/Supply Air Temperature Setpoint: 58 F
