"""A simulated room as a list of named values, which is all that a protocol's module needs to know of it."""

import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from coolward.drivers.serve.naming import Label, Naming
from coolward.plugins import Array, CoolwardError, Kind, Knob
from coolward.plugins.catalogue import Point
from coolward.sim.simulation import Simulation, wiring_of

HOST = "127.0.0.1"
_FRESH_S = 0.01  # so that the requests of one poll share a measurement


class Value(NamedTuple):
    name: str  # such as "rack01.inlet.2"
    signal: Point
    owner: int  # its index in `Site.racks` or `Site.owners`
    knob: Knob | None  # of a setpoint, which alone can be written
    label: Label  # what the protocols that have names show

    @property
    def is_command(self) -> bool:
        """A setpoint that is on or off."""
        return self.knob is not None and not self.unit

    @property
    def unit(self) -> str:
        """One of C, %, kW, Pa and, for a status that is 0 or 1, the empty string."""
        return self.signal.spec.quantity.symbol.strip("°RH")


class Served(NamedTuple):
    """What a protocol's `serve(room, port)` yields while it listens: its site-file keys."""

    device: Mapping[str, Any]
    points: Sequence[Mapping[str, Any] | None]  # like `ServedRoom.values`; None for one that the protocol leaves out
    files: Mapping[str, str] = {}  # the text of each file that `device` names


class ServedRoom:
    def __init__(self, simulation: Simulation, names: str | None = None) -> None:
        """`names` is a naming scheme, or its file."""
        self.simulation = simulation
        inputs = wiring_of(simulation).inputs
        knobs = {(str(kind), unit): knob for unit, kind, knob in simulation.site.knobs}
        naming = Naming(simulation.site, names)
        self.values = []
        for each in inputs:
            name, knob = each.name.replace(" ", "."), knobs.get((each.signal, each.owner))
            label = naming.label(name, each.signal, each.owner, each.inlet)
            self.values.append(Value(name, each.signal, each.owner, knob, label))
        self.others = list(naming.others())  # points that stand still, and that no site file lists
        self.states_units = naming.scheme.states_units
        counts = Counter([value.label.name for value in self.values] + [label.name for label, _ in self.others])
        if twice := [name for name, count in counts.items() if count > 1]:
            raise CoolwardError(f"{names} gives several points the name '{twice[0]}'. Put their numbers in it.")
        self._places = [simulation.index(each.signal, each.owner, each.inlet) for each in inputs]
        self._measure()

    def read(self) -> Array:
        """Like `values`. NaN is a sensor that has dropped out."""
        if time.monotonic() > self._measured_at + _FRESH_S:
            self._measure()
        return self._readings

    def write(self, index: int, number: float) -> None:
        """As a real unit does, it keeps a setpoint inside its range."""
        _, kind, unit, knob, _ = self.values[index]
        if knob and isinstance(kind, Kind) and math.isfinite(number):
            self.simulation.write(unit, kind, min(max(number, knob.low), knob.high))
            self._measure()

    def _measure(self) -> None:
        self._readings = self.simulation.read()[self._places]
        self._measured_at = time.monotonic()
