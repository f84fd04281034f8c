description: Eastron SDM630 three-phase meter
source: The register map in volkszaehler/mbmd. Untested on hardware.
driver: modbus
points:
  power: {input: 52, type: float32, unit: W}
