# Wireless nodes by serial number, placed by their descriptions.
heights: [bottom, middle, top]
points:
  inlet: "WSN_00A3F{rack:03}_CH{inlet} | Row {row} Rack {place} front {height}"
  inlet_humidity: "WSN_00A3F{rack:03}_RH{inlet} | Row {row} Rack {place} front {height} RH"
  rack_power: "BCM{row_number}_CKT{place:02}_KW | Row {row} Rack {place} power"
  supply: "FWU{unit}_AI1 | Fan wall {unit} supply air temp"
  return: "FWU{unit}_AI2 | Fan wall {unit} return air temp"
  return_humidity: "FWU{unit}_AI3 | Fan wall {unit} return RH"
  crac_power: "FWU{unit}_AI4 | Fan wall {unit} power"
  running: "FWU{unit}_BI1 | Fan wall {unit} running"
  supply_setpoint: "FWU{unit}_AV1 | Fan wall {unit} supply air temp setpoint"
  return_setpoint: "FWU{unit}_AV1 | Fan wall {unit} return air temp setpoint"
  fan_setpoint: "FWU{unit}_AV2 | Fan wall {unit} fan speed setpoint"
  humidity_setpoint: "FWU{unit}_AV3 | Fan wall {unit} RH setpoint"
others:
  "WSN_00A3F{rack:03}_CH4 | Row {row} Rack {place} rear top": "36 C"
  "WSN_00A3F{rack:03}_RSSI | Row {row} Rack {place} signal": "60 %"
  "FWU{unit}_AI5 | Fan wall {unit} entering water temp": "12 C"
