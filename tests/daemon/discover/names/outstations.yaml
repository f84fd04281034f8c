# An outstation's and a sensor's numbers, then a label of twenty letters or so.
points:
  inlet: "L1O{row_number}S{place}{inlet} Rack {row}{place} Air In {inlet}"
  inlet_humidity: "L1O{row_number}S{place}{inlet}0 Rack {row}{place} Humidity {inlet}"
  rack_power: "L2O{row_number}S{place} Rack {row}{place} kW"
  supply: "L3O{unit}S1 DFU{unit} Supply Temp"
  return: "L3O{unit}S2 DFU{unit} Return Temp"
  return_humidity: "L3O{unit}S3 DFU{unit} Return RH"
  crac_power: "L3O{unit}S4 DFU{unit} kW"
  running: "L3O{unit}I1 DFU{unit} Run"
  supply_setpoint: "L3O{unit}K1 DFU{unit} Supply Spt"
  return_setpoint: "L3O{unit}K1 DFU{unit} Return Spt"
  fan_setpoint: "L3O{unit}K2 DFU{unit} Fan Spt"
  humidity_setpoint: "L3O{unit}K3 DFU{unit} RH Spt"
others:
  "L1O{row_number}S{place}9 Rack {row}{place} Air Out": "36 C"
  "L3O{unit}S5 DFU{unit} Off Coil Temp": "15 C"
  "L3O{unit}W1 DFU{unit} Enable": "off"
  "L3O{unit}S6 DFU{unit} CHW Rtn Temp": "18 C"
