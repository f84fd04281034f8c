"""What a variable's attributes and properties say of it: its unit, its states and whether it can be written."""

import math
from collections.abc import Mapping
from typing import Any

from asyncua import ua
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.object_ids import ObjectIds

from coolward.plugins.browsing import FoundPoint, unit_key
from coolward.plugins.tables.cells import unit_named

_CURRENT_WRITE = 2  # a bit of AccessLevel
_NUMERIC = {*range(ObjectIds.Boolean, ObjectIds.Double + 1), *range(ObjectIds.Number, ObjectIds.Enumeration + 1)}
# By their codes in UNECE Recommendation 20, since servers spell the symbols in many ways.
_UNECE = {"CEL": "C", "FAH": "F", "KEL": "K", "WTT": "W", "KWT": "kW", "MAW": "MW", "SEC": "s", "PAL": "Pa"}
_UNITS = {int.from_bytes(code.encode()): unit for code, unit in _UNECE.items()}


def found_point(
    node: str, path: str, own: Mapping[AttributeIds, Any], properties: Mapping[str, Any]
) -> FoundPoint | None:
    value, access, kind = own.get(AttributeIds.Value), own[AttributeIds.AccessLevel], own[AttributeIds.DataType]
    standard = kind.Identifier if isinstance(kind, ua.NodeId) and not kind.NamespaceIndex else None
    if not (isinstance(value, int | float) or (value is None and standard in (None, *_NUMERIC))):
        return None
    unit = _unit(properties.get("EngineeringUnits"))
    keys: dict[str, Any] = {"node": node} | unit_key(unit)
    if standard in range(ObjectIds.SByte, ObjectIds.UInt64 + 1):
        keys["integer"] = True
    return FoundPoint(
        keys=keys,
        name=path,
        description=_text(own.get(AttributeIds.Description)),
        unit=unit,
        value=math.nan if value is None else float(value),
        states=_states(properties, standard == ObjectIds.Boolean or isinstance(value, bool)),
        writable=bool(access & _CURRENT_WRITE) if isinstance(access, int) else None,
    )


def _unit(units: Any) -> str:
    """The standard's structure or, on some servers, plain text."""
    symbol = _text(getattr(units, "DisplayName", units))
    if "rh" in symbol.lower():
        return "%RH"
    return _UNITS.get(getattr(units, "UnitId", 0)) or unit_named(symbol) or symbol


def _states(properties: Mapping[str, Any], boolean: bool) -> dict[int, str]:
    if boolean:
        return {0: _text(properties.get("FalseState")), 1: _text(properties.get("TrueState"))}
    if isinstance(values := properties.get("EnumValues"), list):
        return {each.Value: _text(each.DisplayName) for each in values if isinstance(each, ua.EnumValueType)}
    texts = properties.get("EnumStrings")
    return {raw: text for raw, each in enumerate(texts if isinstance(texts, list) else ()) if (text := _text(each))}


def _text(value: Any) -> str:
    text = getattr(value, "Text", value)
    return text.strip() if isinstance(text, str) else ""
