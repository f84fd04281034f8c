"""A name with options, as it is typed on a command line: `ga:population=80:generations=20`."""

import re
from typing import Any

import yaml

from coolward.plugins import CoolwardError

_NEXT_OPTION = re.compile(r":(?=\w+=)")


def parse_choice(text: str) -> tuple[str, dict[str, Any]]:
    """Values are read as YAML."""
    name, *pairs = _NEXT_OPTION.split(text.strip())
    try:
        return name, {key: yaml.safe_load(value) for key, _, value in (pair.partition("=") for pair in pairs)}
    except (yaml.YAMLError, ValueError):  # the latter for what looks like a date, and is none
        raise CoolwardError(
            f"The options in '{text}' cannot be read. Write them as {name}:key=value:key=value."
        ) from None
