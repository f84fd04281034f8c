description: APC metered and switched rack PDUs with the rPDU2 tables, and their first probe
source: APC's PowerNet-MIB. Untested on hardware.
driver: snmp
points:
  # rPDU2DeviceStatusPower, of the first PDU in a chain
  power: {oid: 1.3.6.1.4.1.318.1.1.26.4.3.1.5.1, scale: 0.01, unit: kW, invalid: [-1]}

  # rPDU2SensorTempHumidityStatusTempC and …RelativeHumidity, while …CommStatus is commsOK
  inlet:
    oid: 1.3.6.1.4.1.318.1.1.26.10.2.2.1.8.1
    scale: 0.1
    only_if: {1.3.6.1.4.1.318.1.1.26.10.2.2.1.6.1: 2}
  humidity:
    oid: 1.3.6.1.4.1.318.1.1.26.10.2.2.1.10.1
    only_if: {1.3.6.1.4.1.318.1.1.26.10.2.2.1.6.1: 2}
