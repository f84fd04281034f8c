# The hall of every replay, hall:8x3+mixed. A point's `at` is its signal, and its owner's and inlet's places from 0.
name: replay
mode: control
policy: replay
state_dir: state

devices:
  sensors-1: {driver: replay, address: sensors-1}
  sensors-2: {driver: replay, address: sensors-2}
  card-1: {driver: replay, address: card-1}
  card-2: {driver: replay, address: card-2}
  card-3: {driver: replay, address: card-3}

cracs:
  crac1:
    device: card-1
    fan_kw: 3.8
    airflow_m3s: 4.5
    supply: {at: supply 0}
    return: {at: return 0}
    humidity: {at: return_humidity 0}
    running: {at: running 0}
    supply_setpoint: {at: temperature_setpoint 0, min_c: 16, max_c: 27, fallback_c: 18}
    fan_setpoint: {at: fan_setpoint 0, min_pct: 30, max_pct: 100, fallback_pct: 100}
    humidity_setpoint: {at: humidity_setpoint 0, min_pct: 30, max_pct: 60, fallback_pct: 45}
  crac2:
    device: card-2
    fan_kw: 3.8
    airflow_m3s: 4.5
    supply: {at: supply 1}
    return: {at: return 1}
    humidity: {at: return_humidity 1}
    running: {at: running 1}
    return_setpoint: {at: temperature_setpoint 1, min_c: 20, max_c: 40, fallback_c: 21}
    fan_setpoint: {at: fan_setpoint 1, min_pct: 30, max_pct: 100, fallback_pct: 100}
  crac3:
    device: card-3
    fan_kw: 3.8
    airflow_m3s: 4.5
    supply: {at: supply 2}
    return: {at: return 2}
    humidity: {at: return_humidity 2}
    supply_setpoint: {at: temperature_setpoint 2, min_c: 16, max_c: 27, fallback_c: 18}

racks:
  rack1:
    device: sensors-1
    inlets: [{at: inlet 0 0}, {at: inlet 0 2}]
    humidity: {at: inlet_humidity 0 0}
  rack2:
    device: sensors-1
    inlets: [{at: inlet 1 0}, {at: inlet 1 2}]
  rack3:
    device: sensors-1
    inlets: [{at: inlet 2 0}, {at: inlet 2 2}]
  rack4:
    device: sensors-1
    inlets: [{at: inlet 3 0}, {at: inlet 3 2}]
  rack5:
    device: sensors-2
    inlets: [{at: inlet 4 0}, {at: inlet 4 2}]
    humidity: {at: inlet_humidity 4 0}
  rack6:
    device: sensors-2
    inlets: [{at: inlet 5 0}, {at: inlet 5 2}]
  rack7:
    device: sensors-2
    inlets: [{at: inlet 6 0}, {at: inlet 6 2}]
  rack8:
    device: sensors-2
    inlets: [{at: inlet 7 0}, {at: inlet 7 2}]
