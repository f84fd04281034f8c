"""Points that cannot be what the site file says, however believable their reading is now."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from coolward.daemon.field.check.states import CONTACT_TEXTS, listed, meanings
from coolward.plugins import FoundPoint, Kind, PointConfig, Signal
from coolward.plugins.catalogue import STATUS, Point

_TEMPERATURE, _HUMIDITY, _PERCENTAGE = "a temperature", "a humidity", "a percentage"
_MEASURES = {
    **dict.fromkeys(("C", "F", "K"), _TEMPERATURE),
    **dict.fromkeys(("W", "kW", "MW"), "a power"),
    **dict.fromkeys(("Pa", "inH2O"), "a pressure"),
    "%RH": _HUMIDITY,
    "%": _PERCENTAGE,
    "s": "a time",
}
_ANOTHER_ADDRESS = "another address; `coolward discover` lists them"


class Misfit(NamedTuple):
    why: str
    cure: str = _ANOTHER_ADDRESS


def measure_of(signal: Point) -> str | None:
    """None for a status."""
    return _HUMIDITY if "humidity" in signal else _MEASURES.get(signal.spec.quantity.symbol.strip("°"))


def misfit(signal: Point, point: PointConfig, found: FoundPoint) -> Misfit | None:
    states = found.states or ({0: "", 1: ""} if point.raw_range == (0, 1) else {})
    if signal is Kind.RUN and (found.counts_from_one or (states and not states.keys() >= {0, 1})):
        return Misfit("it does not take 1 to run and 0 to stop", "a binary point, or leave `run_command` out")
    if signal.spec.quantity is STATUS:
        return _of_status(signal, point, found, states)
    if states and (len(states) <= 2 or not isinstance(signal, Kind)):  # a fan may have a few numbered speeds
        return Misfit(f"it is a status, with the states {listed(states)}, and not {measure_of(signal)}")
    return _of_unit(signal, point, found) or _of_range(signal, point)


def _of_unit(signal: Point, point: PointConfig, found: FoundPoint) -> Misfit | None:
    wanted, actual = measure_of(signal), _MEASURES.get(found.unit)
    if not found.unit or (wanted, actual) == (_HUMIDITY, _PERCENTAGE):
        return None
    if actual == wanted:
        needed, rescaled = found.keys.get("unit"), point.unit or (point.scale, point.offset) != (1, 0)
        return Misfit(f"the device gives it in {needed}", f"`unit: {needed}`") if needed and not rescaled else None
    why = f"the device gives it in {found.unit}, which is not {wanted}"
    if actual not in (None, _PERCENTAGE):
        return Misfit(why, f"{_ANOTHER_ADDRESS}; if the object is labelled wrongly, correct that at the device")
    # An object that nobody has labelled often says percent, or the first unit in its list.
    if point.unit or not signal.spec.quantity.units:
        return None
    return Misfit(why, f"{_ANOTHER_ADDRESS}; if the object is labelled wrongly, its true `unit`")


def _of_range(signal: Point, point: PointConfig) -> Misfit | None:
    """Such as an inlet that is scaled so that it could never show a hot rack."""
    most = max(raw * point.gain + point.zero for raw in point.raw_range)
    if signal in (Signal.INLET, Signal.SUPPLY, Signal.RETURN) and signal.spec.usual and most < signal.spec.usual[1]:
        return Misfit(f"it can never read more than {most:.4g} °C", "the type and scale in the device's manual")
    return None


def _of_status(signal: Point, point: PointConfig, found: FoundPoint, states: Mapping[int, str]) -> Misfit | None:
    if _MEASURES.get(found.unit) in (_TEMPERATURE, _HUMIDITY):
        return Misfit(f"the device gives it in {found.unit}, so it is not a status")
    words = ("running", "stopped") if signal is Signal.RUNNING else ("on", "off")
    meant = meanings(signal, states)
    on_when = [raw for raw, on in meant.items() if on]
    cure = f"`on_when: {on_when}`" if on_when else f"`on_when` with the raw values that mean {words[0]}"
    shown = {raw: _shows_on(point, raw) for raw in states if raw not in point.invalid}
    for on, word in zip((True, False), words, strict=True):
        if states and on not in shown.values():
            return Misfit(f"it can never show {word}, since its states are {listed(states)}", cure)
    if len(states) > 2 or not {text.lower() for text in states.values()} <= CONTACT_TEXTS:
        for on, word in zip((True, False), words, strict=True):
            named = [raw for raw in shown if meant.get(raw) is on]
            if named and all(shown[raw] is not on for raw in named):
                return Misfit(f"its state {named[0]}, '{states[named[0]]}', would not count as {word}", cure)
    if states:
        return None
    low, high = point.raw_range
    possible = [raw for raw in point.on_when if low <= raw <= high and (raw == math.floor(raw) or not point.whole)]
    if point.on_when and not set(possible) - set(point.invalid):
        return Misfit(f"it can never show {words[0]}, since no value in `on_when` is one that it can read", cure)
    if not point.on_when and (0 in point.invalid or found.counts_from_one) and _shows_on(point, 1):
        why = "0 is listed as `invalid`" if 0 in point.invalid else "such a status counts from 1, and only 0 is off"
        return Misfit(f"it can never show {words[1]}, since {why}", cure)
    return None


def _shows_on(point: PointConfig, raw: float) -> bool:
    return raw in point.on_when if point.on_when else raw * point.gain + point.zero != 0
