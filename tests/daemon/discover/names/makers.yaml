# Units named for their make, with the maker's own point names.
temperature_unit: F
rack_power_unit: W
running_states: [off, on, standby]
points:
  inlet: "DCIM/{row}.{place:02}/Rack Inlet Temperature {inlet}"
  inlet_humidity: "DCIM/{row}.{place:02}/Rack Inlet Humidity {inlet}"
  rack_power: "DCIM/{row}.{place:02}/PDU Total Input Power"
  supply: "Liebert_CW_{unit}/Supply Air Temperature"
  return: "Liebert_CW_{unit}/Return Air Temperature"
  return_humidity: "Liebert_CW_{unit}/Return Humidity"
  crac_power: "Liebert_CW_{unit}/System Input Power"
  running: "Liebert_CW_{unit}/Unit Operating State"
  supply_setpoint: "Liebert_CW_{unit}/Supply Air Temperature Set Point"
  return_setpoint: "Liebert_CW_{unit}/Return Air Temperature Set Point"
  fan_setpoint: "Liebert_CW_{unit}/Fan Speed Manual Set Point"
  humidity_setpoint: "Liebert_CW_{unit}/Humidity Set Point"
others:
  "Liebert_CW_{unit}/Supply Air Over Temperature": "off"
  "Liebert_CW_{unit}/High Return Air Temperature Threshold": "100 F"
  "Liebert_CW_{unit}/Air Temperature Dead Band": "2 F"
  "Liebert_CW_{unit}/Cooling Control Temperature": "65 F"
  "Liebert_CW_{unit}/Today's High Air Temperature": "88 F"
  "Liebert_CW_{unit}/Supply Chilled Water Temperature": "50 F"
  "Liebert_CW_{unit}/Return Dew Point": "50 F"
