"""A year of history: its size, how fast it is read, and what reading it costs the control loop.

One day of a simulated hall is recorded as the daemon records it, and repeated for a year.
From tests/: python -m benchmarks.history_year [RACKSxCRACS]
"""

import asyncio
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from coolward.daemon.cli import main
from coolward.daemon.events import Observer
from coolward.daemon.history.reader import read_periods, read_racks
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.store import FILE_NAME
from coolward.daemon.installation import PolicyChoice
from coolward.sim.hall.room import Hall
from coolward.sim.simulation import site_of
from coolward.sim.simulation.run import Run
from coolward.sim.workload import open_trace
from support.operator import make_installation
from support.served import served

DAY_S = 86_400
COPIED = ("readings", "periods", "rack_periods", "proposals", "interventions", "writes", "alarms", "changes")


class Recording(Observer):
    """Commits each simulated minute and before each write, as the daemon does."""

    def __init__(self, recorder):
        self.recorder, self.polls = recorder, 0

    def notice(self, event):
        self.recorder.add(event)
        if hasattr(event, "snapshot"):
            self.snapshot, self.polls = event.snapshot, self.polls + 1
            if self.polls % 6 == 0:
                self.recorder.commit()

    async def flushed(self):
        self.recorder.commit()


@contextmanager
def timed(label):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{label:<34}{time.perf_counter() - wall:7.3f} s, {time.process_time() - cpu:.3f} s of CPU")


def play(size, policy, observers=lambda installation: ()):
    plant = Hall(1, size)
    run = Run(plant, site_of(plant.layout, size), open_trace("synthetic-swing"), 1, DAY_S)
    installation = run.installation(PolicyChoice(policy, {}))
    watching = observers(installation)
    asyncio.run(run.play(installation, watching))
    return installation.site, run.score.summary(policy)["cooling_kwh"], watching


def written_mb():
    return int(Path("/proc/self/io").read_text().split()[3]) / 1e6


def repeat_for_a_year(folder):
    with closing(sqlite3.connect(folder / FILE_NAME)) as db, db:
        for table in COPIED:
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")][1:]
            [last] = db.execute(f"SELECT max(id) FROM {table}").fetchone()
            for day in range(359, 365) if table == "readings" else range(1, 365):
                values = [f"{name} + {day * DAY_S}" if name in ("at", "time_s") else name for name in names]
                db.execute(f"INSERT INTO {table} SELECT NULL, {', '.join(values)} FROM {table} WHERE id <= ?", [last])
        return db.execute("SELECT max(at), (SELECT count(*) FROM writes) FROM readings").fetchone()


async def lateness_ms(into):
    while True:
        due = time.monotonic() + 0.01
        await asyncio.sleep(0.01)
        into.append(1000 * (time.monotonic() - due))


def ask_as_the_page_does(installation, snapshot, now):
    with served(installation) as daemon, daemon.client() as client:
        daemon.hall.snapshot, daemon.hall.state.at = snapshot, now
        client.get("/healthz")
        late_ms = []
        watching = asyncio.run_coroutine_threadsafe(lateness_ms(late_ms), daemon.loop)
        for path in ("api/live", "metrics", "api/history/writes", *(f"api/trend?hours={h}" for h in (6, 24, 8760))):
            with timed(f"GET /{path}"):
                client.get(path).raise_for_status()
        watching.cancel()
    print(f"meanwhile the control loop woke at most {max(late_ms):.1f} ms late, {np.median(late_ms):.1f} ms typically")


def benchmark(size, folder):
    before_mb = written_mb()
    site, cooling_kwh, [recording] = play(size, "trim-respond", lambda shown: [Recording(Recorder(folder, shown))])
    recording.recorder.close()
    print(f"a day wrote {written_mb() - before_mb:.0f} MB to the disk")
    day = read_periods(folder)
    estimate_kwh = (day.fallback_kw - day.cooling_kw) @ day.seconds / 3600
    true_kwh = play(size, "fixed")[1] - cooling_kwh
    print(f"saved, by the page's estimate: {estimate_kwh:.0f} kWh; against `fixed`: {true_kwh:.0f} kWh")

    now, writes = repeat_for_a_year(folder)
    print(f"a year takes {(folder / FILE_NAME).stat().st_size / 1e6:.0f} MB, with {writes} writes")
    with timed("read_periods and read_racks"):
        read_periods(folder), read_racks(folder)
    (folder / "site.yaml").write_text(f"state_dir: {folder}\n")
    for table in ("periods", "readings"):
        with timed(f"export {table}"):
            main(["export", table, "-c", str(folder / "site.yaml"), "-o", "/dev/null"])
    ask_as_the_page_does(replace(make_installation(folder), site=site), recording.snapshot, now)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        benchmark(sys.argv[1] if sys.argv[1:] else "200x12", Path(scratch))
