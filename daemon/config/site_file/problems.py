"""Collects all that is wrong with a file, so that one run shows it all."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from coolward.daemon.config.site_file.document import Block, Place, read_document
from coolward.plugins import CoolwardError
from coolward.plugins.loader import choices

MAX_SHOWN = 100

Model = TypeVar("Model", bound=BaseModel)


def keys_of(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


class Problems:
    """`where` is a path of keys, such as "cracs.crac-1.supply"."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.named: set[Path] = set()  # the paths that it gives, as typed
        self._found: dict[tuple[Place, str], str] = {}  # by place and text, so that a shared block is blamed once

    def add(self, place: Place, where: str, text: str) -> None:
        if len(self._found) < 100 * MAX_SHOWN:
            self._found.setdefault((place, text), where.strip("."))
        else:
            self.raise_any()

    def raise_any(self) -> None:
        if not self._found:
            return
        found = sorted(self._found.items(), key=lambda item: (item[0][0].file != str(self.path), item[0][0]))
        lines = [": ".join(filter(None, (str(place), where, text))) for (place, text), where in found[:MAX_SHOWN]]
        if len(found) > MAX_SHOWN:
            lines.append(f"These are the first {MAX_SHOWN}.")
        heading = f"{len(found)} problems in {self.path}:\n  " if len(found) > 1 else ""
        raise CoolwardError(heading + "\n  ".join(lines))

    def read(self, path: Path) -> Block:
        block, repeats = read_document(path)
        for place, text in repeats:
            self.add(place, "", text)
        return block

    def block(self, value: Any, place: Place, where: str) -> Block | None:
        if isinstance(value, Block):
            return value
        self.add(place, where, "this needs keys, indented under it or as {key: value}, with a space after each colon.")
        return None

    def validate(self, model: type[Model], block: Block, where: str, others: Collection[str] = ()) -> Model | None:
        """`others` are keys of the same block that another model takes."""
        values = {key: value for key, value in block.items() if key not in others} if others else block
        try:
            return model.model_validate(values, context={"folder": self.path.parent, "named": self.named})
        except ValidationError as invalid:
            for error in invalid.errors(include_url=False):
                self.add_under(block, where, error["loc"], explain(model, error, others))
            return None

    def add_under(self, block: Block, where: str, path: Sequence[Any], text: str) -> None:
        place, keys = _locate(block, path)
        self.add(place, ".".join([where, *keys]), text)


def _locate(block: Block, path: Sequence[Any]) -> tuple[Place, list[str]]:
    value: Any = block
    place, keys = block.place, []
    for key in path:
        if isinstance(value, Block) and key in value:
            place = value.at(key)
            keys.append(key)
        elif not (isinstance(value, list) and isinstance(key, int) and key < len(value)):
            break
        value = value[key]
        if isinstance(key, int) and isinstance(value, Block):
            place = value.place
    return place, keys


def explain(model: type[BaseModel], error: Any, others: Collection[str] = (), unknown: str = "unknown key") -> str:
    names = [key for key in error["loc"] if isinstance(key, str)]
    for name in names[:-1]:
        model, others = _inner(getattr(model.model_fields.get(name), "annotation", None)) or model, ()
    key, typed = names[-1] if names else "", error["input"]
    if error["type"] == "extra_forbidden":
        if key.isdigit() and typed is None:
            return "a comma ends a value here. Write numbers with a decimal point."
        if ":" in key or "=" in key:
            return f"{unknown}. Write `key: value`, with a space after the colon."
        return f"{unknown}. {choices(key, [*keys_of(model), *others])}"
    if error["type"] == "missing" and key == error["loc"][-1]:
        meaning = getattr(model.model_fields.get(key), "description", None)
        return f"{key} is missing. Add it{f': {meaning}' if meaning else ''}."
    if error["type"] == "value_error":  # its value is not repeated, as it may hold a password
        return f"{str(error['ctx']['error']).rstrip('.')}."
    if error["type"] in ("model_type", "dict_type"):
        return "this needs keys, indented under it or as {key: value}."
    wanted = error["msg"].replace("Input should", "it must").split(", unable")[0].replace("valid tuple", "list")
    shown = "is empty" if typed is None else "is wrong" if isinstance(typed, dict | list) else f"is {typed!r:.60}"
    return f"this {shown}; {wanted[0].lower()}{wanted[1:]}."


def _inner(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_inner, get_args(annotation))), None)
