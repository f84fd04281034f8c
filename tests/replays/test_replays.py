"""Recorded nights give the writes and alarms that were reviewed. replay.py says how to change them on purpose."""

import pytest
from replays.replay import EXPECTED, NAMES, replay


@pytest.mark.parametrize("name", sorted({*NAMES, *(path.stem for path in EXPECTED.iterdir())}))
def test_a_recorded_night_gives_the_reviewed_writes_and_alarms(name):
    assert replay(name) == (EXPECTED / f"{name}.txt").read_text()
