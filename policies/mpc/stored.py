"""`mpc`'s file in the state folder: what it has learned, and of which units and racks."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Site
from coolward.plugins.files import replacing
from coolward.plugins.renames import Identity
from coolward.policies.mpc.response import SCALARS

VERSION = 2


class Layout(NamedTuple):
    """The order of the arrays."""

    units: list[Identity]
    racks: list[Identity]
    airflow_m3s: Array  # each unit's rating; NaN in a file of version 1

    @classmethod
    def of(cls, site: Site) -> Self:
        return cls(
            [Identity(crac.name, crac.fingerprint) for crac in site.cracs],
            [Identity(rack.name, rack.fingerprint) for rack in site.racks],
            np.array([crac.airflow_m3s for crac in site.cracs]),
        )

    @property
    def case_ends(self) -> NDArray[np.intp]:
        """Where a stored case splits into its supplies, flows, loads, inlets and rates."""
        units, racks = len(self.units), len(self.racks)
        return np.cumsum([units, units, racks + 1, racks])


class Learned(NamedTuple):
    """The arrays of a `Knowledge`, under their names in the file."""

    parameters: Array
    first_kw: Array
    error_k: Array
    doubt: Array
    unchanged_s: Array
    cases: NDArray[np.float32]
    age_s: Array
    span_s: Array
    novelty: Array


def write(path: Path, layout: Layout, learned: Learned) -> None:
    arrays: dict[str, Any] = {"version": VERSION, **layout._asdict(), **learned._asdict()}
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def read(path: Path) -> tuple[Layout, Learned]:
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
        if (version := int(file["version"])) > VERSION:
            raise ValueError(f"it has format {version}, from a newer coolward")
        learned = Learned(*(file[name] for name in Learned._fields))
        if version == 1:
            layout = _first_layout(file["names"].tolist(), racks=len(learned.doubt))
        else:
            units, racks = ([Identity(*pair) for pair in file[name].tolist()] for name in ("units", "racks"))
            layout = Layout(units, racks, file["airflow_m3s"])
    if [array.shape for array in learned] != _shapes(layout, len(learned.cases)):
        raise ValueError("its arrays do not go together")
    return layout, learned


def _first_layout(names: list[str], racks: int) -> Layout:
    """Version 1 has names alone, in one list: the units', then the racks'."""
    identities = [Identity(name) for name in names]
    return Layout(identities[:-racks], identities[-racks:], np.full(len(names) - racks, np.nan))


def _shapes(layout: Layout, cases: int) -> list[tuple[int, ...]]:
    units, racks = len(layout.units), len(layout.racks)
    of_racks = [(racks, SCALARS + 3 * units), (racks + 1,), (racks,), (racks,), (racks,)]
    return [*of_racks, (cases, int(layout.case_ends[-1]) + racks), (cases,), (cases,), (cases,)]
