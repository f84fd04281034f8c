"""Asks a site's devices for their points. The site file needs nothing but `devices`."""

import asyncio
import sys
from collections.abc import Mapping
from pathlib import Path

from tqdm import tqdm

from coolward.daemon.config.site_file.devices import Devices
from coolward.daemon.config.site_file.document import Block
from coolward.daemon.config.site_file.problems import Problems
from coolward.daemon.field.bus import Drivers
from coolward.plugins import Browsing, CoolwardError, DeviceConfig, DeviceError, FoundPoint, Registry

_LOG_EVERY_S = 5  # where progress goes to a file, and not to a terminal


class NotListedError(CoolwardError):
    """Its driver has no way to list it."""


def load_devices(path: Path, registry: Registry) -> dict[str, DeviceConfig]:
    problems = Problems(path)
    top = problems.read(path)
    section = top.get("devices") and problems.block(top["devices"], top.at("devices"), "devices")
    if not top.get("devices"):
        problems.add(top.place, "", "there are no devices. Add at least one, by name, under `devices:`.")
    configs = Devices(section or Block(top.place), registry, problems).configs()
    problems.raise_any()
    return configs


def browse(
    devices: Mapping[str, DeviceConfig], start: str | None, registry: Registry
) -> dict[str, list[FoundPoint] | CoolwardError]:
    """One device after another, so that a shared line keeps room for the BMS."""

    async def in_turn() -> dict[str, list[FoundPoint] | CoolwardError]:
        drivers = Drivers(registry)
        return {name: await _browse(name, config, start, drivers) for name, config in devices.items()}

    return asyncio.run(in_turn())


async def _browse(
    name: str, config: DeviceConfig, start: str | None, drivers: Drivers
) -> list[FoundPoint] | CoolwardError:
    link = drivers[config.driver].link(config, [])
    try:
        if not isinstance(link, Browsing):
            remedy = f"Read its maker's list: `coolward discover LIST.csv --device {name}`."
            return NotListedError(f"{name} cannot be asked for its points, as no {config.driver} device can. {remedy}")
        every_s = 0.1 if sys.stderr.isatty() else _LOG_EVERY_S
        with tqdm(desc=name, unit=" points", mininterval=every_s, miniters=0) as bar:

            def progress(done: int, total: int | None) -> None:
                bar.total = total
                bar.update(done - bar.n)

            return await link.browse(start, progress)
    except DeviceError as error:
        return CoolwardError(f"{name} cannot be listed: {str(error).rstrip('.')}.")
    finally:
        await link.close()
