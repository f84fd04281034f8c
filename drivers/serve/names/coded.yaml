# A gateway's own codes, with the meaning left to the descriptions, and no units.
states_units: false
points:
  inlet: MB1_{rack}_{inlet} | {row}{place:02} inlet temp {inlet}
  inlet_humidity: MB2_{rack}_{inlet} | {row}{place:02} humidity {inlet}
  rack_power: MB3_{rack}_1 | {row}{place:02} kW
  supply: 5002_{unit}_1 | AHU-{unit} discharge air temp
  return: 4291_{unit}_1 | AHU-{unit} return air temp
  return_humidity: 5028_{unit}_1 | AHU-{unit} return air humidity
  crac_power: 5901_{unit}_1 | AHU-{unit} kW
  running: 4123_{unit}_1 | AHU-{unit} supply fan status
  supply_setpoint: 5008_{unit}_1 | AHU-{unit} discharge air temp setpt
  return_setpoint: 5008_{unit}_1 | AHU-{unit} return air temp setpt
  fan_setpoint: 5050_{unit}_1 | AHU-{unit} fan speed cmd
  humidity_setpoint: 5029_{unit}_1 | AHU-{unit} humidity setpt
  cooling_power: MB9_1_1 | cooling kW
others:
  MB4_{rack}_1 | {row}{place:02} outlet temp: 35 C
  5014_{unit}_1 | AHU-{unit} high discharge air temp threshold: 27 C
  5077_{unit}_1 | AHU-{unit} fan run hours: 4000 h
