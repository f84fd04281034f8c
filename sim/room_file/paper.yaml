# The DQN paper's room. It gives the size, the counts, the open area and the airflow; the positions are assumed.
# Lengths are in metres, and a position is the corner nearest to the room's origin.
size_m: [10, 7.5, 3.85]        # along x, along y, and from the raised floor to the ceiling
plenum_m: 0.65
tiles: {open_pct: 50, depth_m: 0.6}
leak_pct: 0
redline_c: 32
supply_range_c: [18, 30]
fan_range_pct: [20, 100]
control_interval_s: 600

rows:
  - {at_m: [1.0, 2.25], racks: 5, faces: +x, idle_kw: 6, peak_kw: 10}
  - {at_m: [3.3, 2.25], racks: 5, faces: -x, idle_kw: 6, peak_kw: 10}
  - {at_m: [5.6, 2.25], racks: 5, faces: +x, idle_kw: 6, peak_kw: 10}
  - {at_m: [7.9, 2.25], racks: 5, faces: -x, idle_kw: 6, peak_kw: 10}

units:
  - {at_m: [1.55, 0.0], size_m: [2.3, 0.9], airflow_m3s: 9}
  - {at_m: [6.15, 0.0], size_m: [2.3, 0.9], airflow_m3s: 9}
  - {at_m: [1.55, 6.6], size_m: [2.3, 0.9], airflow_m3s: 9}
  - {at_m: [6.15, 6.6], size_m: [2.3, 0.9], airflow_m3s: 9}
