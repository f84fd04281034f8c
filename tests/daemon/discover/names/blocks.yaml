# Each point a block of a program, with its value one level down.
states_units: false
heights: [Btm, Mid, Top]
points:
  inlet: "Hall3/Racks/{row}_{place:02}/TempIn{height}/PV"
  inlet_humidity: "Hall3/Racks/{row}_{place:02}/HumIn{height}/PV"
  rack_power: "Hall3/Racks/{row}_{place:02}/Power/PV"
  supply: "Hall3/CRAH/{unit:02}/SupplyTemp/PV"
  return: "Hall3/CRAH/{unit:02}/ReturnTemp/PV"
  return_humidity: "Hall3/CRAH/{unit:02}/ReturnHum/PV"
  crac_power: "Hall3/CRAH/{unit:02}/Power/PV"
  running: "Hall3/CRAH/{unit:02}/Fan/Running"
  supply_setpoint: "Hall3/CRAH/{unit:02}/SupplyTemp/SP"
  return_setpoint: "Hall3/CRAH/{unit:02}/ReturnTemp/SP"
  fan_setpoint: "Hall3/CRAH/{unit:02}/Fan/SpeedSP"
  humidity_setpoint: "Hall3/CRAH/{unit:02}/ReturnHum/SP"
others:
  "Hall3/Racks/{row}_{place:02}/TempInTop/HH": "32 C"
  "Hall3/Racks/{row}_{place:02}/TempInTop/H": "27 C"
  "Hall3/Racks/{row}_{place:02}/TempInTop/Quality": "192 h"
  "Hall3/CRAH/{unit:02}/SupplyTemp/L": "12 C"
  "Hall3/CRAH/{unit:02}/SupplyTemp/OP": "40 %"
