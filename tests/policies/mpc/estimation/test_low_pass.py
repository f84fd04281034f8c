import numpy as np
import pytest

from coolward.policies.mpc.estimation.low_pass import LowPass


def test_a_smoothed_ramp_keeps_its_rate_and_a_gap_starts_afresh():
    low_pass = LowPass(ramp=2)
    for step in range(200):
        low_pass.add(10, ramp=np.array([0.1 * step, np.nan if step == 198 else 0.1 * step]))
    assert low_pass.rate_per_s("ramp") == pytest.approx([0.01, 0], rel=0.01)
    assert low_pass.value("ramp")[1] == pytest.approx(19.9)
