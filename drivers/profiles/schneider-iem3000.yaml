description: Schneider iEM3000 series meter
source: The register map in volkszaehler/mbmd. Untested on hardware.
driver: modbus
points:
  power: {holding: 3059, type: float32, unit: kW}
