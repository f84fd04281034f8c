# References in lower case, with the row in the path and the rack's number in the point.
temperature_unit: F
heights: [bot, mid, top]
points:
  inlet: "#dh2_row_{row}_monitoring/cab{place:02}_{height}_inlet_temp"
  inlet_humidity: "#dh2_row_{row}_monitoring/cab{place:02}_{height}_inlet_rh"
  rack_power: "#dh2_row_{row}_monitoring/cab{place:02}_kw_total"
  supply: "#dh2_crah_{unit}/sa_temp"
  return: "#dh2_crah_{unit}/ra_temp"
  return_humidity: "#dh2_crah_{unit}/ra_humidity"
  crac_power: "#dh2_crah_{unit}/demand_kw"
  running: "#dh2_crah_{unit}/sf_status"
  supply_setpoint: "#dh2_crah_{unit}/sa_temp_stpt"
  return_setpoint: "#dh2_crah_{unit}/ra_temp_stpt"
  fan_setpoint: "#dh2_crah_{unit}/sf_vfd_output"
  humidity_setpoint: "#dh2_crah_{unit}/ra_humidity_stpt"
others:
  "#dh2_row_{row}_monitoring/cab{place:02}_kw_a": "4 kW"
  "#dh2_row_{row}_monitoring/cab{place:02}_kw_b": "4 kW"
  "#dh2_crah_{unit}/eff_sa_temp_stpt": "64 F"
  "#dh2_crah_{unit}/sf_ss": "off"
  "#dh2_crah_{unit}/chws_temp": "50 F"
