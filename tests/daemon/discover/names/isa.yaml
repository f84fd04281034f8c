# Instrument tags, with the meaning in the descriptions.
heights: [low level, mid level, high level]
running_states: [Stopped, Running, Tripped]
points:
  inlet: "TT-{rack:03}{inlet} | Rack {row}/{place} air on temperature, {height}"
  inlet_humidity: "MT-{rack:03}{inlet} | Rack {row}/{place} air on humidity, {height}"
  rack_power: "JT-{rack:03} | Rack {row}/{place} electrical load"
  supply: "TE-{unit}01 | CCU {unit} air off temperature"
  return: "TE-{unit}02 | CCU {unit} air on temperature"
  return_humidity: "ME-{unit}02 | CCU {unit} air on humidity"
  crac_power: "JT-{unit}003 | CCU {unit} electrical power"
  running: "XS-{unit}01 | CCU {unit} run status"
  supply_setpoint: "TC-{unit}01 | CCU {unit} supply temperature set point"
  return_setpoint: "TC-{unit}02 | CCU {unit} return temperature set point"
  fan_setpoint: "SC-{unit}01 | CCU {unit} fan speed demand"
  humidity_setpoint: "MC-{unit}01 | CCU {unit} humidity set point"
others:
  "TT-{rack:03}9 | Rack {row}/{place} air off temperature": "35 C"
  "TE-{unit}03 | CCU {unit} CHW flow temperature": "12 C"
  "TE-{unit}04 | CCU {unit} CHW return temperature": "18 C"
