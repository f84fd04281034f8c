"""Reads the cells of a point list's row as the values that their keys take in a site file."""

import re
from functools import cache
from typing import Any, get_args

from pydantic import BaseModel

from coolward.daemon.config.site_file.document import scalar
from coolward.daemon.config.site_file.keys import SETPOINT_KEYS, OwnCracKeys, OwnRackKeys
from coolward.plugins import Driver
from coolward.plugins.tables import name_key
from coolward.plugins.tables.cells import unit_named

_SWITCHES = dict.fromkeys(("yes", "y", "on", "1"), True) | dict.fromkeys(("no", "n", "off", "0"), False)


def owners_value(key: str, cell: str) -> Any:
    if key == "control":
        return _SWITCHES.get(cell.lower(), scalar(cell))
    if key == "at_m":
        between = r"\s*;\s*|,?\s+" if " " in cell or ";" in cell else ","  # a comma may be a decimal one
        return [_value(part) for part in re.split(between, cell.strip("[]() "))]
    field = OwnRackKeys.model_fields.get(key) or OwnCracKeys.model_fields[key]
    return _typed_as(key, field.annotation, cell)


def point_in(row: dict[str, str], driver: type[Driver]) -> dict[str, Any]:
    point = {
        key: value for model in (driver.Point, *SETPOINT_KEYS.values()) for key, value in values_in(row, model).items()
    }
    if "profile" in row:
        point["profile"] = row["profile"]
    if "address" in row and "table" not in row:
        raise ValueError("an address needs its `table`, such as input or holding. Add that column.")
    if "address" in row:
        point[row["table"].split()[0].lower()] = _whole(row["address"])
    return point


@cache
def fields_of(model: type[BaseModel]) -> dict[str, tuple[str, Any]]:
    typed = {field.alias or name: field for name, field in model.model_fields.items()}
    return {name_key(key): (key, field.annotation) for key, field in typed.items()}


def values_in(row: dict[str, str], model: type[BaseModel], but: type[BaseModel] = BaseModel) -> dict[str, Any]:
    values = {}
    for column in row:
        if column in fields_of(model) and column not in fields_of(but):
            key, annotation = fields_of(model)[column]
            values[key] = _typed_as(key, annotation, row[column])
    return values


def _typed_as(key: str, annotation: Any, cell: str) -> Any:
    if key == "unit":
        return unit_named(cell) or cell
    if key in ("invalid", "on_when"):
        return [_value(part) for part in re.split(r"[;,\s]+", cell)]
    if annotation is str or str in get_args(annotation):
        return cell
    if annotation is float or float in get_args(annotation):
        return _value(cell)
    return _words(annotation).get(name_key(cell)) or _whole(cell)


@cache
def _words(annotation: Any) -> dict[str, str]:
    """The words that a key takes, so that INT16 can stand for int16."""
    if isinstance(annotation, str):
        return {name_key(annotation): annotation}
    return {key: word for part in get_args(annotation) for key, word in _words(part).items()}


def _whole(cell: str) -> Any:
    """An address of 1,000 or 1.000 is not 1."""
    return scalar(re.sub(r"(?<=\d)[.,\s](?=\d{3}$)", "", cell))


def _value(cell: str) -> Any:
    return scalar(re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", cell))
