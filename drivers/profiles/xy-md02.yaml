description: XY-MD02 temperature and humidity sensor
source: The device template in wirenboard/wb-mqtt-serial. Untested on hardware.
driver: modbus
points:
  inlet: {input: 1, type: int16, scale: 0.1}
  humidity: {input: 2, type: uint16, scale: 0.1}
