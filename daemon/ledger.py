"""The record of held units. It has every address and fallback, so that `release` needs no site file."""

import asyncio
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from coolward.daemon.installation import Installation
from coolward.daemon.state_dir import HELD_FILE, store
from coolward.daemon.wiring import Address, Signal
from coolward.plugins import CoolwardError, Kind, Knob


class StoredAddress(BaseModel):
    device: dict[str, Any]
    point: dict[str, Any]


class HeldSetpoint(BaseModel):
    kind: Kind
    knob: Knob
    write: StoredAddress
    live: StoredAddress
    in_flight: bool = True  # a write may yet land, so release writes even a value that the unit shows


class HeldUnit(BaseModel):
    name: str
    setpoints: list[HeldSetpoint]
    fire: list[StoredAddress]
    settle_s: float
    dew_floor_c: float | None = None

    def same_place(self, other: "HeldUnit") -> bool:
        def places(unit: HeldUnit) -> list[object]:
            return [(each.write.device | {"timeout_s": None}, each.write.point) for each in unit.setpoints]

        return self.name == other.name and places(self) == places(other)


class Record(BaseModel):
    version: Literal[1] = 1
    units: list[HeldUnit]


class DamagedRecordError(CoolwardError):
    pass


def read_record(state_dir: Path) -> list[HeldUnit]:
    path = state_dir / HELD_FILE
    try:
        return Record.model_validate_json(path.read_bytes()).units
    except FileNotFoundError:
        return []
    except (OSError, ValidationError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is damaged, or from a later coolward"
        raise DamagedRecordError(f"The record of held units, {path}, cannot be read: {why}.") from error


def write_record(state_dir: Path, units: list[HeldUnit]) -> None:
    if units:
        store(state_dir / HELD_FILE, Record(units=units).model_dump_json(indent=1))
    else:
        (state_dir / HELD_FILE).unlink(missing_ok=True)  # this works on a full disk


def site_units(installation: Installation, *, controlled_only: bool = False) -> list[HeldUnit]:
    """Every unit of the site, as it would be recorded."""
    site, wiring = installation.site, installation.wiring

    def stored(address: Address) -> StoredAddress:
        configs = wiring.devices[address.device], address.point
        device, point = (config.model_dump(mode="json", by_alias=True, exclude_unset=True) for config in configs)
        return StoredAddress(device=device, point=point)

    fire = [stored(point.address) for point in wiring.inputs if point.signal is Signal.FIRE]
    units = [HeldUnit(name=crac.name, setpoints=[], fire=fire, settle_s=site.limits.settle_s) for crac in site.cracs]
    for unit, kind, knob in site.knobs:
        write, read = wiring.outputs[unit, kind], wiring.live[unit, kind]
        units[unit].setpoints.append(HeldSetpoint(kind=kind, knob=knob, write=stored(write), live=stored(read)))
    return [unit for unit, crac in zip(units, site.cracs, strict=True) if crac.control or not controlled_only]


class Ledger:
    """Keeps the record in step with the guard, from a thread, so that a slow disk delays only warming."""

    def __init__(self, installation: Installation, leftovers: Iterable[HeldUnit], on_saved: Callable[[], None]) -> None:
        self.leftovers = list(leftovers)  # held, but not by this guard: after a crash, a reload or a failed release
        self.untried: set[str] = set()  # the leftovers whose first release is yet to end
        self.recorded: frozenset[int] = frozenset()
        self.error: str | None = None
        self.saving: list[asyncio.Task[None]] = []
        self._installation = installation
        self.units = site_units(installation)
        self._on_saved = on_saved
        self._saved: tuple[frozenset[int], float, int] | None = None

    def leave(self, units: list[HeldUnit]) -> None:
        self.leftovers += units
        self.untried |= {unit.name for unit in units}

    def adopt(self) -> frozenset[int]:
        """Takes over the leftovers that are units of this site, still under control and at the same addresses."""
        cracs = self._installation.site.cracs
        adopted = frozenset(
            index
            for index, unit in enumerate(self.units)
            if cracs[index].control and any(map(unit.same_place, self.leftovers))
        )
        self.leftovers = [old for old in self.leftovers if not any(old.same_place(self.units[i]) for i in adopted)]
        return adopted

    def entries(self, held: Iterable[int], dew_floor_c: float) -> list[HeldUnit]:
        cracs = self._installation.site.cracs
        floor_c = dew_floor_c if math.isfinite(dew_floor_c) else None
        return [
            self.units[unit].model_copy(
                update={"dew_floor_c": floor_c if cracs[unit].controls_on == "supply" else None}, deep=True
            )
            for unit in sorted(held)
        ]

    def keep(self, held: frozenset[int], dew_floor_c: float) -> None:
        wanted = held, dew_floor_c if held else 0, len(self.leftovers)
        if wanted != self._saved and not self.saving:
            self.recorded &= held
            self.saving.append(asyncio.create_task(self._save(wanted)))

    async def _save(self, wanted: tuple[frozenset[int], float, int]) -> None:
        held, dew_floor_c, _ = wanted
        try:
            if state_dir := self._installation.state_dir:
                await asyncio.to_thread(write_record, state_dir, self.leftovers + self.entries(held, dew_floor_c))
        except OSError as error:
            self.error, self._saved = error.strerror, None
        else:
            self.recorded, self.error, self._saved = held, None, wanted
            self._on_saved()
        finally:
            self.saving.clear()
