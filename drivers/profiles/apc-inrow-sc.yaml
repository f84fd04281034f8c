description: APC InRow SC
source: APC's InRow SC register map. Untested on hardware.
driver: modbus
device: {timeout_s: 4}    # a large read can take 2 s
points:
  # The map says tenths of °F. If `check` shows otherwise, override with `unit: C`.
  supply: {holding: 94, type: int32, scale: 0.1, unit: F}
  return: {holding: 96, type: int32, scale: 0.1, unit: F}
  inlet: {holding: 92, type: int32, scale: 0.1, unit: F}
  supply_setpoint: {holding: 3, type: int32, scale: 0.1, unit: F}
