# A power strip in each rack with its probes, and in-row units.
rack_power_unit: W
heights: [Bottom Front, Middle Front, Top Front]
points:
  inlet: "Devices/rpdu-{row}{place:02}-a/External Sensors/Temperature {inlet} | {height}"
  inlet_humidity: "Devices/rpdu-{row}{place:02}-a/External Sensors/Relative Humidity {inlet} | {height}"
  rack_power: "Devices/rpdu-{row}{place:02}-a/Inlet I1/Active Power"
  supply: "Devices/InRow-{unit}/Unit/Supply Air Temp"
  return: "Devices/InRow-{unit}/Unit/Return Air Temp"
  return_humidity: "Devices/InRow-{unit}/Unit/Return Humidity"
  crac_power: "Devices/InRow-{unit}/Unit/Unit Power"
  running: "Devices/InRow-{unit}/Unit/Operating State"
  supply_setpoint: "Devices/InRow-{unit}/Setpoints/Supply Air"
  return_setpoint: "Devices/InRow-{unit}/Setpoints/Return Air"
  fan_setpoint: "Devices/InRow-{unit}/Setpoints/Fan Speed"
  humidity_setpoint: "Devices/InRow-{unit}/Setpoints/Humidity"
others:
  "Devices/rpdu-{row}{place:02}-a/Outlet 1/Active Power": "300 W"
  "Devices/rpdu-{row}{place:02}-a/Inlet I1/RMS Current": "16 A"
  "Devices/InRow-{unit}/Unit/Max Rack Inlet Temp": "24 C"
  "Devices/InRow-{unit}/Unit/Entering Fluid Temp": "12 C"
