"""Whatever breaks in a night, coolward leaves the hall no worse than its fallbacks would have."""

import pytest

from coolward.sim.bench.case import Case, play
from coolward.sim.nights.night import HOURS, WARM_UP_HOURS, WORKLOAD

# Every (policy, seed) that has ever failed, followed by its room unless that was the paper's.
# `python tests/benchmarks/night.py SEED --policy NAME` shows one. A change to the draw gives a seed other faults.
ONCE_FAILED = [
    ("trim-respond", 158),
    ("trim-respond", 158, "hall:24x3+mixed"),
    ("trim-respond", 176, "hall:24x3+mixed"),
]

# The generated hall has humidity sensors, and less room under its redline.
SAMPLE = [
    (policy, seed, room)
    for room in ("paper", "hall:20x4")
    for policy, seeds in (("mpc", range(1, 5)), ("trim-respond", range(5, 13)))
    for seed in seeds
]


def played(policy, seed, room="paper"):
    case = Case(policy, room, WORKLOAD, seed, "random", hours=HOURS, warm_up_hours=WARM_UP_HOURS)
    return play(case, case.choice(), None)


@pytest.mark.parametrize("night", SAMPLE + ONCE_FAILED, ids=lambda night: "-".join(map(str, night)))
def test_a_bad_night_is_no_worse_than_its_twin(night):
    result = played(*night)
    assert result["reasons"] == [], result["faults"]
    assert result["failure"] is None
