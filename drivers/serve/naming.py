"""How a served room's points are named: plainly, or as untidily as a BMS names them, among points of no use."""

import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml
from pydantic import Field, ValidationError

from coolward.plugins import CoolwardError, Kind, Options, PointConfig, Site
from coolward.plugins.catalogue import Equipment, Point
from coolward.plugins.loader import choices

SCHEMES = {path.stem: path for path in sorted((Path(__file__).parent / "names").glob("*.yaml"))}

_CONVERTED, _AS_IT_IS = {"F": PointConfig(unit="F"), "W": PointConfig(unit="W")}, PointConfig()
_RACKS_IN_A_ROW = 10  # of a room that has no rows
_OF_RACK, _OF_UNIT = {"rack", "row", "row_number", "place"}, {"unit"}


class Label(NamedTuple):
    """What a device shows of a point. A slash in its name parts the folders of an OPC UA server."""

    name: str
    description: str = ""
    unit: str = ""  # empty for a status
    states: Sequence[str] = ()  # of a status that counts from 1: off, on, and any others

    def raw(self, value: float) -> float:
        point = _CONVERTED.get(self.unit, _AS_IT_IS)
        return value + 1 if self.states else (value - point.zero) / point.gain

    def value(self, raw: float) -> float:
        point = _CONVERTED.get(self.unit, _AS_IT_IS)
        return raw * point.gain + point.zero

    def keys(self, *, with_unit: bool) -> dict[str, Any]:
        """Those that a site file needs beside the address."""
        if self.states:
            return {"on_when": [2]}
        return {"unit": self.unit} if with_unit and self.unit in _CONVERTED else {}


class Scheme(Options):
    """Each template is `NAME` or `NAME | DESCRIPTION`."""

    temperature_unit: Literal["C", "F"] = "C"
    rack_power_unit: Literal["kW", "W"] = "kW"
    states_units: bool = Field(True, description="whether the device says which unit each point is in")
    heights: tuple[str, ...] = Field((), description="a rack's inlets, from the bottom")
    running_states: tuple[str, ...] = ()
    points: dict[str, str] = Field(default_factory=dict, description="by the signal's name in the catalogue")
    others: dict[str, str] = Field(default_factory=dict, description="each with a number and a unit, or `off`")


class Naming:
    def __init__(self, site: Site, scheme: str | None = None) -> None:
        self.scheme = Scheme() if scheme is None else _load(scheme)
        self._site, self._source = site, scheme
        rows: dict[object, int] = {}
        self._racks: list[dict[str, Any]] = []
        for number, rack in enumerate(site.racks):
            row = rack.row or number // _RACKS_IN_A_ROW
            rows[row] = rows.get(row, 0) + 1
            at = list(rows).index(row)
            letters = ("", *string.ascii_uppercase)[at // 26 % 27] + string.ascii_uppercase[at % 26]
            self._racks.append({"rack": number + 1, "row": letters, "row_number": at + 1, "place": rows[row]})

    def label(self, plain: str, signal: Point, owner: int, inlet: int) -> Label:
        """A signal that the scheme leaves out, or that a group has for its units, keeps its plain name."""
        scheme, key, symbol = self.scheme, str(signal), signal.spec.quantity.symbol.strip("°")
        unit = {"C": scheme.temperature_unit, "%": "%RH" if "humidity" in key else "%"}.get(symbol, symbol)
        unit = scheme.rack_power_unit if key == "rack_power" else unit
        description = ""
        if isinstance(signal, Kind):
            air = self._site.owners[owner].controls_on if signal is Kind.TEMPERATURE else ""
            key, description = f"{air or key}_setpoint", air and f"{air} air temperature setpoint"
        if key not in scheme.points or (signal.spec.of is Equipment.CRAC and owner >= len(self._site.cracs)):
            return Label(plain, description, unit)
        fields = self._racks[owner] if signal.spec.of is Equipment.RACK else {"unit": owner + 1}
        height = scheme.heights[inlet] if inlet < len(scheme.heights) else inlet + 1
        texts = self._filled(scheme.points[key], fields | {"inlet": inlet + 1, "height": height})
        return Label(*texts, unit, scheme.running_states if key == "running" else ())

    def others(self) -> Iterator[tuple[Label, float]]:
        """With their raw values. A template is repeated for each rack or unit that it names."""
        for template, shown in self.scheme.others.items():
            named = {name for _, name, _, _ in self._parsed(template)}
            units = [{"unit": number + 1} for number in range(len(self._site.cracs))]
            number, _, unit = ("0" if shown == "off" else shown).partition(" ")
            for fields in self._racks if named & _OF_RACK else units if named & _OF_UNIT else [{}]:
                try:
                    yield Label(*self._filled(template, fields), unit), float(number)
                except ValueError:
                    raise self._refusal(template, f"has the value '{shown}'. Give such as `21.5 C`, or `off`") from None

    def _parsed(self, template: str) -> list[Any]:
        try:
            return list(string.Formatter().parse(template))
        except ValueError as error:
            raise self._refusal(template, f"is no template: {error}") from None

    def _filled(self, template: str, fields: dict[str, Any]) -> tuple[str, str]:
        if unknown := [name for _, name, _, _ in self._parsed(template) if name is not None and name not in fields]:
            raise self._refusal(template, f"has {{{unknown[0]}}}. {choices(unknown[0], fields)[:-1]}")
        try:
            name, _, description = template.format_map(fields).partition(" | ")
        except (ValueError, KeyError) as error:
            raise self._refusal(template, f"is no template: {error}") from None
        return name, description

    def _refusal(self, template: str, complaint: str) -> CoolwardError:
        return CoolwardError(f"{self._source}: '{template}' {complaint}.")


def _load(scheme: str) -> Scheme:
    path = SCHEMES.get(scheme, Path(scheme))
    if not path.is_file():
        raise CoolwardError(f"'{scheme}' is neither a naming scheme nor a file. {choices(scheme, SCHEMES)}")
    try:
        return Scheme.model_validate(yaml.load(path.read_bytes(), yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise CoolwardError(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        [first, *_] = error.errors()
        raise CoolwardError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
