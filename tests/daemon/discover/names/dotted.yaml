# Dots throughout, with racks known only by a letter and a number.
temperature_unit: F
points:
  inlet: "CHI1.R{rack:03}.T{inlet}.IN"
  inlet_humidity: "CHI1.R{rack:03}.H{inlet}.IN"
  rack_power: "CHI1.R{rack:03}.PWR"
  supply: "CHI1.ACU.{unit:02}.SUP.TMP"
  return: "CHI1.ACU.{unit:02}.RET.TMP"
  return_humidity: "CHI1.ACU.{unit:02}.RET.HUM"
  crac_power: "CHI1.ACU.{unit:02}.PWR"
  running: "CHI1.ACU.{unit:02}.PRF"
  supply_setpoint: "CHI1.ACU.{unit:02}.SUP.STPT"
  return_setpoint: "CHI1.ACU.{unit:02}.RET.STPT"
  fan_setpoint: "CHI1.ACU.{unit:02}.VFD.CMD"
  humidity_setpoint: "CHI1.ACU.{unit:02}.HUM.STPT"
others:
  "CHI1.R{rack:03}.T1.OUT": "96 F"
  "CHI1.ACU.{unit:02}.SS": "off"
  "CHI1.ACU.{unit:02}.LOOPOUT": "40 %"
  "CHI1.RM{unit}01.RMT": "72 F"
