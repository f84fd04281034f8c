# A PLC's arrays of structures, with a type prefix on each name, and no units.
states_units: false
points:
  inlet: "GVL_Racks/aRack[{rack}]/arInletTemp[{inlet}]"
  inlet_humidity: "GVL_Racks/aRack[{rack}]/arInletHum[{inlet}]"
  rack_power: "GVL_Racks/aRack[{rack}]/rPower_kW"
  supply: "GVL_Cooling/aCRAH[{unit}]/rSupplyTemp"
  return: "GVL_Cooling/aCRAH[{unit}]/rReturnTemp"
  return_humidity: "GVL_Cooling/aCRAH[{unit}]/rReturnHum"
  crac_power: "GVL_Cooling/aCRAH[{unit}]/rPower_kW"
  running: "GVL_Cooling/aCRAH[{unit}]/xRunning"
  supply_setpoint: "GVL_Cooling/aCRAH[{unit}]/rSupplyTempSet"
  return_setpoint: "GVL_Cooling/aCRAH[{unit}]/rReturnTempSet"
  fan_setpoint: "GVL_Cooling/aCRAH[{unit}]/rFanSpeedSet"
  humidity_setpoint: "GVL_Cooling/aCRAH[{unit}]/rHumSet"
others:
  "GVL_Racks/aRack[{rack}]/rOutletTemp": "35 C"
  "GVL_Racks/aRack[{rack}]/rInletTempRaw": "2210 C"
  "GVL_Cooling/aCRAH[{unit}]/xStartReq": "off"
  "GVL_Cooling/aCRAH[{unit}]/PID/rKp": "2 h"
  "GVL_Cooling/aCRAH[{unit}]/rSupplyTempFilt": "18 C"
