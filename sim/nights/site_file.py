"""What a night's site file would say, before and after a rename."""

from dataclasses import replace

from coolward.daemon.config.installation import Installation
from coolward.daemon.config.wiring import Owner, Wiring
from coolward.plugins import Crac, Rack, Signal, Site


def fingerprinted(site: Site, wiring: Wiring) -> Site:
    return _with(site, wiring.fingerprinted(site.cracs), wiring.fingerprinted(site.racks))


def renamed(installation: Installation) -> Installation:
    """Every rack and unit gets a new name, at the same addresses."""
    site, wiring = installation.site, installation.wiring

    def named(owners: tuple[Owner, ...]) -> tuple[Owner, ...]:
        return tuple(owner.model_copy(update={"name": f"dh1-{owner.name}"}) for owner in owners)

    inputs = [
        each if each.signal is Signal.COOLING_POWER else each._replace(name=f"dh1-{each.name}")
        for each in wiring.inputs
    ]
    site = _with(site, named(site.cracs), named(site.racks))
    return replace(installation, site=site, wiring=replace(wiring, inputs=inputs))


def _with(site: Site, cracs: tuple[Crac, ...], racks: tuple[Rack, ...]) -> Site:
    """Built anew, since a copy would keep what the old site has cached."""
    return Site(**{field: getattr(site, field) for field in Site.model_fields} | {"cracs": cracs, "racks": racks})
