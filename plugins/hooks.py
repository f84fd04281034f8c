"""The hooks. Each runs once, at start-up, and returns what its plugin offers, by name.

A value may be the class itself or its address, "package.module:Class", which is imported only when it is used.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pluggy

hookspec = pluggy.HookspecMarker("coolward")
hookimpl = pluggy.HookimplMarker("coolward")

Offers = Mapping[str, type | str]


class Command(NamedTuple):
    """A sub-command. `target` (a module, an object or an address) has `configure(parser)` and `run(args) -> int`."""

    summary: str
    target: object


@hookspec
def coolward_drivers() -> Offers:
    """`Driver` classes, for `driver:` in a site file."""
    return {}


@hookspec
def coolward_policies() -> Offers:
    """`Policy` classes, for `policy:` and `--policy`."""
    return {}


@hookspec
def coolward_models() -> Offers:
    """`ThermalModel` classes, for `model fit --kind`."""
    return {}


@hookspec
def coolward_plants() -> Offers:
    """`Plant` classes, for `--room`."""
    return {}


@hookspec
def coolward_profiles() -> Mapping[str, Path]:
    """Device profiles, as YAML files, for `profile:` in a site file."""
    return {}


@hookspec
def coolward_commands() -> Mapping[str, Command]:
    """Sub-commands. A name of two words, such as "sim serve", joins a group."""
    return {}
