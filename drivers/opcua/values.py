"""Whether what a server gives for a node is a live number."""

import math
from datetime import UTC, datetime

from asyncua import ua
from asyncua.ua.status_codes import StatusCodes

NOT_GOOD = 0xC000_0000  # the status bits of Uncertain and Bad

_CODE = 0xFFFF_0000
_FORCED = {
    StatusCodes.GoodLocalOverride,
    StatusCodes.GoodEdited,
    StatusCodes.GoodEdited_DependentValueChanged,
    StatusCodes.GoodEdited_DominantValueChanged,
    StatusCodes.GoodEdited_DominantValueChanged_DependentValueChanged,
}
_LIMIT_BITS, _CONSTANT = 0x0F00, 0x0700  # with the info type that gives them their meaning
_UNSET = datetime(1971, 1, 1, tzinfo=UTC)  # servers write 1601 or 1970 for no time


def number(result: ua.DataValue) -> float | str:
    """The value, or why there is none."""
    if result.StatusCode and result.StatusCode.value & NOT_GOOD:
        return f"the server reports {result.StatusCode.name}"
    value = result.to_python()
    if not isinstance(value, int | float):
        return "it has no value" if value is None else f"it holds a {type(value).__name__}, not a number"
    return float(value) if math.isfinite(value) else "not a finite number"


def why_forced(result: ua.DataValue) -> str | None:
    status = result.StatusCode.value if result.StatusCode else 0
    if status & _CODE in _FORCED or status & _LIMIT_BITS == _CONSTANT:
        return "it is forced at the server, and does not follow its source"
    return None


def why_old(result: ua.DataValue, server_now: datetime | None, max_age_s: float) -> str | None:
    """The server timestamp is when the value was last known to be right. The source timestamp, when it last changed."""
    stamp = result.ServerTimestamp
    if not (stamp and server_now) or (age_s := (server_now - stamp).total_seconds()) <= max_age_s or stamp < _UNSET:
        return None
    age = f"{age_s / 3600:.0f} h" if age_s >= 7200 else f"{age_s / 60:.0f} min" if age_s >= 120 else f"{age_s:.0f} s"
    return f"the server last confirmed it {age} ago; if it stamps only changes, give the device `max_age_s: null`"
