"""Makes the tuning of trim-respond that ships for the paper's room. Run it after changing the rule or the room."""

import json

from coolward.sim.bench.case import Case
from coolward.sim.bench.tuning import SHIPPED, TUNED_POLICY, search
from coolward.sim.workload.synthetic import SYNTHETIC

days = {day: search(Case(TUNED_POLICY, "paper", day, 0)) for day in SYNTHETIC}
SHIPPED.write_text(json.dumps({"version": 1, "days": days}, indent=2) + "\n")
