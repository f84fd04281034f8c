"""Types that every contract shares."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, GetPydanticSchema
from pydantic_core import core_schema


def _as_json_list(dtype: type[Any]) -> GetPydanticSchema:
    schema = core_schema.no_info_plain_validator_function(
        lambda values: np.asarray(values, dtype),
        serialization=core_schema.plain_serializer_function_ser_schema(lambda array: array.tolist()),
    )
    return GetPydanticSchema(lambda _source, _handler: schema)


Array = Annotated[NDArray[np.float64], _as_json_list(float)]
Mask = Annotated[NDArray[np.bool_], _as_json_list(bool)]


class Options(BaseModel):
    """The base of everything that a user types: frozen, finite, and with no unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
