"""A small site whose thermal model is known exactly, and snapshots of it."""

import numpy as np

from coolward.plugins import PlantLayout, PolicyContext, Prediction, Setpoints, Snapshot
from coolward.sim.simulation import site_of


def small_site(**changes):
    """Four racks with an inlet each, two units, and a redline of 27 °C."""
    layout = PlantLayout(2, 1, [6.0] * 4, [10.0] * 4, 27, (16, 27), (30, 100), airflow_m3s=3, **changes)
    return site_of(layout, "small")


class KnownModel:
    """At 60 % fan and 8 kW, the first unit's racks are 5 K above their supply and the second's 3 K."""

    SHARES = np.array([[1, 1, 0, 0], [0, 0, 1, 1]])

    def __init__(self, error_k=0.0):
        self.error_k = error_k
        self.batches = []

    def predict(self, conditions):
        self.batches.append(len(conditions.supply_c))
        load = 1 if conditions.rack_kw is None else np.nan_to_num(conditions.rack_kw / 8, nan=1)
        rise_k = np.array([5, 5, 3, 3]) * load * 60 / (conditions.fan_pct @ self.SHARES)
        inlet_c = conditions.supply_c @ self.SHARES + rise_k + self.error_k
        humid = conditions.humidity_pct is not None and np.isfinite(conditions.humidity_pct).all()
        humidity_pct = conditions.humidity_pct @ self.SHARES if humid else None
        return Prediction(inlet_c, 0 * inlet_c, np.zeros(len(inlet_c), bool), humidity_pct)


def build(policy, site, model=None, **options):
    return policy(PolicyContext(site, policy.Options(**options), model))


def snapshot_of(site, supply_c, rack_c, fan_pct=60, rack_kw=8, humidity_pct=np.nan, **changes):
    units, racks = np.ones(len(site.cracs)), np.ones(len(site.racks))
    fields = {
        "time_s": 0.0,
        "inlet_c": (rack_c * racks)[:, None] * np.ones(site.has_inlet.shape),
        "rack_c": rack_c * racks,
        "rack_kw": rack_kw * racks,
        "inlet_humidity_pct": np.full(site.has_inlet.shape, np.nan),
        "supply_c": supply_c * units,
        "return_c": supply_c * units + 7,
        "return_humidity_pct": np.nan * units,
        "crac_kw": np.nan * units,
        "running": units > 0,
        "alarmed": units < 0,
        "setpoints": Setpoints(supply_c * units, fan_pct * units, humidity_pct * units),
        "return_offset_k": 0 * units,
        "dew_point_c": np.nan,
        "it_kw": float(np.sum(rack_kw * racks)),
        "cooling_kw": np.nan,
        "fire": False,
        "leak": False,
        "doubtful": False,
        "movable": units > 0,
    }
    return Snapshot(**fields | changes)


def settle(policy, site, humidity_pct=np.nan, **changes):
    """Where the policy takes a room that is just as `KnownModel()` says, and at once."""
    now = Setpoints(np.full(2, 18.0), np.full(2, 60.0), np.full(2, humidity_pct))
    for step in range(25):
        rack_c = now.supply_c @ KnownModel.SHARES + np.array([5, 5, 3, 3]) * 60 / (now.fan_pct @ KnownModel.SHARES)
        seen = snapshot_of(site, now.supply_c, rack_c, now.fan_pct, 8, now.humidity_pct, time_s=300.0 * step, **changes)
        asked = policy.propose(seen)
        assert (asked.supply_c <= now.supply_c + 0.5 + 1e-9).all()
        now = Setpoints(
            asked.supply_c, asked.fan_pct, now.humidity_pct if asked.humidity_pct is None else asked.humidity_pct
        )
    return now
