# Two-letter parts joined by hyphens, behind a controller's path.
temperature_unit: F
running_states: [Stop, Run]
points:
  inlet: "Site:NAE-20/Modbus-1.ROW{row_number}-RK{place:02}.CA{inlet}-T"
  inlet_humidity: "Site:NAE-20/Modbus-1.ROW{row_number}-RK{place:02}.CA{inlet}-H"
  rack_power: "Site:NAE-20/Modbus-1.ROW{row_number}-RK{place:02}.PDU-KW"
  supply: "Site:NAE-{unit}/FC-1.AC-{unit}.DA-T"
  return: "Site:NAE-{unit}/FC-1.AC-{unit}.RA-T"
  return_humidity: "Site:NAE-{unit}/FC-1.AC-{unit}.RA-H"
  crac_power: "Site:NAE-{unit}/FC-1.AC-{unit}.UNIT-KW"
  running: "Site:NAE-{unit}/FC-1.AC-{unit}.SF-S"
  supply_setpoint: "Site:NAE-{unit}/FC-1.AC-{unit}.DAT-SP"
  return_setpoint: "Site:NAE-{unit}/FC-1.AC-{unit}.RAT-SP"
  fan_setpoint: "Site:NAE-{unit}/FC-1.AC-{unit}.SF-O"
  humidity_setpoint: "Site:NAE-{unit}/FC-1.AC-{unit}.RAH-SP"
others:
  "Site:NAE-20/Modbus-1.ROW{row_number}-RK{place:02}.HA1-T": "96 F"
  "Site:NAE-{unit}/FC-1.AC-{unit}.DA1-P": "25 Pa"
  "Site:NAE-{unit}/FC-1.AC-{unit}.EFFCLG-SP": "74 F"
  "Site:NAE-{unit}/FC-1.AC-{unit}.SF-C": "off"
  "Site:NAE-{unit}/FC-1.AC-{unit}.ZN-T": "72 F"
  "Site:NAE-{unit}/FC-1.AC-{unit}.CHWE-T": "50 F"
  "Site:NAE-{unit}/FC-1.AC-{unit}.CHWL-T": "60 F"
  "Site:NAE-{unit}/FC-1.AC-{unit}.LT-A": "off"
  "Site:NAE-{unit}/FC-1.AC-{unit}.FILT-S": "off"
