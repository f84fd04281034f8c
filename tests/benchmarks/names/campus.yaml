# A campus's hierarchy, with an office floor on the same system.
temperature_unit: F
heights: [Bottom, Center, Top]
points:
  inlet: "Campus.BldgC.Level2.DataCtr.Row{row}.Rack{place}.{height}InletAirTemp"
  inlet_humidity: "Campus.BldgC.Level2.DataCtr.Row{row}.Rack{place}.{height}InletAirHumidity"
  rack_power: "Campus.BldgC.Level2.DataCtr.Row{row}.Rack{place}.ITPower"
  supply: "Campus.BldgC.Level2.DataCtr.CRAC_C2_{unit}.DischargeAirTemp"
  return: "Campus.BldgC.Level2.DataCtr.CRAC_C2_{unit}.ReturnAirTemp"
  return_humidity: "Campus.BldgC.Level2.DataCtr.CRAC_C2_{unit}.ReturnAirHumidity"
  crac_power: "Campus.BldgC.Level2.DataCtr.CRAC_C2_{unit}.UnitPower"
  running: "Campus.BldgC.Level2.DataCtr.CRAC_C2_{unit}.SupplyFanStatus"
  supply_setpoint: "Campus.BldgC.Level2.DataCtr.CRAC_C2_{unit}.DischargeAirTempSetpt"
  return_setpoint: "Campus.BldgC.Level2.DataCtr.CRAC_C2_{unit}.ReturnAirTempSetpt"
  fan_setpoint: "Campus.BldgC.Level2.DataCtr.CRAC_C2_{unit}.SupplyFanVFDSpeedCmd"
  humidity_setpoint: "Campus.BldgC.Level2.DataCtr.CRAC_C2_{unit}.ReturnAirHumiditySetpt"
others:
  "Campus.BldgC.Level2.DataCtr.Row{row}.Rack{place}.TopExhaustAirTemp": "96 F"
  "Campus.BldgC.Level3.VAV_3_{unit}.DischargeAirTemp": "56 F"
  "Campus.BldgC.Level3.VAV_3_{unit}.ZoneTemp": "72 F"
  "Campus.BldgC.Roof.RTU_{unit}.DischargeAirTempSetpt": "55 F"
  "Campus.BldgC.Level2.UPSRoom.SpaceTemp": "72 F"
  "Campus.BldgC.Level2.DataCtr.CRAC_C2_{unit}.HumidifierCmd": "off"
