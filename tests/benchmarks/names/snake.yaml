# Lower case with underscores, the quantity last, and no units.
states_units: false
heights: [low, mid, up]
points:
  inlet: "hall_a_rack_{row}_{place}_{height}_cold_side_temp"
  inlet_humidity: "hall_a_rack_{row}_{place}_{height}_cold_side_rh"
  rack_power: "hall_a_rack_{row}_{place}_active_power"
  supply: "hall_a_crah_{unit}_supply_temp"
  return: "hall_a_crah_{unit}_return_temp"
  return_humidity: "hall_a_crah_{unit}_return_rh"
  crac_power: "hall_a_crah_{unit}_active_power"
  running: "hall_a_crah_{unit}_is_on"
  supply_setpoint: "hall_a_crah_{unit}_supply_temp_sp"
  return_setpoint: "hall_a_crah_{unit}_return_temp_sp"
  fan_setpoint: "hall_a_crah_{unit}_fan_speed_sp"
  humidity_setpoint: "hall_a_crah_{unit}_return_rh_sp"
others:
  "hall_a_rack_{row}_{place}_up_hot_side_temp": "36 C"
  "hall_a_crah_{unit}_water_in_temp": "12 C"
  "hall_a_crah_{unit}_supply_temp_error": "0 C"
