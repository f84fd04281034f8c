"""What the operator's commands and the HTTP endpoints cost at 20, 200 and 2,000 racks, with the real daemon.

From tests/: python -m benchmarks.operator_side [costs [RACKS] | flood [TRIALS]]
"""

import http.client
import json
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from benchmarks import service

from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.store import FILE_NAME
from coolward.plugins import Registry
from support.live_site import COOLWARD, LiveSite
from support.modbus_server import wait_until
from support.operator import make_poll
from support.peers import free_port, libmodbus

UNITS = {20: 4, 200: 12, 2000: 100}
TRIAL_S = 2 * 86_400
READS = ("/", "/healthz", "/metrics", "/openapi.json", "/api/status", "/api/site", "/api/live", "/api/history/writes")
READS += ("/api/what-if", "/api/sensors?of=a0007")
TRENDS = ("/api/trend?hours=6", "/api/trend?hours=8760")
TRENDS += ("/api/series?of=a0007&hours=168", "/api/energy", "/api/timeline?of=crac-1")
CHANGES = {
    "/api/hold": {"crac": "crac-0", "reason": "filters"},
    "/api/resume": {},
    "/api/mute": {"sensor": "a0007", "reason": "battery"},
    "/api/unmute": {"sensor": "a0007"},
    "/api/mode": {"mode": "control"},
    "/api/policy": {"name": "mpc"},
}
ORDERS = ("status", "what-if --all", "hold crac-1 --reason filters", "resume", "mute a0007 --reason battery")
ORDERS += ("unmute a0007", "token list", "reload", "policy trim-respond", "mode control", "release")
FLOODING_CLIENTS = 4  # for each path


def record_a_year(live):
    """Two days of a trial, repeated: a year of roll-ups, a day of readings and 100,000 writes, up to now."""
    installation, rng = load_site(live.path, Registry()), np.random.default_rng()
    site = installation.site.model_copy(update={"poll_interval_s": 300})
    recorder = Recorder(live.state_dir, replace(installation, site=site))
    for step in range(TRIAL_S // 300):
        block = step // 144
        on, rack_kw = (block + block // 2) % 2, rng.normal(7.5, 1, len(site.racks)).round(2)
        inlet_c = np.where(site.has_inlet, rng.normal(21 + 3 * on, 0.8, site.has_inlet.shape).round(1), np.nan)
        power = {"rack_kw": rack_kw, "it_kw": rack_kw.sum(), "cooling_kw": rack_kw.sum() * (0.5 - 0.15 * on)}
        recorder.add(make_poll(site, 300 * step, arm=("baseline", "policy")[on], block=block, inlet_c=inlet_c, **power))
    recorder.commit()
    recorder.close()
    with closing(sqlite3.connect(live.state_dir / FILE_NAME)) as db, db:
        for table, copies in (("periods", 183), ("rack_periods", 183), ("series_hours", 183), ("readings", 15)):
            shifts = {"at": TRIAL_S, "time_s": TRIAL_S, "block": 4}
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")][1:]
            [last] = db.execute(f"SELECT max(id) FROM {table}").fetchone()
            for copy in range(1, copies):
                values = ", ".join(f"{name} + {copy * shifts[name]}" if name in shifts else name for name in names)
                db.execute(f"INSERT INTO {table} SELECT NULL, {values} FROM {table} WHERE id <= {last}")
            [late_s] = db.execute(f"SELECT max(at) - {time.time()} FROM {table}").fetchone()
            db.execute(f"UPDATE {table} SET at = at - {late_s}")
        db.execute(f"UPDATE readings SET at = {time.time()} - 10 * (8640 - id), seconds = 10")
        [last] = db.execute("SELECT max(id) FROM series_fine").fetchone()
        db.executemany(
            "INSERT INTO series_fine SELECT NULL, 0, ?, 60, 0, layout, series FROM series_fine WHERE id = ?",
            ((time.time() - 60 * n, n % last + 1) for n in range(7 * 1440, 0, -1)),
        )
        db.execute("DELETE FROM series_fine WHERE id <= ?", [last])
        db.executemany(
            "INSERT INTO writes (at, crac, kind, old, new, reason, outcome, read_back)"
            " VALUES (?, 'crac-0', 'temperature', ?2, ?2 + 0.1, 'as proposed', 'written', ?2 + 0.1)",
            ((time.time() - 30 * n, rng.integers(180, 250) / 10) for n in range(100_000, 0, -1)),
        )


def write_trends(path, racks):
    """A week of a BMS's log, a quarter of an hour a row."""
    names = [f"r{rack}_inlet_{n}_c" for rack in range(racks) for n in range(3)]
    values = np.random.default_rng().normal(22, 1, (672, len(names))).round(1)
    rows = (
        f"{time.strftime('%m/%d/%Y %I:%M %p', time.gmtime(1.8e9 + 900 * n))},{','.join(map(str, row))}\n"
        for n, row in enumerate(values.tolist())
    )
    path.write_text(f"Time,{','.join(names)}\n{''.join(rows)}")


def command(label, *words):
    # A child's peak memory starts at its parent's, so a bare interpreter stands between.
    measure = "import os, sys; _, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0);"
    measure += "print(status, used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)"
    began = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-S", "-c", measure, COOLWARD, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    status, cpu_s, peak_kib = map(float, done.stderr.split()[-3:])
    assert status == 0, done.stderr
    print(
        f"  {label:<28}{cpu_s:7.2f} s {peak_kib / 1024:5.0f} MiB {time.monotonic() - began:7.2f} s in all", flush=True
    )


def ask(connection, path, body=None, headers=()):
    connection.request(
        "GET" if body is None else "POST", path, None if body is None else json.dumps(body), dict(headers)
    )
    reply = connection.getresponse()
    return reply.status, len(reply.read())


def endpoints(live, port):
    def cpu_ms():
        tasks = Path(f"/proc/{live.process.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in tasks) / 1e6

    connection = http.client.HTTPConnection("127.0.0.1", port)
    token = (live.state_dir / "token").read_text().strip()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    for path, body in (dict.fromkeys(READS + TRENDS) | CHANGES).items():
        spent_ms = []
        for _ in range(3):
            time.sleep(1 if path == "/metrics" else 0.15)  # so that no answer is a remembered one
            before_ms = cpu_ms()
            status, size = ask(connection, path, body, headers)
            spent_ms.append(cpu_ms() - before_ms)
            assert status == 200, path
        print(f"  {path:<28}{np.median(spent_ms):7.1f} ms {size / 1000:5.0f} kB", flush=True)


def peak_mib(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def build_site(live, racks, **keys):
    """Returns the page's port."""
    gateways, port = -(-racks // service.RACKS_PER_GATEWAY), free_port()
    service.hall(live, racks, UNITS[racks], live.enter_context(libmodbus("tcp", gateways, 0)))
    live.save(limits={}, http={"listen": f"127.0.0.1:{port}"}, **keys)
    return port


def costs(live, racks):
    print(f"{racks} racks")
    port, folder = build_site(live, racks, policy="mpc", poll_interval_s=10, control_interval_s=300), live.path.parent
    record_a_year(live)
    write_trends(folder / "trends.csv", racks)
    command("check", "check", "-c", live.path)
    command("report, a year", "report", "-c", live.path, "-o", folder / "year.html")
    command("report, a week's trends", "report", folder / "trends.csv", "-o", folder / "trends.html")
    command("export readings, a day", "export", "readings", "-c", live.path)
    command("export periods, a year", "export", "periods", "-c", live.path)
    command("export writes, 100,000", "export", "writes", "-c", live.path)
    live.start()
    wait_until(lambda: live.logged(event="serving the page") and live.ask()["details"], 120)
    before_mib = peak_mib(live.process.pid)
    endpoints(live, port)
    print(f"  the daemon's peak: {before_mib:.0f} MiB before the requests, {peak_mib(live.process.pid):.0f} after")
    for order in ORDERS:
        command(order, *order.split(), "-c", live.path)
    for plain in ("plugins", "sample colocation"):
        command(plain, *plain.split())


def flood_port(port):
    """Asks for everything as fast as it is answered, until it is killed."""

    def client(path):
        while True:
            with (
                suppress(OSError, http.client.HTTPException),
                closing(http.client.HTTPConnection("127.0.0.1", port)) as connection,
            ):
                while True:
                    ask(connection, path)
            time.sleep(0.1)

    for path in (READS + TRENDS) * FLOODING_CLIENTS:
        threading.Thread(target=client, args=[path]).start()


def reaction_ms(live):
    """From the request that finds a hot inlet to the first cooling write."""
    wait_until(lambda: live.units.get("holding", 0) == 180)
    live.wait_polls(1)
    time.sleep(0.3)
    asked, written = [], []
    live.racks.on_read = lambda: asked.append(time.monotonic())
    live.units.on_write = lambda _: written.append(time.monotonic())
    live.racks.set("input", 0, 275)
    wait_until(lambda: written)
    live.racks.set("input", 0, 220)
    wait_until(lambda: live.units.get("holding", 0) < 180)
    return 1000 * (written[0] - asked[0])


def flood(live, trials):
    """Trials at 2,000 racks take turns with and without the flood, so that both meet the same computer."""
    port = build_site(live, 2000, policy="fixed", poll_interval_s=0.5, control_interval_s=0.5)
    for name in list(live.site["cracs"])[1:]:
        live.site["cracs"][name]["control"] = False
    record_a_year(live)
    live.start(limits={"supply_step_c": 5, "fan_step_pct": 50, "writes_per_day": 10_000})
    wait_until(lambda: live.logged(event="serving the page"))
    times_ms = {signal.SIGSTOP: [], signal.SIGCONT: []}
    with subprocess.Popen([sys.executable, "-m", "benchmarks.operator_side", "client", str(port)]) as client:
        try:
            time.sleep(3)
            for order in list(times_ms) * trials:
                client.send_signal(order)
                time.sleep(1)
                times_ms[order].append(reaction_ms(live))
        finally:
            client.kill()
    for label, each in zip(("with no client", "under the flood"), times_ms.values(), strict=True):
        print(f"{label}: least {min(each):.0f} ms, median {np.median(each):.0f} ms, worst {max(each):.0f} ms")


if __name__ == "__main__":
    name, *numbers = sys.argv[1:] or ["costs"]
    if name == "client":
        flood_port(int(numbers[0]))
    else:
        for number in numbers or {"costs": UNITS, "flood": [30]}[name]:
            with tempfile.TemporaryDirectory() as folder, LiveSite(Path(folder), service.TimedServer) as live:
                {"costs": costs, "flood": flood}[name](live, int(number))
