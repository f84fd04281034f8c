# A server's interfaces and folders, with a gateway for each row.
heights: [Lower, Centre, Upper]
running_states: [Inactive, Active]
points:
  inlet: "Server 1/Modbus Interface/Gateway {row_number}/Enclosure {row}{place:02}/Inputs/{height} Inlet Temperature"
  inlet_humidity: "Server 1/Modbus Interface/Gateway {row_number}/Enclosure {row}{place:02}/Inputs/{height} Inlet Humidity"
  rack_power: "Server 1/Modbus Interface/Gateway {row_number}/Enclosure {row}{place:02}/Values/Real Power"
  supply: "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/IO/Supply Air Temperature Sensor"
  return: "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/IO/Return Air Temperature Sensor"
  return_humidity: "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/IO/Return Air Humidity Sensor"
  crac_power: "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/Metering/Real Power"
  running: "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/IO/Fan Run Status"
  supply_setpoint: "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/Variables/Supply Air Setpoint"
  return_setpoint: "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/Variables/Return Air Setpoint"
  fan_setpoint: "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/Variables/Fan Speed Setpoint"
  humidity_setpoint: "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/Variables/Humidity Setpoint"
others:
  "Server 1/Modbus Interface/Gateway {row_number}/Enclosure {row}{place:02}/Inputs/Outlet Temperature": "36 C"
  "Server 1/Modbus Interface/Gateway {row_number}/Enclosure {row}{place:02}/Alarms/Inlet Temperature High": "off"
  "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/Variables/Supply Air Calculated Setpoint": "18 C"
  "Server 1/BACnet Interface/Application/HVAC/CRAH {unit:02}/Variables/Supply Air Setpoint Offset": "0 C"
