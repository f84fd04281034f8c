"""How long the racks stay under `allowable_c` once the chiller has tripped for good, beside a hall on its fallbacks.

python tests/benchmarks/ride_through.py --policy mpc --room hall:40x4+water-reset --seeds 3
"""

import argparse
from dataclasses import replace

from coolward.sim.bench.case import Case, registry
from coolward.sim.nights.draw import draw
from coolward.sim.nights.faults.chiller import ChillerTrip
from coolward.sim.nights.night import WORKLOAD, Night
from coolward.sim.simulation import site_of
from coolward.sim.workload import open_workload

WARM_UP_HOURS, TRIP_S = 6, 3600


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="mpc")
    parser.add_argument("--room", default="hall:40x4+water-reset")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    for seed in range(1, args.seeds + 1):
        case = Case(args.policy, args.room, WORKLOAD, seed, warm_up_hours=WARM_UP_HOURS)
        plant = case.plant()
        site, workload = site_of(plant.layout, args.room), open_workload(WORKLOAD, plant.layout, seed)
        plan = replace(draw(seed, plant, site, TRIP_S), faults=[ChillerTrip(0, TRIP_S)])
        night = Night(plan, case.plant, site, workload, seed, TRIP_S, WARM_UP_HOURS * 3600)
        trip = night.play(case.choice(), registry())["trip"]
        print(f"seed {seed}: {trip['ride_through_min']} minutes, and {trip['twin_ride_through_min']} on the fallbacks")


if __name__ == "__main__":
    main()
