"""What is known of each inlet sensor, so that doubt outlasts a restart and a reload."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from coolward.daemon.field.health import Health
from coolward.daemon.state.stored import store
from coolward.plugins.renames import Identity, earlier_places

FILE_NAME = "sensors.json"


class SensorMemory(BaseModel):
    version: Literal[1] = 1
    inlets: list[Identity] = []
    columns: dict[str, list[float | None]] = {}  # each of `InletWatch.MEMORY`, flat and in the inlets' order


def memory_of(health: Health) -> Callable[[], SensorMemory]:
    """Copies the arrays now, and leaves the slow part to whoever calls the result."""
    places = [sensor.place for sensor in health.sensors.inlets]
    arrays = {name: getattr(health.inlets, name)[places] for name in health.inlets.MEMORY}
    return lambda: SensorMemory(
        inlets=_identities(health),
        columns={name: array.astype(float).round(5).ravel().tolist() for name, array in arrays.items()},
    )


def recall(health: Health, memory: SensorMemory) -> None:
    if not memory.inlets:
        return
    pairs = zip(health.sensors.inlets, earlier_places(memory.inlets, _identities(health)), strict=True)
    places = {sensor.place: earlier for sensor, earlier in pairs if earlier is not None}
    for name in health.inlets.MEMORY:
        array = getattr(health.inlets, name)
        stored = np.array(memory.columns[name], float).reshape(len(memory.inlets), *array.shape[1:])
        array[list(places)] = stored[list(places.values())]
        setattr(health.inlets, name, array)


def recall_stored(health: Health, state_dir: Path) -> None:
    """Without the file, a lost inlet is taken for the limiting one, which is safe."""
    with suppress(OSError, ValueError, KeyError):
        recall(health, SensorMemory.model_validate_json((state_dir / FILE_NAME).read_bytes()))


def prepare_store(health: Health, state_dir: Path | None) -> Callable[[], None] | None:
    if state_dir is None:
        return None
    memory = memory_of(health)
    return lambda: store(state_dir / FILE_NAME, memory().model_dump_json())


def _identities(health: Health) -> list[Identity]:
    return [health.sensors.identities[sensor.name] for sensor in health.sensors.inlets]
