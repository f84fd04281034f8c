# The quantity, then the place, then a running number for the sensor.
points:
  inlet: "TMP_CA_{row}{place:02}_{inlet:02}"
  inlet_humidity: "HUM_CA_{row}{place:02}_{inlet:02}"
  rack_power: "KW_PDU_{row}{place:02}"
  supply: "TMP_SA_CRAH_{unit:02}"
  return: "TMP_RA_CRAH_{unit:02}"
  return_humidity: "HUM_RA_CRAH_{unit:02}"
  crac_power: "KW_CRAH_{unit:02}"
  running: "STS_CRAH_{unit:02}"
  supply_setpoint: "SP_TMP_SA_CRAH_{unit:02}"
  return_setpoint: "SP_TMP_RA_CRAH_{unit:02}"
  fan_setpoint: "SP_FAN_CRAH_{unit:02}"
  humidity_setpoint: "SP_HUM_CRAH_{unit:02}"
others:
  "TMP_HA_{row}{place:02}_01": "36 C"
  "TMP_CHWS_CRAH_{unit:02}": "12 C"
  "TMP_COIL_CRAH_{unit:02}": "14 C"
  "ALM_FLT_CRAH_{unit:02}_FILTER": "off"
