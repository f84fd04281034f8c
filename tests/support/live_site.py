"""The real daemon as a process, on a small hall behind two real Modbus servers: the units' and the racks'."""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import yaml

from coolward.daemon.operator import control_socket
from support.live_hall import FALLBACK, Hall
from support.modbus_server import ModbusServer, wait_until
from support.shared import ROOT, missing_peer

COOLWARD = str(Path(sys.executable).with_name("coolward"))
PLUGIN_PATH = str(Path(__file__).with_name("faulty_plugin"))
SOURCE_PATH = str(ROOT / "src")  # this checkout's, whichever one is installed
FIRE, RUNNING = 9, 10  # input registers; the second unit's status follows the first's
WARM = [210, 60, 210, 60]  # where the racks' tops are at 24 °C
TO_WARM = {"name": "reckless", "supply_c": 21, "fan_pct": 60}


def tenths(table, address):
    return {table: address, "type": "int16", "scale": 0.1}


def no_warmer(setpoints, than=FALLBACK):
    """Supply setpoints and fans in turn."""
    return all((old - new) * (-1) ** place >= 0 for place, (new, old) in enumerate(zip(setpoints, than, strict=True)))


class LiveSite(ExitStack):
    def __init__(self, folder, server=ModbusServer, racks=4):
        super().__init__()
        self.units, self.racks = self.enter_context(server()), self.enter_context(server())
        self.units.set("holding", 0, *FALLBACK)
        self.units.set("input", FIRE, 0)
        self.hall = Hall(self.units, self.racks, racks)
        self.path, self.state_dir = folder / "site.yaml", folder / "state"
        self.env = os.environ | {"PYTHONPATH": os.pathsep.join([PLUGIN_PATH, SOURCE_PATH])}
        self.process, self.log, self.notices = None, [], []
        self.site = {
            "name": "rig",
            "mode": "control",
            "policy": "reckless",
            "state_dir": str(self.state_dir),
            "poll_interval_s": 0.05,
            "cop": [0.0068, 0.0008, 0.458],
            "control_interval_s": 0.2,
            "http": {"listen": "127.0.0.1:0"},
            "limits": {"stale_after_s": 3, "settle_s": 3},
            "devices": {"units": self.units.device(timeout_s=1), "racks": self.racks.device(timeout_s=1)},
            "cracs": {f"crac-{unit + 1}": self.crac(2 * unit) for unit in range(2)},
            "racks": {
                f"a{rack + 1:02}": {"device": "racks", "inlets": [tenths("input", 2 * rack + n) for n in range(2)]}
                for rack in range(racks)
            },
            "interlocks": {"device": "units", "fire": [{"input": FIRE}]},
        }
        self._listen_as_systemd()
        self.callback(self.kill)

    @staticmethod
    def crac(first):
        return {
            "device": "units",
            "supply": tenths("input", first),
            "return": tenths("input", first + 1),
            "supply_setpoint": tenths("holding", first) | {"min_c": 16, "max_c": 26, "fallback_c": 18},
            "fan_setpoint": {"holding": first + 1, "min_pct": 30, "max_pct": 100, "fallback_pct": 90},
        }

    def own_card(self, block):
        """Puts a unit or the interlocks behind a network card of their own, and returns that."""
        card = self.enter_context(self.units.another_port())
        block["device"] = f"card-{len(self.site['devices'])}"
        self.site["devices"][block["device"]] = card.device(timeout_s=1)
        return card

    def sense_humidity(self, *racks):
        for rack in racks:
            self.site["racks"][rack]["humidity"] = tenths("input", len(self.hall.inlets) + self.hall.racks.index(rack))

    def sense_running(self):
        for place, crac in enumerate(self.site["cracs"].values()):
            crac["running"] = {"input": RUNNING + place}

    def rename(self, kind, old, new):
        self.site[kind] = {new if name == old else name: keys for name, keys in self.site[kind].items()}

    def _listen_as_systemd(self):
        channel = self.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        channel.bind("")
        self.env["NOTIFY_SOCKET"] = "@" + channel.getsockname()[1:].decode()

        def listen():
            with suppress(OSError):
                while notice := channel.recv(100):
                    self.notices.append(notice.decode())

        threading.Thread(target=listen, daemon=True).start()
        self.callback(channel.shutdown, socket.SHUT_RD)

    def fake_the_wall_clock(self):
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None) or missing_peer("libfaketime")
        self.step_the_wall_clock("+0")
        self.env |= {
            "LD_PRELOAD": str(library),
            "FAKETIME_TIMESTAMP_FILE": str(self.path.with_name("clock")),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",  # or every timed wait in the process spins
        }

    def step_the_wall_clock(self, offset):
        draft = self.path.with_name("clock.new")
        draft.write_text(offset)
        draft.replace(self.path.with_name("clock"))

    def save(self, **keys):
        self.site |= keys
        self.path.write_text(yaml.safe_dump(self.site, sort_keys=False))

    def start(self, stderr=subprocess.PIPE, preexec_fn=None, **keys):
        self.save(**keys)
        self.notices.clear()
        self._log_began = len(self.log)
        command = [COOLWARD, "run", "-c", self.path]
        self.process = process = subprocess.Popen(
            command, env=self.env, stderr=stderr, text=True, preexec_fn=preexec_fn
        )
        if process.stderr:
            threading.Thread(target=lambda: self.log.extend(process.stderr), daemon=True).start()
        wait_until(lambda: "READY=1" in self.notices or process.poll() is not None, 60)
        assert process.poll() is None, self.log
        return self

    def start_warm(self, **keys):
        """Returns once both units are steered to `WARM`, where the policy leaves them."""
        return self.start(policy=TO_WARM, **keys).reach(WARM).wait_polls(4)

    def reload(self, **keys):
        self.save(**keys)
        reloads = len(self.logged(who="SIGHUP"))
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: len(self.logged(who="SIGHUP")) > reloads)
        return self

    def fill_disk(self, full=True):
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (0 if full else -1, -1))

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)

    def kill(self):
        if self.process and self.process.poll() is None:
            self.stop(signal.SIGKILL)

    def command(self, name, *words):
        command = [COOLWARD, name, "-c", self.path, *words]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=100)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def ask(self, request="status", **arguments):
        return control_socket.ask(self.state_dir, request, **arguments)

    def alarms(self):
        return {alarm["code"] for alarm in self.ask()["alarms"]}

    def subjects(self, code):
        return {alarm["subject"] for alarm in self.ask()["alarms"] if alarm["code"] == code}

    def alarm(self, code, subject=None):
        """Waits for it."""

        def find():
            alarms = self.ask()["alarms"]
            return next((one for one in alarms if one["code"] == code and subject in (None, one["subject"])), None)

        return self.wait(find)

    def unit(self, name):
        return next(crac for crac in self.ask()["cracs"] if crac["name"] == name)

    def owners(self, name):
        return [setpoint["owner"] for setpoint in self.unit(name)["setpoints"].values()]

    def http(self, path, **body):
        """As the page asks: a POST if there is a body."""
        served = self.wait(lambda: [line for line in self.log[self._log_began :] if "serving the page" in line])
        token = {"Authorization": f"Bearer {(self.state_dir / 'token').read_text().strip()}"}
        with httpx.Client(base_url=json.loads(served[-1])["url"], headers=token, timeout=60, trust_env=False) as client:
            return client.post(path, json=body) if body else client.get(path)

    def logged(self, **fields):
        events = [json.loads(line) for line in self.log if line.startswith("{")]
        return [event for event in events if fields.items() <= event.items()]

    def setpoints(self):
        return [self.units.get("holding", address) for address in range(4)]

    def written(self, address):
        return [write.values[0] for write in self.units.writes if write.address == address]

    def wait(self, condition):
        """Like `wait_until`, and a failure says how things stood."""
        try:
            return wait_until(condition)
        except AssertionError as error:
            events = "".join([line for line in self.log if line.startswith("{")][-12:])
            error.add_note(f"The setpoints are {self.setpoints()}. The log ends:\n{events}")
            raise

    def reach(self, setpoints):
        self.wait(lambda: self.setpoints() == setpoints)
        return self

    def warm_up(self, supply=200):
        self.wait(lambda: min(self.setpoints()[::2]) >= supply)
        return self

    def wait_polls(self, count=12):
        """Twelve polls are three control intervals."""
        seen = len(self.racks.requests)
        wait_until(lambda: len(self.racks.requests) >= seen + count)
        return self
