"""Says which of the site's devices a file's points are on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from coolward.daemon.discover.exports.export import Export
from coolward.plugins import CoolwardError, DeviceConfig, FoundPoint
from coolward.plugins.loader import choices
from coolward.plugins.tables import name_key


def on_devices(
    export: Export, path: Path, typed: Sequence[str], devices: Mapping[str, DeviceConfig]
) -> dict[str, list[FoundPoint]]:
    """`typed` are the user's `--device`. With several, a list for one model serves each unit of that model."""
    fitting = [name for name, config in devices.items() if config.driver == export.driver]
    if not typed and len(export.points) == 1 and len(fitting) == 1:
        typed = fitting
    if not typed:
        by_key = {name_key(name): name for name in fitting}
        return {by_key.get(name_key(name), name or path.stem): points for name, points in export.points.items()}
    found = {}
    for name, _, listed in (each.partition("=") for each in typed):
        if devices and name not in fitting:
            raise CoolwardError(
                f"{path} is for {export.driver}, and the site has no such device '{name}'. {choices(name, fitting)}"
            )
        found[name] = _of_device(export, path, name, listed)
    return found


def _of_device(export: Export, path: Path, name: str, listed: str) -> list[FoundPoint]:
    for device, points in export.points.items():
        if name_key(device) == name_key(listed or name) or (len(export.points) == 1 and not listed):
            return points
    # Equipment behind one gateway never shares an address.
    points = [replace(each, name=f"{device}/{each.name}") for device, own in export.points.items() for each in own]
    if not listed and len({tuple(each.keys.items()) for each in points}) == len(points):
        return points
    names = list(export.points)[:20]
    raise CoolwardError(
        f"Say which device of {path} is {name}, as in --device '{name}={names[0]}'. {choices(listed, names)}"
    )
