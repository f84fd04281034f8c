"""Makes the tuning of trim-respond that ships for the paper's room. Run it after changing the rule or the room."""

import json

from coolward.sim.bench.case import Case
from coolward.sim.bench.tuning import SHIPPED, label, rehearsal, search
from coolward.sim.workload.synthetic import SYNTHETIC

rooms = [rehearsal(Case("", "paper", day, 0, rack_meters=meters)) for day in SYNTHETIC for meters in (True, False)]
days = {label(room): search(room) for room in dict.fromkeys(rooms)}
SHIPPED.write_text(json.dumps({"version": 1, "days": days}, indent=2) + "\n")
