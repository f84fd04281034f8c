# A tag server's channels, with racks named by floor tile, and no units.
states_units: false
temperature_unit: F
rack_power_unit: W
heights: [Bottom, Middle, Top]
points:
  inlet: "Channel2/Wireless/{row}{row}{place:02}/Cold{height}"
  inlet_humidity: "Channel2/Wireless/{row}{row}{place:02}/RelHum{height}"
  rack_power: "Channel2/Wireless/{row}{row}{place:02}/PowerW"
  supply: "Channel1/CRAH_{unit}/supplyTemperatureF"
  return: "Channel1/CRAH_{unit}/returnTemperatureF"
  return_humidity: "Channel1/CRAH_{unit}/returnHumidityPct"
  crac_power: "Channel1/CRAH_{unit}/power_kw"
  running: "Channel1/CRAH_{unit}/UnitOn"
  supply_setpoint: "Channel1/CRAH_{unit}/supplyTempSetpointF"
  return_setpoint: "Channel1/CRAH_{unit}/returnTempSetpointF"
  fan_setpoint: "Channel1/CRAH_{unit}/fanSpeedCmdPct"
  humidity_setpoint: "Channel1/CRAH_{unit}/humiditySetpointPct"
others:
  "Channel2/Wireless/{row}{row}{place:02}/HotTop": "97 F"
  "Channel2/Wireless/{row}{row}{place:02}/SubfloorTemp": "62 F"
  "Channel2/Wireless/{row}{row}{place:02}/BatteryVolts": "3 V"
  "Channel1/CRAH_{unit}/cool_kw": "120 kW"
  "Channel1/CRAH_{unit}/_System/_Error": "off"
  "Channel1/CRAH_{unit}/_Statistics/_SuccessfulReads": "4000 h"
