# Abbreviations in capitals, typed by more than one hand.
heights: [BOT, MID, TOP]
running_states: ["Off", "On", Standby]
points:
  inlet: FRA2.DH1.CAB-{row}{place:02}.INLET_T_{height}
  inlet_humidity: FRA2.DH1.CAB-{row}{place:02}.INLET_RH_{height}
  rack_power: FRA2.DH1.CAB_{row}{place}.KW
  supply: FRA2.DH1.CRAH-{unit:02}.SAT
  return: FRA2.DH1.CRAH-{unit:02}.RAT
  return_humidity: FRA2.DH1.CRAH-{unit:02}.RA-RH
  crac_power: FRA2.DH1.CRAH{unit}.KW
  running: FRA2.DH1.CRAH-{unit:02}.UNIT_STS
  supply_setpoint: FRA2.DH1.CRAH-{unit:02}.SAT_SP
  return_setpoint: FRA2.DH1.CRAH-{unit:02}.RAT_SP
  fan_setpoint: FRA2.DH1.CRAH-{unit:02}.FANSPD_SP
  humidity_setpoint: FRA2.DH1.CRAH-{unit:02}.RH_SP
  cooling_power: FRA2.DH1.MECH_KW_TOT
others:
  FRA2.DH1.CAB-{row}{place:02}.EXH_T: 34.5 C
  FRA2.DH1.CAB-{row}{place:02}.INLET_T_HI_LIM: 27 C
  FRA2.DH1.CAB-{row}{place:02}.DOOR: "off"
  FRA2.DH1.CRAH-{unit:02}.CHW_SUP_T: 12 C
  FRA2.DH1.CRAH-{unit:02}.SAT_HI_ALM: "off"
  FRA2.DH1.CRAH-{unit:02}.SAT_DB: 1 C
  FRA2.DH1.CRAH-{unit:02}.FILTER_DP: 80 Pa
  FRA2.UPS-1.INLET_T: 22 C
  FRA2.CH-1.SUP_T: 12 C
