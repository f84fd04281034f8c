# Camel case deep in a supervisor's tree, with the unit's name repeated.
temperature_unit: F
heights: [Lwr, Ctr, Upr]
points:
  inlet: "Drivers/ModbusNetwork/Pod{row_number}/points/Cab{place}InletTemp{height}"
  inlet_humidity: "Drivers/ModbusNetwork/Pod{row_number}/points/Cab{place}InletRH{height}"
  rack_power: "Drivers/ModbusNetwork/Pod{row_number}/points/Cab{place}RealPwr"
  supply: "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuSaTemp"
  return: "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuRaTemp"
  return_humidity: "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuRaRH"
  crac_power: "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuKw"
  running: "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuSaFanSts"
  supply_setpoint: "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuSaTempSPt"
  return_setpoint: "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuRaTempSPt"
  fan_setpoint: "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuSaFanSpdCmd"
  humidity_setpoint: "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuRaRHSp"
others:
  "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuMaTemp": "70 F"
  "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuSaFanCmd": "off"
  "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuSaPress": "25 Pa"
  "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuSaPressSp": "25 Pa"
  "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuSaRH": "55 %RH"
  "Drivers/BacnetNetwork/AHU{unit}/points/AHU{unit}ahuOaDamper": "0 %"
  "Drivers/ModbusNetwork/Pod{row_number}/points/Cab{place}ExhTemp": "95 F"
