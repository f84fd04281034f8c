description: Geist Watchdog 100 monitor, with its first two remote temperature sensors
source: Geist's GEIST-V4-MIB. Untested on hardware.
driver: snmp
points:
  # internalTemp and internalHumidity, while internalAvail is 1 and temperatureUnits is Celsius
  inlet:
    oid: 1.3.6.1.4.1.21239.5.1.2.1.5.1
    scale: 0.1
    only_if: {1.3.6.1.4.1.21239.5.1.2.1.4.1: 1, 1.3.6.1.4.1.21239.5.1.1.7.0: 1}
  humidity:
    oid: 1.3.6.1.4.1.21239.5.1.2.1.6.1
    only_if: {1.3.6.1.4.1.21239.5.1.2.1.4.1: 1}

  # tempSensorTemp, while tempSensorAvail is 1 and temperatureUnits is Celsius
  remote_1:
    oid: 1.3.6.1.4.1.21239.5.1.4.1.5.1
    scale: 0.1
    only_if: {1.3.6.1.4.1.21239.5.1.4.1.4.1: 1, 1.3.6.1.4.1.21239.5.1.1.7.0: 1}
  remote_2:
    oid: 1.3.6.1.4.1.21239.5.1.4.1.5.2
    scale: 0.1
    only_if: {1.3.6.1.4.1.21239.5.1.4.1.4.2: 1, 1.3.6.1.4.1.21239.5.1.1.7.0: 1}
