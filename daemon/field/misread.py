"""The setpoints whose device seems to have changed its degrees or its scale, so that no write can be trusted."""

from collections.abc import Sequence

import numpy as np

from coolward.daemon.field.layout import Layout
from coolward.daemon.guard.ownership import Setpoint
from coolward.plugins import Array, Site


class Misread:
    def __init__(self, site: Site, layout: Layout, setpoints: Sequence[Setpoint]) -> None:
        pairs = zip(site.knobs, site.knob_places, strict=True)
        self._places = np.array([layout.slices[kind].start + places[0] for (_, kind, _), places in pairs], int)
        self._low, self._high, self._setpoints = layout.low[self._places], layout.high[self._places], setpoints
        self.knobs: frozenset[int] = frozenset()

    def follow(self, raw: Array) -> None:
        """Only a possible reading ends it."""
        read = raw[self._places]
        impossible = np.flatnonzero((read < self._low) | (read > self._high)).tolist()
        still = (knob for knob in self.knobs if not self._low[knob] <= read[knob] <= self._high[knob])
        self.knobs = frozenset([*still, *(knob for knob in impossible if self._setpoints[knob].is_misread(read[knob]))])
