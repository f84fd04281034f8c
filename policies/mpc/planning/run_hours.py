"""How long each staged unit has run, kept across restarts so that the units take even turns at resting."""

import logging
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, FiniteFloat

from coolward.plugins import Site
from coolward.plugins.files import replacing
from coolward.plugins.renames import Identity, earlier_places

FILE_NAME = "run-hours.json"

log = logging.getLogger(__name__)


class _Stored(BaseModel):
    version: Literal[1]
    units: list[tuple[Identity, FiniteFloat]]


class RunHours:
    def __init__(self, site: Site) -> None:
        self._units = [Identity(crac.name, crac.fingerprint) for crac in site.cracs]
        self.hours = np.zeros(len(self._units))

    def save(self, folder: Path) -> None:
        if not self.hours.any():  # no unit is staged
            return
        stored = _Stored(version=1, units=list(zip(self._units, self.hours.round(2).tolist(), strict=True)))
        try:
            with replacing(folder / FILE_NAME) as file:
                file.write(stored.model_dump_json().encode())
        except OSError as error:
            log.warning("mpc could not save the units' run hours: %s", error)

    def restore(self, folder: Path) -> None:
        """A new unit starts at the mean, or it would not rest until it had caught up."""
        try:
            units, hours = zip(*_Stored.model_validate_json((folder / FILE_NAME).read_bytes()).units, strict=True)
        except FileNotFoundError:
            return
        except (OSError, ValueError) as error:
            log.warning("mpc counts run hours from zero, because it cannot use %s: %s", folder / FILE_NAME, error)
            return
        self.hours[:] = [np.mean(hours) if at is None else hours[at] for at in earlier_places(units, self._units)]
