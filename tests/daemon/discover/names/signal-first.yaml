# The signal first and the owner last, as in a historian, with no units.
states_units: false
points:
  inlet: "T_intake_{row}{place:02}_{inlet}"
  inlet_humidity: "RH_intake_{row}{place:02}_{inlet}"
  rack_power: "IT_Load_{row}{place:02}"
  supply: "Tsup_crah{unit:02}"
  return: "Tret_crah{unit:02}"
  return_humidity: "RHret_crah{unit:02}"
  crac_power: "P_el_crah{unit:02}"
  running: "run_crah{unit:02}"
  supply_setpoint: "Tsup_set_crah{unit:02}"
  return_setpoint: "Tret_set_crah{unit:02}"
  fan_setpoint: "fan_set_crah{unit:02}"
  humidity_setpoint: "RH_set_crah{unit:02}"
others:
  "T_exhaust_{row}{place:02}": "35 C"
  "Q_cool_crah{unit:02}": "120 kW"
  "Tchw_in_crah{unit:02}": "12 C"
