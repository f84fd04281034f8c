"""What a device's number types can hold, by their numpy names."""

from functools import cache

import numpy as np

from coolward.plugins import DeviceError, PointConfig


@cache
def limits(dtype: str) -> tuple[int, int]:
    if dtype == "bool":
        return 0, 1
    found = np.finfo(dtype) if dtype.startswith("float") else np.iinfo(dtype)
    return int(found.min), int(found.max)


def nearest(raw: float, dtype: str, location: str) -> float:
    """The value that the type would hold. Refuses one that would wrap round, or reach the device as a NaN."""
    low, high = limits(dtype)
    value = float(raw) if dtype.startswith("float") else round(float(raw), 0)
    if not low <= value <= high:
        raise DeviceError(f"{raw:g} does not fit the {dtype} at {location}")
    held: float = np.array(value, dtype).item()
    return held


def is_sentinel(point: PointConfig, raw: float) -> bool:
    """Whether it is listed under `invalid`. As float32, in which a device holds a value such as -999.9."""
    return bool(point.invalid) and np.float32(raw) in np.array(point.invalid, np.float32)
