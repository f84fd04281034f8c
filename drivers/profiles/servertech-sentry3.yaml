description: Server Technology Sentry3 rack PDUs, with the master's two probes
source: Server Technology's Sentry3-MIB. Untested on hardware.
driver: snmp
points:
  # systemTotalPower, of all the feeds
  power: {oid: 1.3.6.1.4.1.1718.3.1.6.0, unit: W, invalid: [-1]}

  # tempHumidSensorTempValue, while …TempStatus is normal, low or high, and …TempScale is Celsius
  inlet:
    oid: 1.3.6.1.4.1.1718.3.2.5.1.6.1.1
    scale: 0.1
    only_if: {1.3.6.1.4.1.1718.3.2.5.1.5.1.1: [0, 3, 4], 1.3.6.1.4.1.1718.3.2.5.1.13.1.1: 0}
  inlet_2:
    oid: 1.3.6.1.4.1.1718.3.2.5.1.6.1.2
    scale: 0.1
    only_if: {1.3.6.1.4.1.1718.3.2.5.1.5.1.2: [0, 3, 4], 1.3.6.1.4.1.1718.3.2.5.1.13.1.2: 0}

  # tempHumidSensorHumidValue, while …HumidStatus is normal, low or high
  humidity:
    oid: 1.3.6.1.4.1.1718.3.2.5.1.10.1.1
    only_if: {1.3.6.1.4.1.1718.3.2.5.1.9.1.1: [0, 3, 4]}
