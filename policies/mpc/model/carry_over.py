"""Carries what was learned over to a site file whose racks or units have been added, removed, reordered or renamed."""

from collections.abc import Sequence

import numpy as np

from coolward.plugins import Array
from coolward.plugins.renames import earlier_places
from coolward.policies.mpc.model.inlets import SCALARS, InletModel, prior
from coolward.policies.mpc.model.stored import Layout, Learned
from coolward.policies.mpc.tuning import TUNING

Places = Sequence[int | None]  # where each present unit or rack stood before; None for a new one
_STOPPED = 1e-3  # a new unit's fan in the earlier samples, so that they say nothing of which racks it feeds


def carry_over(learned: Learned, earlier: Layout, present: Layout) -> Learned:
    units, racks = earlier_places(earlier.units, present.units), earlier_places(earlier.racks, present.racks)
    if set(units) == {None} or set(racks) == {None}:
        raise ValueError("it is of other units or racks")
    supply_c, flow, load, inlet_c, rate = earlier.split(learned.samples.astype(float))
    fan = flow / _sizes(_earlier_airflow(earlier, present, units))
    samples = [
        _take(supply_c, units, supply_c.mean(axis=1, keepdims=True)),
        _take(fan, units, _STOPPED) * _sizes(present.airflow_m3s),
        load[:, :1],
        _take(load[:, 1:], racks, 0),
        _take(inlet_c, racks, np.nan),
        _take(rate, racks, np.nan),
    ]
    carried = learned._replace(
        parameters=_parameters(learned.parameters, units, racks),
        reference_kw=_reference_kw(learned.reference_kw, racks),
        residual_k=_take(learned.residual_k, racks, np.nan),
        uncertainty=_take(learned.uncertainty, racks, 1),
        unchanged_s=_take(learned.unchanged_s, racks, np.inf),
        samples=np.hstack(samples, dtype=np.float32),
    )
    if set(units) == set(range(len(earlier.units))):
        return carried
    # The airflow has changed, so every rack is uncertain again, and new samples soon outweigh the old.
    kept_share = _take(InletModel(learned.parameters).mixture, units, 0).sum(axis=1)
    lost_its_unit = _take(kept_share, racks, 1) < TUNING.min_kept_share
    return carried._replace(
        uncertainty=np.ones(len(racks)),
        span_s=carried.span_s * TUNING.weight_with_other_units,
        unchanged_s=np.where(lost_its_unit, 0, carried.unchanged_s),
    )


def _take(values: Array, places: Places, newcomer: Array | float) -> Array:
    """Puts the last axis in the present order."""
    new = np.array([place is None for place in places])
    return np.where(new, newcomer, values[..., [place or 0 for place in places]])


def _sizes(airflow_m3s: Array) -> Array:
    """Flows are shares of the mean unit's, so adding or removing a unit rescales them all."""
    return np.asarray(airflow_m3s / airflow_m3s.mean())


def _earlier_airflow(earlier: Layout, present: Layout, units: Places) -> Array:
    """Where the ratings were not stored, a unit is taken to have had today's, and one that is gone their mean."""
    if np.isfinite(earlier.airflow_m3s).all():
        return earlier.airflow_m3s
    kept = {place: rating for place, rating in zip(units, present.airflow_m3s, strict=True) if place is not None}
    return np.array([kept.get(place, np.mean(list(kept.values()))) for place in range(len(earlier.units))])


def _parameters(parameters: Array, units: Places, racks: Places) -> Array:
    """A new unit starts with the prior's logits and slope, which are zero, and a new rack with the whole prior."""
    of_units = _take(parameters[:, SCALARS:].reshape(len(parameters), 3, -1), units, 0)
    rows = np.hstack([parameters[:, :SCALARS], of_units.reshape(len(parameters), -1)])
    return _take(rows.T, racks, prior(len(units))[0][:, None]).T.copy()


def _reference_kw(reference_kw: Array, racks: Places) -> Array:
    """Where the racks' meters stand for the hall, listing more racks raises their sum, but not the hall's load."""
    hall_kw, earlier_kw = reference_kw[0], reference_kw[1:]
    rack_kw = _take(earlier_kw, racks, np.nan)
    if 2 * np.isfinite(earlier_kw).sum() > len(earlier_kw) and np.isfinite(rack_kw).any():
        hall_kw *= np.nanmean(rack_kw) * len(rack_kw) / (np.nanmean(earlier_kw) * len(earlier_kw))
    return np.append(hall_kw, rack_kw)
