description: APC InRow RC, second generation, 300 mm
source: APC's InRow RC register map. Untested on hardware.
driver: modbus
device: {timeout_s: 4}    # a large read can take 2 s
points:
  # The sensors' registers could not be verified: give them in the site file.
  # This register is group data: every unit of a cooling group shows, and follows, a write to any one of them.
  supply_setpoint: {holding: 7, type: int32, scale: 0.1, unit: F, group_wide: true}
