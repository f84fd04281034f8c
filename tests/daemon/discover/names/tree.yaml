# A site's tree, with the row's number inside each cabinet's.
heights: [Low, Mid, High]
running_states: [Unit Off, Unit On, Unit Standby]
points:
  inlet: "/Site/DataHall-B/IT/Row-{row_number:02}/Cab-{row_number:02}{place:02}/ColdAisleTemp_{height}"
  inlet_humidity: "/Site/DataHall-B/IT/Row-{row_number:02}/Cab-{row_number:02}{place:02}/ColdAisleRH_{height}"
  rack_power: "/Site/DataHall-B/IT/Row-{row_number:02}/Cab-{row_number:02}{place:02}/TotalKW"
  supply: "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/DischAirTemp"
  return: "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/RtnAirTemp"
  return_humidity: "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/RtnAirHum"
  crac_power: "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/ElecPwr"
  running: "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/UnitStatus"
  supply_setpoint: "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/DischAirTempStpt"
  return_setpoint: "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/RtnAirTempStpt"
  fan_setpoint: "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/FanSpdRef"
  humidity_setpoint: "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/HumStpt"
others:
  "/Site/DataHall-B/IT/Row-{row_number:02}/Cab-{row_number:02}{place:02}/HotAisleTemp": "36 C"
  "/Site/DataHall-B/IT/Row-{row_number:02}/Cab-{row_number:02}{place:02}/DeltaT": "13 C"
  "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/DischAirTempHiLim": "27 C"
  "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/ChwSupTemp": "12 C"
  "/Site/DataHall-B/Mechanical/CRAH-B{unit:02}/DirtyFilter": "off"
  "/Site/DataHall-B/Electrical/UPS-B1/BattTemp": "24 C"
