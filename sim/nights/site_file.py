"""What a night's site file would say, before and after a rename."""

from dataclasses import replace

from coolward.daemon.config.installation import Installation
from coolward.daemon.config.wiring import Owner, Wiring
from coolward.plugins import Group, Signal, Site


def fingerprinted(site: Site, wiring: Wiring) -> Site:
    units, water = len(site.cracs), [site.water] if site.water else []
    parts = {
        "cracs": wiring.fingerprinted(site.cracs),
        "racks": wiring.fingerprinted(site.racks),
        "groups": wiring.fingerprinted(site.groups, units),
        "water": next(iter(wiring.fingerprinted(water, units + len(site.groups))), None),
    }
    return site.model_copy(update=parts)


def renamed(installation: Installation) -> Installation:
    """Every rack, unit and group gets a new name, at the same addresses."""
    site, wiring = installation.site, installation.wiring

    def named(owners: tuple[Owner, ...]) -> tuple[Owner, ...]:
        return tuple(owner.model_copy(update={"name": f"dh1-{owner.name}"}) for owner in owners)

    def of_renamed_units(group: Group) -> Group:
        return group.model_copy(update={"units": tuple(f"dh1-{unit}" for unit in group.units)})

    inputs = [
        each if each.signal is Signal.COOLING_POWER else each._replace(name=f"dh1-{each.name}")
        for each in wiring.inputs
    ]
    parts = {
        "cracs": named(site.cracs),
        "racks": named(site.racks),
        "groups": named(tuple(map(of_renamed_units, site.groups))),
        "water": site.water and of_renamed_units(site.water),
    }
    return replace(installation, site=site.model_copy(update=parts), wiring=replace(wiring, inputs=inputs))
