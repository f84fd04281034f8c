"""Answers as a policy gives them."""

import time

from coolward.plugins.outlook import Loss, Outlook, Spare, digest


def make_loss(verdict, rack, worst_c):
    ends = {"settled_rack": rack, "settled_c": worst_c - 2, "settled_range_c": (worst_c - 4, worst_c), "redline_c": 27}
    return Loss(verdict=verdict, rack=rack, worst_c=worst_c, range_c=(worst_c - 1, worst_c + 2), allowable_c=32, **ends)


def make_outlook(site):
    """The second unit is at risk, and unsafe at the fallbacks. The first rack is not known."""
    units, racks = [crac.name for crac in site.cracs], [rack.name for rack in site.racks]
    safe = {unit: make_loss("safe", racks[1], 26.5) for unit in units}
    spares = {
        rack: Spare(kw=10 + n, range_kw=(10 + n, 40), unit_lost_kw=n, unit_lost_range_kw=(n, 20))
        for n, rack in enumerate(racks)
    }
    return Outlook(
        at=time.time(),
        others="add cooling",
        load_kw=100,
        busiest_kw=120,
        site_digest=digest(site),
        unit_lost=safe | {units[1]: make_loss("at risk", racks[2], 31)},
        unit_lost_at_fallbacks=safe | {units[1]: make_loss("unsafe", racks[2], 33)},
        spare_kw=spares | {racks[0]: Spare(why="mpc is still learning it")},
    )
