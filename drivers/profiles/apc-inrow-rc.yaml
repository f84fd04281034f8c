description: APC InRow RC, second generation, 300 mm
source: APC's InRow RC register map. Untested on hardware.
driver: modbus
device: {timeout_s: 4}    # a large read can take 2 s
points:
  # The sensors' registers could not be verified: give them in the site file.
  supply_setpoint: {holding: 7, type: int32, scale: 0.1, unit: F}
