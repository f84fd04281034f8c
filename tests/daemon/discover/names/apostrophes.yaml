# Short parts joined by apostrophes, with a plain description.
points:
  inlet: "B1'Flr2'Rck{row}{place:02}'TIn{inlet} | Temperature inlet {inlet}"
  inlet_humidity: "B1'Flr2'Rck{row}{place:02}'HuRelIn{inlet} | Relative humidity inlet {inlet}"
  rack_power: "B1'Flr2'Rck{row}{place:02}'PwrEl | Electric power"
  supply: "B1'Flr2'Crah{unit}'TSu | Supply air temperature"
  return: "B1'Flr2'Crah{unit}'TEx | Extract air temperature"
  return_humidity: "B1'Flr2'Crah{unit}'HuRelEx | Extract air relative humidity"
  crac_power: "B1'Flr2'Crah{unit}'PwrEl | Electric power"
  running: "B1'Flr2'Crah{unit}'OpSta | Operating state"
  supply_setpoint: "B1'Flr2'Crah{unit}'SpTSu | Setpoint supply air temperature"
  return_setpoint: "B1'Flr2'Crah{unit}'SpTEx | Setpoint extract air temperature"
  fan_setpoint: "B1'Flr2'Crah{unit}'FanSu'Spd | Fan speed setpoint"
  humidity_setpoint: "B1'Flr2'Crah{unit}'SpHuRel | Setpoint relative humidity"
others:
  "B1'Flr2'Rck{row}{place:02}'TOut | Temperature outlet": "35 C"
  "B1'Flr2'Crah{unit}'Ccl'TFl | Flow temperature": "12 C"
  "B1'Flr2'Crah{unit}'Ccl'TRt | Return temperature": "18 C"
  "B1'Flr2'Crah{unit}'OpModMan | Manual operating mode": "off"
