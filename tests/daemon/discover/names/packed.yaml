# Sixteen characters with no separators, as on an old controller.
temperature_unit: F
heights: [B, M, T]
points:
  inlet: "DC1RK{rack:03}INT{height}"
  inlet_humidity: "DC1RK{rack:03}INH{height}"
  rack_power: "DC1RK{rack:03}KW"
  supply: "DC1CRAC{unit:02}SAT"
  return: "DC1CRAC{unit:02}RAT"
  return_humidity: "DC1CRAC{unit:02}RAH"
  crac_power: "DC1CRAC{unit:02}KW"
  running: "DC1CRAC{unit:02}SFSTS"
  supply_setpoint: "DC1CRAC{unit:02}SATSPT"
  return_setpoint: "DC1CRAC{unit:02}RATSPT"
  fan_setpoint: "DC1CRAC{unit:02}SFSPDCMD"
  humidity_setpoint: "DC1CRAC{unit:02}RAHSPT"
others:
  "DC1RK{rack:03}EXT": "95 F"
  "DC1CRAC{unit:02}SFSS": "off"
  "DC1CRAC{unit:02}SATLL": "50 F"
