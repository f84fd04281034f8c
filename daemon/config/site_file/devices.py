"""The devices of a site file, and the driver that each one names."""

from typing import Any

from coolward.daemon.config.site_file.document import Block
from coolward.daemon.config.site_file.problems import Problems
from coolward.plugins import CoolwardError, DeviceConfig, Driver, Registry
from coolward.plugins.loader import choices


class Devices:
    """They are validated last, because profiles and point lists add to them."""

    def __init__(self, section: Block, registry: Registry, problems: Problems) -> None:
        self._problems = problems
        self._typed = list(section)
        self._blocks: dict[str, Block] = {}
        self._drivers: dict[str, type[Driver]] = {}
        for name, value in section.items():
            if (block := problems.block(value, section.at(name), f"devices.{name}")) is not None:
                self._add(name, block, registry)

    def _add(self, name: str, block: Block, registry: Registry) -> None:
        try:
            if "driver" not in block:
                raise CoolwardError(f"driver is missing. {choices('', registry.offers('drivers'))}")
            self._drivers[name] = registry.load("drivers", str(block["driver"]))
            self._blocks[name] = block
        except CoolwardError as error:
            self._problems.add(block.at("driver"), f"devices.{name}", str(error))

    def named_by(self, block: Block, where: str) -> str | None:
        """The block's `device:`, or else the only one. None if there is a problem with it."""
        typed = block.get("device")
        name = self._typed[0] if typed is None and len(self._typed) == 1 else str(typed)
        if name in self._blocks:
            return name
        if self._typed and name not in self._typed:
            complaint = "it names no device. Add `device:`." if typed is None else f"'{name:.60}' is not a device."
            self._problems.add(block.at("device"), where, f"{complaint} {choices(name, self._typed[:50])}")
        return None

    def driver(self, name: str) -> type[Driver]:
        return self._drivers[name]

    def driver_name(self, name: str) -> str:
        return str(self._blocks[name]["driver"])

    def add_defaults(self, name: str, defaults: Block) -> None:
        self._blocks[name] = self._blocks[name].over(defaults)

    def variant(self, name: str, changes: Block) -> str:
        """A device like another, such as a second unit id behind one gateway."""
        if all(self._blocks[name].get(key) == value for key, value in changes.items()):
            return name
        variant = f"{name} ({', '.join(f'{key} {value}' for key, value in changes.items())})"
        self._blocks.setdefault(variant, changes.over(self._blocks[name]))
        self._drivers[variant] = self._drivers[name]
        return variant

    def configs(self) -> dict[str, DeviceConfig]:
        configs: dict[str, Any] = {
            name: self._problems.validate(self._drivers[name].Device, block, f"devices.{name}")
            for name, block in self._blocks.items()
        }
        return {name: config for name, config in configs.items() if config is not None}
