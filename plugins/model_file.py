"""Model files: a JSON header and arrays of numbers in one NumPy archive, so that loading one can run no code."""

import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from coolward.plugins.errors import CoolwardError
from coolward.plugins.files import replacing
from coolward.plugins.loader import Registry
from coolward.plugins.model import Columns, Conditions, ThermalModel
from coolward.plugins.site import Site

VERSION = 1
MAX_BYTES = 256 * 2**20  # unpacked
MAX_ARRAYS = 1000

_HEADER = "coolward-model"
_REFIT = "Make it again with `coolward model fit`."


class _Versioned(BaseModel):
    version: int


class _Header(_Versioned):
    kind: str
    columns: Columns


def save_model(model: ThermalModel, kind: str, path: Path) -> None:
    """A file already at `path` stays as it is until the new one is whole."""
    header = _Header(version=VERSION, kind=kind, columns=model.columns).model_dump_json()
    arrays = model.arrays() | {_HEADER: np.frombuffer(header.encode(), np.uint8)}
    if len(arrays) > MAX_ARRAYS or sum(array.nbytes + 1024 for array in arrays.values()) > MAX_BYTES:
        raise CoolwardError(f"This {kind} model is over {_limits()}. Fit it on fewer rows, or choose another --kind.")
    try:
        with replacing(path) as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
    except OSError as error:
        raise CoolwardError(f"Cannot write the model to {path}: {error.strerror}. Choose another place.") from error


def load_model(path: Path, registry: Registry) -> ThermalModel:
    try:
        arrays = _read_arrays(path)
        text = arrays.pop(_HEADER).tobytes()
        if (version := _Versioned.model_validate_json(text).version) != VERSION:
            raise CoolwardError(f"{path} is a model file of version {version}, and this is version {VERSION}. {_REFIT}")
        header = _Header.model_validate_json(text)
        model: ThermalModel = registry.load("models", header.kind).restore(header.columns, arrays)
        _try_out(model)
    except OSError as error:
        raise CoolwardError(f"Cannot read the model {path}: {error.strerror}. Check the path.") from error
    except CoolwardError:
        raise
    except Exception as error:  # each kind, and the library behind it, has errors of its own
        raise CoolwardError(f"{path} is not a coolward model file, or is damaged. {_REFIT}") from error
    return model


def check_fits(model: ThermalModel, site: Site) -> None:
    """A model's arrays meet a site's by position, so other names are fine but another shape or order is not."""
    columns = model.columns
    fitted = len(columns.cracs), len(columns.racks), len(columns.inlets)
    present = len(site.cracs), len(site.racks), int(site.has_inlet.sum())
    if fitted != present:
        shape = "{} units, {} racks and {} inlets".format
        raise CoolwardError(
            f"The model was fitted on {shape(*fitted)}, but {site.name} has {shape(*present)}. Fit one on this site."
        )
    _check_order("unit", columns.cracs, [crac.name for crac in site.cracs])
    _check_order("rack", columns.racks, [rack.name for rack in site.racks])
    counts = Counter(inlet.rpartition("_inlet")[0] for inlet in columns.inlets)
    for name, rack in zip(columns.racks, site.racks, strict=True):
        if counts.get(name, rack.inlets) != rack.inlets:
            raise CoolwardError(
                f"The model's rack {name} has {counts[name]} inlets, but {rack.name} has {rack.inlets}. "
                "Fit a model on this site."
            )


def _check_order(what: str, fitted: Sequence[str], present: Sequence[str]) -> None:
    places = {name.casefold(): place for place, name in enumerate(fitted, 1)}
    for place, name in enumerate(present, 1):
        if (fitted_place := places.get(name.casefold(), place)) != place:
            raise CoolwardError(
                f"The {what} {name} is number {fitted_place} in the model but number {place} in the site file. "
                "List them in the same order in the site file and the data set."
            )


def _read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if len(members) > MAX_ARRAYS or sum(member.file_size for member in members) > MAX_BYTES:
            raise CoolwardError(f"{path} is over {_limits()}. {_REFIT}")
        return {
            member.filename.removesuffix(".npy"): np.lib.format.read_array(archive.open(member), allow_pickle=False)
            for member in members
        }


def _try_out(model: ThermalModel) -> None:
    """A model whose arrays do not go together fails now, and not in the middle of the night."""
    ones, racks = np.ones((1, len(model.columns.cracs))), np.ones((1, len(model.columns.racks)))
    with np.errstate(all="ignore"):
        inlet_c = model.predict(Conditions(20 * ones, 80 * ones, 5 * racks, 45 * ones)).inlet_c
    if inlet_c.shape != (1, len(model.columns.inlets)) or not np.isfinite(inlet_c).all():
        raise ValueError("it does not predict its inlets")


def _limits() -> str:
    return f"a model file's limit of {MAX_BYTES >> 20} MiB in {MAX_ARRAYS} arrays"
