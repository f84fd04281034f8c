"""A room of two units and three racks whose physics fits in a few lines, for quick fits."""

import numpy as np

from coolward.plugins import Conditions, Samples
from coolward.plugins.physics import relative_humidity_pct
from coolward.sim.models.dataset import name_columns, write_samples

COLUMNS = name_columns(cracs=2, racks=3, inlets_per_rack=2)
NOISE_K = 0.1


def toy_samples(cases, seed=0):
    rng = np.random.default_rng(seed)
    supply_c, fan_pct, humidity_pct = (rng.uniform(*span, (cases, 2)) for span in ((18, 26), (40, 100), (30, 60)))
    rack_kw = rng.uniform(4, 10, (cases, 3))
    pull = fan_pct[:, None] * np.array([[5, 1], [1, 1], [1, 5]])
    cold_c = (pull * supply_c[:, None]).sum(axis=2) / pull.sum(axis=2)
    rise_k = 12 * (rack_kw + rack_kw.mean(axis=1, keepdims=True)) / fan_pct.sum(axis=1, keepdims=True)
    inlet_c = (cold_c[:, :, None] + rise_k[:, :, None] * [0.5, 2]).reshape(cases, -1)
    inlet_humidity_pct = relative_humidity_pct(inlet_c, humidity_pct.mean(axis=1, keepdims=True) / 3 - 6)
    conditions = Conditions(supply_c, fan_pct, rack_kw, humidity_pct)
    return Samples(COLUMNS, conditions, inlet_c + rng.normal(0, NOISE_K, inlet_c.shape), inlet_humidity_pct)


def toy_file(path, cases=60, seed=0):
    with path.open("w", newline="") as file:
        write_samples(toy_samples(cases, seed), file)
    return path


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))
