"""A model's parts are named tuples of arrays, and a model file holds them side by side."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Part = TypeVar("Part", bound=NamedTuple)


def pack(*parts: NamedTuple) -> Arrays:
    return {f"{type(part).__name__}.{name}": array for part in parts for name, array in part._asdict().items()}


def unpack(kind: type[Part], arrays: Mapping[str, NDArray[Any]]) -> Part:
    return kind._make(arrays[f"{kind.__name__}.{name}"] for name in kind._fields)
