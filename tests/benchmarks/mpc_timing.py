"""The CPU time of mpc's calls, through two hours of learning and two of control, and the process's peak memory.

OMP_NUM_THREADS=1 PYTHONPATH=tests python tests/benchmarks/mpc_timing.py 200x12 2000x100
"""

import resource
import sys
import time

import numpy as np

from coolward.sim.hall.room import Hall
from support.mpc_rig import Rig


def measure(size):
    rig = Rig(Hall(101, size), learn_hours=2)
    propose, spent_ms = rig.policy.propose, {False: [], True: []}

    def timed(snapshot):
        began_s = time.process_time()
        answer = propose(snapshot)
        spent_ms[snapshot.early].append(1000 * (time.process_time() - began_s))
        return answer

    rig.policy.propose = timed
    rig.run(4)
    print(
        f"{size}: decision p99 {np.percentile(spent_ms[False], 99):.0f} ms, "
        f"early call median {np.median(spent_ms[True]):.2f} ms, "
        f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB, hottest {rig.hottest_c:.2f} °C"
    )


if __name__ == "__main__":
    for size in sys.argv[1:]:
        measure(size)
