from dataclasses import replace

import numpy as np
import pytest

from coolward.plugins.testing.halls import PLAIN, calm
from coolward.policies.mpc.estimation.load import Load


@pytest.mark.parametrize(("it_kw", "hall_kw"), [(500, 500), (np.nan, 420)])
def test_the_halls_load_counts_racks_that_have_no_sensors(it_kw, hall_kw):
    load = Load(np.full(21, np.nan), 100, unsensed_racks=40)
    load.update(replace(calm(PLAIN, 0), it_kw=it_kw), 10)
    assert load.hall_kw == pytest.approx(hall_kw)
