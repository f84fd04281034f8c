"""A reading whose scale the device gives at another address."""

import math
from typing import Literal

from coolward.drivers.common.numbers import is_sentinel
from coolward.plugins import PointConfig

Meaning = Literal["exponent", "decimals", "factor", "divisor"]

_MOST_PLACES = 10  # as in SunSpec, where -32768 says that there is no scale


def require_both(scale_at: object, scale_is: Meaning | None) -> None:
    if (scale_at is None) != (scale_is is None):
        raise ValueError("`scale_at` and `scale_is` go together; `scale_is` is exponent, decimals, factor or divisor")


def rescaled(point: PointConfig, raw: float, scale: float, meaning: Meaning | None) -> float | str:
    """The reading or, as text, why it has none. A value listed under `invalid` stays as it is, to be found later."""
    if is_sentinel(point, raw):
        return raw
    if meaning in ("exponent", "decimals") and abs(scale) <= _MOST_PLACES and scale == round(scale):
        return raw * math.pow(10, scale if meaning == "exponent" else -scale)
    if meaning in ("factor", "divisor") and scale > 0:
        return raw * scale if meaning == "factor" else raw / scale
    return f"`scale_at` holds {scale:g}, which cannot be its {meaning}"
