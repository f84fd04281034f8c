"""Finds the installed plugins, and loads what they offer when it is asked for."""

import difflib
import pkgutil
from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Any, Literal, get_args

import pluggy

from coolward.plugins import hooks
from coolward.plugins.errors import CoolwardError

Group = Literal["drivers", "policies", "models", "plants", "profiles", "commands"]
GROUPS: tuple[Group, ...] = get_args(Group)


def choices(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likeliest meaning, then all the names."""
    names = sorted(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    return (f"Did you mean {close[0]}? " if close else "") + f"The choices are: {', '.join(names)}."


def resolve(offer: object) -> Any:
    if not isinstance(offer, str):
        return offer
    # Without the colon, a module that fails to import is reported as a missing attribute.
    return pkgutil.resolve_name(offer if ":" in offer else f"{offer}:")


class Registry:
    """Everything offered by the packages with an entry point in the group `coolward`."""

    def __init__(self) -> None:
        self._manager = pluggy.PluginManager("coolward")
        self._manager.add_hookspecs(hooks)
        for entry in entry_points(group="coolward"):
            try:
                self._manager.register(entry.load(), name=f"{entry.name} ({entry.value})")
            except Exception as error:
                raise CoolwardError(f"The plugin {entry.name} cannot load: {error}. Mend or uninstall it.") from error
        try:
            self._manager.check_pending()
        except pluggy.PluginValidationError as error:
            known = [f"coolward_{group}" for group in GROUPS]
            [unknown, *_] = (name for name in vars(self._manager.hook) if name not in known)
            plugin = self._manager.get_name(error.plugin)
            raise CoolwardError(
                f"The plugin {plugin} has an unknown hook, {unknown}. {choices(unknown, known)}"
            ) from None

    def offers(self, group: Group) -> dict[str, Any]:
        found: dict[str, Any] = {}
        try:
            answers = [dict(answer) for answer in getattr(self._manager.hook, f"coolward_{group}")()]
        except Exception as error:
            raise CoolwardError(f"A plugin's coolward_{group} hook failed: {error}. Mend or uninstall it.") from error
        for answer in answers:
            if twice := found.keys() & answer.keys():
                raise CoolwardError(f"Two plugins offer {min(twice)} among their {group}. Uninstall one.")
            found |= answer
        return dict(sorted(found.items()))

    def find(self, group: Group, name: str) -> Any:
        """The offer as the plugin made it, with nothing imported."""
        offers = self.offers(group)
        if name not in offers:
            raise CoolwardError(f"'{name}' is not among the installed {group}. {choices(name, offers)}")
        return offers[name]

    def load(self, group: Group, name: str) -> Any:
        try:
            return resolve(self.find(group, name))
        except ImportError as error:
            raise CoolwardError(f"{name} cannot load: {error}") from error
