# Objects named only by their number, with a typed description.
heights: [lower, middle, upper]
running_states: [Stop, Run]
points:
  inlet: "ANALOG_INPUT_{rack}0{inlet} | cab {row}{place} {height} front temp"
  inlet_humidity: "ANALOG_INPUT_{rack}1{inlet} | cab {row}{place} {height} front humidity"
  rack_power: "ANALOG_INPUT_{rack}20 | cab {row}{place} kW"
  supply: "ANALOG_INPUT_9{unit}001 | A/C {unit} supply temp"
  return: "ANALOG_INPUT_9{unit}002 | A/C {unit} return temp"
  return_humidity: "ANALOG_INPUT_9{unit}003 | A/C {unit} return humidity"
  crac_power: "ANALOG_INPUT_9{unit}004 | A/C {unit} kW"
  running: "MULTI_STATE_INPUT_{unit} | A/C {unit} status"
  supply_setpoint: "ANALOG_VALUE_{unit}1 | A/C {unit} supply temp setpoint"
  return_setpoint: "ANALOG_VALUE_{unit}1 | A/C {unit} return temp setpoint"
  fan_setpoint: "ANALOG_VALUE_{unit}2 | A/C {unit} fan setpoint"
  humidity_setpoint: "ANALOG_VALUE_{unit}3 | A/C {unit} humidity setpoint"
others:
  "ANALOG_INPUT_{rack}30 | cab {row}{place} rear temp": "36 C"
  "ANALOG_VALUE_{unit}4 | A/C {unit} high temp alarm setpoint": "30 C"
