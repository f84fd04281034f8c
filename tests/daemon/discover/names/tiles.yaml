# Racks by floor tile alone, and units by a short code of the site's own.
temperature_unit: F
heights: [B, M, T]
points:
  inlet: "2F-A{row}{place:02}-IAT-{height}"
  inlet_humidity: "2F-A{row}{place:02}-IAH-{height}"
  rack_power: "2F-A{row}{place:02}-KW"
  supply: "2F-CU{unit}-SAT"
  return: "2F-CU{unit}-RAT"
  return_humidity: "2F-CU{unit}-RARH"
  crac_power: "2F-CU{unit}-KW"
  running: "2F-CU{unit}-STAT"
  supply_setpoint: "2F-CU{unit}-SAT-SP"
  return_setpoint: "2F-CU{unit}-RAT-SP"
  fan_setpoint: "2F-CU{unit}-FAN-SP"
  humidity_setpoint: "2F-CU{unit}-RH-SP"
others:
  "2F-A{row}{place:02}-EAT": "96 F"
  "2F-CU{unit}-EWT": "50 F"
  "2F-CU{unit}-LWT": "60 F"
  "2F-CU{unit}-ENA": "off"
