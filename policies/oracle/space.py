"""The setpoints that the search moves, as one point. Each is counted in steps that matter about as much as a kelvin."""

import numpy as np

from coolward.plugins import Array, Kind, Mask, Site
from coolward.plugins.catalogue import Cooling

_STEPS = {Kind.TEMPERATURE: 1.0, Kind.FAN: 5.0, Kind.PRESSURE: 2.0, Kind.WATER: 1.0}

Values = dict[Kind, Array]  # each as in `Snapshot.of`


class Space:
    def __init__(self, site: Site) -> None:
        knobs = [(owner, kind, knob) for each in _STEPS for owner, kind, knob in site.knobs if kind is each]
        self._kinds = [kind for _, kind, _ in knobs]
        self._places = [site.places(kind, owner) for owner, kind, _ in knobs]
        self._scale = np.array([_STEPS[kind] for kind in self._kinds])
        self._cools_up = np.array([kind.spec.cooling is Cooling.UP for kind in self._kinds])
        self._step = np.array([getattr(site.limits, str(kind.spec.step)) for kind in self._kinds]) / self._scale
        self.low, self.high = np.array([(knob.low, knob.high) for _, _, knob in knobs]).T / self._scale
        self.coolest = np.where(self._cools_up, self.high, self.low)
        self.is_air = np.array([kind is Kind.TEMPERATURE for kind in self._kinds])
        self.is_water = np.array([kind is Kind.WATER for kind in self._kinds])
        self.units = np.array([np.isin(np.arange(len(site.cracs)), site.members[owner]) for owner, _, _ in knobs])

    def point(self, values: Values) -> Array:
        own = [values[kind][places[0]] for kind, places in zip(self._kinds, self._places, strict=True)]
        return np.asarray(own / self._scale)

    def values(self, point: Array, others: Values) -> Values:
        values = {kind: array.copy() for kind, array in others.items()}
        for kind, places, value in zip(self._kinds, self._places, point * self._scale, strict=True):
            values[kind][places] = value
        return values

    def within_reach(self, point: Array, early: bool) -> tuple[Array, Array]:
        """The bounds of one decision. An early one may only add cooling."""
        step = 0 if early else self._step
        low = np.where(self._cools_up, np.clip(point - step, self.low, self.high), self.low)
        return low, np.where(self._cools_up, self.high, np.clip(point + step, self.low, self.high))

    def acts_on(self, units: Mask) -> Mask:
        return np.asarray((self.units & units).any(axis=1))
