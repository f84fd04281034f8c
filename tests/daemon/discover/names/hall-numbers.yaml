# The hall's number inside every owner's.
temperature_unit: F
heights: [LWR, MID, UPR]
points:
  inlet: "EMS/DH-4/CAB 4-{row}-{place:02}/INTAKE TEMP {height}"
  inlet_humidity: "EMS/DH-4/CAB 4-{row}-{place:02}/INTAKE %RH {height}"
  rack_power: "EMS/DH-4/CAB 4-{row}-{place:02}/KW DEMAND"
  supply: "EMS/DH-4/AHU-4-{unit:02}/DISCH TEMP"
  return: "EMS/DH-4/AHU-4-{unit:02}/RTN TEMP"
  return_humidity: "EMS/DH-4/AHU-4-{unit:02}/RTN %RH"
  crac_power: "EMS/DH-4/AHU-4-{unit:02}/VFD KW"
  running: "EMS/DH-4/AHU-4-{unit:02}/SUP FAN STATUS"
  supply_setpoint: "EMS/DH-4/AHU-4-{unit:02}/DISCH TEMP SETPT"
  return_setpoint: "EMS/DH-4/AHU-4-{unit:02}/RTN TEMP SETPT"
  fan_setpoint: "EMS/DH-4/AHU-4-{unit:02}/SUP FAN SPEED CMD"
  humidity_setpoint: "EMS/DH-4/AHU-4-{unit:02}/RTN %RH SETPT"
others:
  "EMS/DH-4/CAB 4-{row}-{place:02}/EXHAUST TEMP": "96 F"
  "EMS/DH-4/AHU-4-{unit:02}/SUP FAN START": "off"
  "EMS/DH-4/AHU-4-{unit:02}/DISCH STATIC": "25 Pa"
  "EMS/DH-4/AHU-4-{unit:02}/COIL LVG TEMP": "60 F"
  "EMS/DH-4/AHU-4-{unit:02}/OA DMPR POS": "0 %"
  "EMS/DH-4/AHU-4-{unit:02}/DISCH LOW LIMIT": "45 F"
