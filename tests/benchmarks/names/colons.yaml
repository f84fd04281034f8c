# Colons throughout, and abbreviations of three letters.
heights: [BOT, MID, TOP]
running_states: [OFF, RUN, STBY]
points:
  inlet: "SIN1:DH03:{row}{place:02}:CLD:TMP:{height}"
  inlet_humidity: "SIN1:DH03:{row}{place:02}:CLD:HUM:{height}"
  rack_power: "SIN1:DH03:{row}{place:02}:PDU:KW"
  supply: "SIN1:DH03:CRAH:{unit:03}:SAT"
  return: "SIN1:DH03:CRAH:{unit:03}:RAT"
  return_humidity: "SIN1:DH03:CRAH:{unit:03}:RRH"
  crac_power: "SIN1:DH03:CRAH:{unit:03}:KWD"
  running: "SIN1:DH03:CRAH:{unit:03}:MOD"
  supply_setpoint: "SIN1:DH03:CRAH:{unit:03}:SAT:SP"
  return_setpoint: "SIN1:DH03:CRAH:{unit:03}:RAT:SP"
  fan_setpoint: "SIN1:DH03:CRAH:{unit:03}:FAN:SPD:SP"
  humidity_setpoint: "SIN1:DH03:CRAH:{unit:03}:RRH:SP"
others:
  "SIN1:DH03:{row}{place:02}:HOT:TMP:TOP": "36 C"
  "SIN1:DH03:{row}{place:02}:PDU:KWH": "4000 h"
  "SIN1:DH03:CRAH:{unit:03}:CHW:EWT": "12 C"
  "SIN1:DH03:CRAH:{unit:03}:SAT:HLM": "28 C"
