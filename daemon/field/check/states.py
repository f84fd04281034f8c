"""Which states of a status mean on, by the texts that its device gives them."""

import re
from collections.abc import Mapping

from coolward.plugins import Signal
from coolward.plugins.catalogue import Point

# The words for off, which win, as in "off by alarm", and the words for on.
_CALM = "normal ok okay none clear cleared healthy good dry warning inactive off"
_WORDS: dict[Point, tuple[str, str]] = {
    Signal.RUNNING: (
        "off stop stopped standby shutdown disabled inactive idle fault failed tripped aus störung "
        "arrêt paro uit offline",
        "on run runs running started enabled active operating cooling ein marche marcha aan online",
    ),
    Signal.ALARM: (_CALM, "alarm fault failure failed trip tripped critical abnormal störung active on"),
    Signal.FIRE: (_CALM, "alarm fire smoke detected active on"),
    Signal.LEAK: (_CALM, "alarm leak wet water detected active on"),
    Signal.INLET_LINK: ("offline lost fail failed fault down disconnected", "online ok normal connected good up"),
}
# A contact's own texts, which say nothing of what it is wired to.
CONTACT_TEXTS = {"", "on", "off", "active", "inactive"}


def meanings(signal: Point, states: Mapping[int, str]) -> dict[int, bool]:
    """Whether each raw value means on. Those whose text does not say are left out."""
    off, on = (set(words.split()) for words in _WORDS.get(signal, ("", "")))
    found = {}
    for raw, text in states.items():
        words = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))
        if words & (off | on):
            found[raw] = not (words & off or words & {"no", "not"})
    return found


def listed(states: Mapping[int, str]) -> str:
    return ", ".join(f"{raw} {text}".strip() for raw, text in list(states.items())[:12])
