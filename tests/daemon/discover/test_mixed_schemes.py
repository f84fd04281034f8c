import pytest

from support.mixed_schemes import outcome


@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 600), marks=pytest.mark.slow)])
def test_nothing_is_wrong_without_a_mark(seeds):
    assert [(seed, rows[0].found.name) for seed in seeds if (rows := outcome(seed)[1])] == []
