# Reference designations with equals and plus signs.
heights: [B01, B02, B03]
points:
  inlet: "=DC1+H1-R{row_number:02}.{place:02}.{height}.TempIn"
  inlet_humidity: "=DC1+H1-R{row_number:02}.{place:02}.{height}.HumIn"
  rack_power: "=DC1+H1-R{row_number:02}.{place:02}.P01.Pwr"
  supply: "=DC1+H1-AHU{unit:02}.B01.TempSup"
  return: "=DC1+H1-AHU{unit:02}.B02.TempRet"
  return_humidity: "=DC1+H1-AHU{unit:02}.B02.HumRet"
  crac_power: "=DC1+H1-AHU{unit:02}.P01.Pwr"
  running: "=DC1+H1-AHU{unit:02}.M01.Run"
  supply_setpoint: "=DC1+H1-AHU{unit:02}.Ctl.TempSupSet"
  return_setpoint: "=DC1+H1-AHU{unit:02}.Ctl.TempRetSet"
  fan_setpoint: "=DC1+H1-AHU{unit:02}.M01.SpeedSet"
  humidity_setpoint: "=DC1+H1-AHU{unit:02}.Ctl.HumSet"
others:
  "=DC1+H1-R{row_number:02}.{place:02}.B04.TempOut": "36 C"
  "=DC1+H1-AHU{unit:02}.B03.TempWaterSup": "12 C"
  "=DC1+H1-AHU{unit:02}.M01.Current": "12 A"
