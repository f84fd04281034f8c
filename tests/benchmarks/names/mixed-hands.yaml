# Each kind of point added by another contractor, in another style.
rack_power_unit: W
points:
  inlet: "ENV-RK{row}{place:02}-TS{inlet}-INLET"
  inlet_humidity: "Humidity_Rack_{row}{place}_{inlet}"
  rack_power: "epms/rack {row}-{place:02}/real power"
  supply: "CRAH{unit:02}_SaTmp"
  return: "CRAH-{unit} Return Temp"
  return_humidity: "CRAH{unit:02}_RaHum"
  crac_power: "epms/crah {unit}/real power"
  running: "CRAH{unit:02}_SfSts"
  supply_setpoint: "CRAH{unit:02}_SaTmpSpt"
  return_setpoint: "CRAH{unit:02}_RaTmpSpt"
  fan_setpoint: "CRAH{unit:02}_SfSpdSpt"
  humidity_setpoint: "CRAH{unit:02}_RaHumSpt"
others:
  "ENV-RK{row}{place:02}-TS4-OUTLET": "36 C"
  "CRAH{unit:02}_SaTmp_OLD": "18 C"
  "CRAH{unit:02}_SaTmpSpt_Min": "16 C"
  "epms/ups 1/real power": "900 kW"
