"""Replays the recordings, with no simulator and no real policy.

After a deliberate change to what the daemon does, rewrite the expected files, and read the difference:

    PYTHONPATH=tests python -m replays.replay

A recording is JSON, compressed with xz:

    events     [time, verb, arguments…], for `player.play`
    points     by device, the names of the values in its readings
    reads      by device, [time, the writes that it has had at that time, its raw values or an error]
    writes     by device, [time, point, raw value, the value read back or an error]
    proposals  [time, whether the call was early, the fields of `Setpoints`]

The loop is open: the readings do not answer a write that was not recorded. So the first difference is the one to read.
"""

import json
import lzma
import math
from bisect import bisect_right
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from replays.player import ReplayClock, transcript_of

from coolward.plugins import DeviceError, Reading, Setpoints

RECORDINGS, EXPECTED = Path(__file__).with_name("recordings"), Path(__file__).with_name("expected")
NAMES = sorted(path.name.removesuffix(".json.xz") for path in RECORDINGS.glob("*.json.xz"))


def latest(rows, moment):
    """The last row whose first two values are at or before `moment`."""
    return rows[bisect_right(rows, moment, key=lambda row: row[:2]) - 1][-1]


def answer(recorded):
    if isinstance(recorded, str):
        raise DeviceError(recorded)
    return recorded


def replay(name):
    recording = json.loads(lzma.decompress((RECORDINGS / f"{name}.json.xz").read_bytes()))
    clock, written = ReplayClock(), Counter()

    class Link:
        """It answers by the time, so the daemon may read as often as it likes, and its points in any order."""

        def __init__(self, device, points):
            self._device, self._places = device, [recording["points"][device].index(point) for point in points]

        async def read(self):
            moment = [clock.elapsed_s, written[self._device, clock.elapsed_s]]
            raw = np.array(answer(latest(recording["reads"][self._device], moment)))[self._places]
            return Reading(raw, dict.fromkeys(np.flatnonzero(np.isnan(raw)).tolist(), "no reply"))

        async def write(self, point, raw):
            written[self._device, clock.elapsed_s] += 1
            writes = recording["writes"].get(self._device, [])
            return answer(next((row[-1] for row in writes if row[:3] == [clock.elapsed_s, point.at, raw]), math.nan))

        async def close(self):
            pass

    def propose(snapshot):
        return Setpoints(**latest(recording["proposals"], [clock.elapsed_s, snapshot.early]))

    return transcript_of(recording["events"], clock, Link, lambda _context: SimpleNamespace(propose=propose))


if __name__ == "__main__":
    for name in NAMES:
        (EXPECTED / f"{name}.txt").write_text(replay(name))
