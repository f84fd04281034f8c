"""The manipulated variables. Settings and moves are vectors, and only this module knows their order."""

import numpy as np

from coolward.plugins import Array, Knob, Site, Snapshot
from coolward.plugins.catalogue import Kind

_FIXED_FAN = Knob(low=100, high=100, fallback=100, resolution=1)


class Variables:
    """`vector[variables.fan]` is every unit's fan in percent, and `.temperature` its own setpoint in °C."""

    def __init__(self, site: Site) -> None:
        self._places: dict[Kind, slice] = {}
        self.units, self.size = len(site.cracs), 0
        self.temperature, self.fan = self._add(Kind.TEMPERATURE), self._add(Kind.FAN)
        self.unit = np.tile(np.arange(self.units), len(self._places))  # the unit that each variable belongs to
        self.ranges: list[Knob] = [getattr(crac, kind) or _FIXED_FAN for kind in self._places for crac in site.cracs]
        self.resolution: Array = np.array([each.resolution for each in self.ranges], float)
        self.fallback: Array = np.array([each.fallback for each in self.ranges], float)
        # The guard's figures: the sign of a move to less cooling, its largest step, and its cost in headroom.
        specs = [kind.spec for kind in self._places for _ in site.cracs]
        self.warmer: Array = np.array([-spec.cooling.value for spec in specs], float)
        steps = [getattr(site.limits, spec.step) if isinstance(spec.step, str) else spec.step for spec in specs]
        self.step: Array = np.maximum(steps, self.resolution)
        self.headroom_k: Array = np.array([spec.headroom_k for spec in specs], float)
        # Variables × setpoints: a group's setpoint moves the variable of each of its units.
        self.owner = self.unit.copy()  # in `Site.owners`
        first = np.arange(self.size)
        for (owner, kind, _), units in zip(
            site.knobs, (site.members[owner] for owner, _, _ in site.knobs), strict=True
        ):
            if (moved := Kind.FAN if kind is Kind.PRESSURE else kind) in self._places:
                places = self._places[moved].start + np.array(units)
                first[places], self.owner[places] = places[0], owner
        self.leaders = np.unique(first)  # the first variable of each setpoint
        self.tied: Array = (first[:, None] == self.leaders).astype(float)

    def vector(self, **by_kind: Array | float) -> Array:
        """Takes every kind by its name, with a value for each unit or one for all."""
        vector = np.empty(self.size)
        for kind, place in self._places.items():
            vector[place] = by_kind[kind]
        return vector

    def live(self, snapshot: Snapshot) -> Array:
        setpoints = snapshot.setpoints
        assert setpoints.fan_pct is not None
        return self.vector(temperature=setpoints.supply_c + snapshot.return_offset_k, fan=setpoints.fan_pct)

    def _add(self, kind: Kind) -> slice:
        self._places[kind] = slice(self.size, self.size + self.units)
        self.size += self.units
        return self._places[kind]
