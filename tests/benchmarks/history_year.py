"""A year of history: its size, what it writes to the disk, and how good its estimate of the saving is.

One day of a simulated hall is recorded as the daemon records it, and repeated for a year.
From tests/: python -m benchmarks.history_year [RACKSxCRACS]
"""

import asyncio
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from coolward.daemon.config.installation import PolicyChoice
from coolward.daemon.events import Observer, Polled
from coolward.daemon.history.reader import read_periods
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.store import FILE_NAME
from coolward.sim.hall.room import Hall
from coolward.sim.simulation import site_of
from coolward.sim.simulation.run import Run
from coolward.sim.workload import open_trace

DAY_S = 86_400
KEPT_A_WEEK = ("readings", "series_fine")
KEPT_A_YEAR = ("periods", "rack_periods", "series_hours", "proposals", "interventions", "writes", "alarms", "changes")


class Recording(Observer):
    """Commits each simulated minute and before each write, as the daemon does."""

    def __init__(self, recorder):
        self.recorder, self.polls = recorder, 0

    def notice(self, event):
        self.recorder.add(event)
        if isinstance(event, Polled):
            self.polls += 1
            if self.polls % 6 == 0:
                self.recorder.commit()

    async def flushed(self):
        self.recorder.commit()


def play(size, policy, observers=lambda installation: ()):
    plant = Hall(1, size)
    run = Run(plant, site_of(plant.layout, size), open_trace("synthetic-swing"), 1, DAY_S)
    installation = run.installation(PolicyChoice(policy, {}))
    watching = observers(installation)
    asyncio.run(run.play(installation, watching))
    return run.score.summary(policy)["cooling_kwh"], watching


def written_mb():
    return int(Path("/proc/self/io").read_text().split()[3]) / 1e6


def repeat_for_a_year(folder):
    with closing(sqlite3.connect(folder / FILE_NAME)) as db, db:
        for table in KEPT_A_WEEK + KEPT_A_YEAR:
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")][1:]
            [last] = db.execute(f"SELECT max(id) FROM {table}").fetchone()
            for day in range(359, 365) if table in KEPT_A_WEEK else range(1, 365):
                values = [f"{name} + {day * DAY_S}" if name in ("at", "time_s") else name for name in names]
                db.execute(f"INSERT INTO {table} SELECT NULL, {', '.join(values)} FROM {table} WHERE id <= ?", [last])
        return db.execute("SELECT count(*) FROM writes").fetchone()[0]


def benchmark(size, folder):
    before_mb = written_mb()
    cooling_kwh, [recording] = play(size, "trim-respond", lambda shown: [Recording(Recorder(folder, shown))])
    recording.recorder.close()
    print(f"a day wrote {written_mb() - before_mb:.0f} MB to the disk")
    day = read_periods(folder)
    estimate_kwh = (day.fallback_kw - day.cooling_kw) @ day.seconds / 3600
    true_kwh = play(size, "fixed")[0] - cooling_kwh
    print(f"saved, by the page's estimate: {estimate_kwh:.0f} kWh; against `fixed`: {true_kwh:.0f} kWh")

    writes = repeat_for_a_year(folder)
    print(f"a year takes {(folder / FILE_NAME).stat().st_size / 1e6:.0f} MB, with {writes} writes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        benchmark(sys.argv[1] if sys.argv[1:] else "200x12", Path(scratch))
