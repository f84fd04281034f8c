"""What the cooling meter has shown, so that a corrected cost model outlasts a restart and a reload."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from coolward.daemon.field.metering import Metering
from coolward.daemon.state.stored import store
from coolward.plugins import Array

FILE_NAME = "metering.json"


class MeterMemory(BaseModel, ser_json_inf_nan="constants"):
    version: Literal[1] = 1
    ratings: str  # scales mean nothing once the ratings that they correct have changed
    mean: Array
    covariance: Array
    error: float
    measurements: int
    usual_outdoor_c: float


_LEARNED = MeterMemory.model_fields.keys() - {"version", "ratings"}


def memory_of(metering: Metering) -> MeterMemory:
    return MeterMemory(ratings=metering.ratings, **{name: getattr(metering, name) for name in _LEARNED})


def recall(metering: Metering, memory: MeterMemory) -> None:
    shapes = (memory.mean.shape, memory.covariance.shape) == (metering.mean.shape, metering.covariance.shape)
    if memory.ratings == metering.ratings and shapes and _is_sound(memory):
        vars(metering).update({name: getattr(memory, name) for name in _LEARNED})


def _is_sound(memory: MeterMemory) -> bool:
    finite = np.isfinite(memory.mean).all() and np.isfinite(memory.covariance).all()
    return bool(finite and 0 < memory.error < np.inf and np.linalg.eigvalsh(memory.covariance).min() > 0)


def recall_stored(metering: Metering, state_dir: Path) -> None:
    """Without the file, the ratings stand until the meter has corrected them again."""
    with suppress(OSError, ValueError, TypeError):
        recall(metering, MeterMemory.model_validate_json((state_dir / FILE_NAME).read_bytes()))


def prepare_store(metering: Metering, state_dir: Path) -> Callable[[], None]:
    text = memory_of(metering).model_dump_json()
    return lambda: store(state_dir / FILE_NAME, text)
