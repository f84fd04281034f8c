"""Opens what `--room` names."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Any

from coolward.plugins import CoolwardError, Plant, PlantLayout, Registry
from coolward.plugins.loader import choices
from coolward.plugins.site import CoolingKind
from coolward.sim.checked_plant import CheckedPlant, blaming

ROOM_HELP = "paper, hall:RACKSxCRACS, energyplus[:WEEK], a room file, openfoam[:FILE] or a plugin's name"
# After any room's name: what its site is told of the units, whatever they are.
_DECLARED: dict[str, CoolingKind | None] = {
    "+declared-dx": "dx",
    "+declared-chilled-water": "chilled-water",
    "+undeclared": None,
}


def for_policy(plant: Plant, policy: str, registry: Registry) -> Plant:
    """One that sees the truth is the limit for the others, so poor sensors must not make the guard hold it back."""
    if getattr(registry.load("policies", policy), "sees_truth", False):
        fine_k = min(plant.layout.inlet_resolution_k, PlantLayout.inlet_resolution_k)
        plant.layout = replace(plant.layout, report_every_s=None, inlet_resolution_k=fine_k, unsensed_racks=())
    return plant


def open_room(name: str, seed: int, registry: Registry) -> Plant:
    for suffix, cooling in _DECLARED.items():
        if suffix in name:
            plant = open_room(name.replace(suffix, ""), seed, registry)
            plant.layout = replace(plant.layout, cooling=cooling)
            return plant
    if seed < 0:
        raise CoolwardError(f"The seed is {seed}. Give 0 or more.")
    kind, colon, argument = name.strip().partition(":")
    plants = registry.offers("plants")
    if kind not in plants:
        if Path(name).suffix.lower() in (".yaml", ".yml") or Path(name).is_file():
            from coolward.sim.hall.room import Hall
            from coolward.sim.room_file.load import load_room

            return CheckedPlant(Hall(seed, load_room(Path(name).expanduser()).floor()), name)
        raise CoolwardError(f"'{name}' is neither a room nor a room file. {choices(kind, plants)}")

    build = registry.load("plants", kind)
    arguments: tuple[Any, ...] = (seed, argument) if colon else (seed,)
    try:
        inspect.signature(build).bind(*arguments)
    except TypeError:
        remedy = f"takes nothing after a colon. Write {kind}" if colon else f"needs more. Write {kind}:ARGUMENT"
        raise CoolwardError(f"The room {kind} {remedy}, or mend its constructor, which gets the seed first.") from None
    with blaming(kind, "its constructor"):
        return CheckedPlant(build(*arguments), kind)
