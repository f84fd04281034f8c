description: Liebert iCOM v4 (CW, DS, PeX) through an IntelliSlot card
source: Liebert IntelliSlot Modbus reference guides and the OpenComms manual. Untested on hardware.
driver: modbus
points:
  # A register's number in the manual is its address here plus 30001 or 40001.
  # The supply and return sensors' registers could not be verified: give them in the site file.
  humidity: {input: 129, type: uint16, scale: 0.1}
  running: {input: 99, type: uint16, on_when: [1]}        # 0 is off and 2 is standby
  alarm: {input: 101, type: uint16, on_when: [16, 32]}    # with an alarm, or abnormal

  # One setpoint serves supply or return air: the panel's control sensor says which. Look before you choose.
  # A holding register only echoes the last write, so the live value comes from the input register.
  supply_setpoint: &air_setpoint
    {holding: 22, type: int16, scale: 0.1, readback: {input: 22, type: int16, scale: 0.1}}
  return_setpoint: *air_setpoint
  # The fan's highest speed: the unit's own loop may run it slower.
  fan_setpoint: {holding: 18, type: uint16, readback: {input: 18, type: uint16}}
  humidity_setpoint: {holding: 26, type: uint16, readback: {input: 26, type: uint16}}

  remote_5: {input: 554, type: int16, scale: 0.1}
  remote_6: {input: 555, type: int16, scale: 0.1}
  remote_7: {input: 556, type: int16, scale: 0.1}
  remote_8: {input: 557, type: int16, scale: 0.1}
  remote_9: {input: 558, type: int16, scale: 0.1}
  remote_10: {input: 559, type: int16, scale: 0.1}
