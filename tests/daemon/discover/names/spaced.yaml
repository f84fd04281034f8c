# Typed with spaces, units in brackets, and no units from the device.
states_units: false
heights: [U6, U22, U40]
points:
  inlet: "Rack {row}{place} - Intake {height} (degC)"
  inlet_humidity: "Rack {row}{place} - Intake {height} (%RH)"
  rack_power: "Rack {row}{place} - Load (kW)"
  supply: "CRAC {unit} - Supply Air (degC)"
  return: "CRAC {unit} - Return Air (degC)"
  return_humidity: "CRAC {unit} - Return Air (%RH)"
  crac_power: "CRAC {unit} - Consumption (kW)"
  running: "CRAC {unit} - Run Feedback"
  supply_setpoint: "CRAC {unit} - Supply Air Set Point (degC)"
  return_setpoint: "CRAC {unit} - Return Air Set Point (degC)"
  fan_setpoint: "CRAC {unit} - Fan Speed Set Point (%)"
  humidity_setpoint: "CRAC {unit} - Humidity Set Point (%RH)"
others:
  "Rack {row}{place} - Exhaust U40 (degC)": "36 C"
  "Rack {row}{place} - Load (A)": "30 A"
  "CRAC {unit} - Net Sensible Cooling (kW)": "120 kW"
  "CRAC {unit} - Run Hours": "4000 h"
