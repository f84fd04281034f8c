# A suite's number with a dot in it, and a letter after each unit's number.
heights: [050, 120, 190]
running_states: [Stopped, Running, Starting]
points:
  inlet: "AMS4_1.2_{row}-{place:02}_FrontTemp_{height}cm"
  inlet_humidity: "AMS4_1.2_{row}-{place:02}_FrontHum_{height}cm"
  rack_power: "AMS4_1.2_{row}-{place:02}_ActivePower"
  supply: "AMS4_1.2_CRAC_{unit}A_SupAirTemp"
  return: "AMS4_1.2_CRAC_{unit}A_RetAirTemp"
  return_humidity: "AMS4_1.2_CRAC_{unit}A_RetAirRH"
  crac_power: "AMS4_1.2_CRAC_{unit}A_ActivePower"
  running: "AMS4_1.2_CRAC_{unit}A_RunSts"
  supply_setpoint: "AMS4_1.2_CRAC_{unit}A_SupAirTempSetp"
  return_setpoint: "AMS4_1.2_CRAC_{unit}A_RetAirTempSetp"
  fan_setpoint: "AMS4_1.2_CRAC_{unit}A_FanSpeedSetp"
  humidity_setpoint: "AMS4_1.2_CRAC_{unit}A_RetAirRHSetp"
others:
  "AMS4_1.2_{row}-{place:02}_BackTemp_190cm": "36 C"
  "AMS4_1.2_{row}-{place:02}_ApparentPower": "9 kVA"
  "AMS4_1.2_CRAC_{unit}A_SupAirTempMin": "14 C"
  "AMS4_1.2_CRAC_{unit}A_SupWaterTemp": "12 C"
  "AMS4_1.2_CRAC_{unit}A_GenAlarmAck": "off"
