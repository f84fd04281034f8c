"""Plays a night through the real daemon in virtual time, and lists its writes and alarms.

The devices and the policy are plugins, and the hall is a site file. Only `play` knows the daemon's insides.
"""

import asyncio
import re
import tempfile
from pathlib import Path

from structlog.testing import capture_logs

from coolward.daemon.clock import VirtualClock
from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.events import Alarmed, Observer, Writing, Written
from coolward.daemon.field.auditor import Auditor
from coolward.daemon.field.bus import Drivers
from coolward.daemon.field.release import release_record
from coolward.daemon.policy.failover import Failover
from coolward.daemon.runtime.supervisor import Supervisor
from coolward.daemon.state.record import read_record
from coolward.daemon.subscribers import Subscribers
from coolward.plugins import DeviceConfig, PointConfig, Registry

SITE = Path(__file__).with_name("site.yaml")
POLL_S, CONTROL_S = 10, 300  # the site file's defaults


class ReplayClock(VirtualClock):
    def wall(self):
        return 1_800_000_000 + self.elapsed_s


class ReplayDevice(DeviceConfig):
    address: str


class ReplayPoint(PointConfig):
    at: str


class ReplayRegistry(Registry):
    """Adds a driver and a policy, both named `replay`."""

    def __init__(self, make_link, make_policy):
        class Driver:
            Device, Point = ReplayDevice, ReplayPoint

            def link(self, device, points):
                return make_link(device.address, [point.at for point in points])

        super().__init__()
        self._added = {"drivers": {"replay": Driver}, "policies": {"replay": make_policy}}

    def offers(self, group):
        return super().offers(group) | self._added.get(group, {})


class Transcript(Observer):
    """What happens at one moment is sorted by its subject, so that the order of points and checks does not show."""

    def __init__(self, clock):
        self._clock, self._rows, self._writes = clock, [], {}

    def add(self, rank, subject, words):
        self._rows.append(row := [self._clock.elapsed_s, rank, subject, words])
        return row

    def notice(self, event):
        match event:
            case Writing():
                setpoint = f"{event.crac} {event.kind}"
                words = f"write  {setpoint} {event.old:g} -> {event.new:g}: {event.reason}"
                self._writes[event.id] = self.add(1, setpoint, words)
            case Written(error=str()):
                self._writes[event.id][-1] += " (FAILED)"
            case Alarmed():
                alarm = f"{event.alarm.code} {event.alarm.subject}".strip()
                self.add(2, alarm, f"{'alarm' if event.active else 'clear'}  {alarm}")

    def __str__(self):
        rows = sorted(self._rows, key=lambda row: row[:3])
        return "".join(f"{at // 3600:.0f}:{at // 60 % 60:02.0f}:{at % 60:02.0f}  {words}\n" for at, *_, words in rows)


async def play(events, clock, registry, site_file, transcript):
    """An event is a time and a verb: `start`, `stop`, `kill`, `release`, `rename`, or a call of `Steering`."""
    daemon = None
    for now_s in range(0, events[-1][0] + 1, POLL_S):
        clock.elapsed_s = now_s
        for _, verb, *arguments in (event for event in events if event[0] == now_s):
            transcript.add(0, "", " ".join(map(str, ["----- ", verb, *arguments])))
            if verb == "start":
                installation, started_s = load_site(site_file, registry), now_s
                failover = Failover(installation, registry, isolates=lambda _name: False)
                daemon = Supervisor(installation, registry, failover, clock, [transcript])
                await failover.start()
            elif verb in ("stop", "kill"):
                await (daemon.stop() if verb == "stop" else daemon.close())
                daemon = None
            elif verb == "release":
                record, auditor = read_record(installation.state_dir, clock), Auditor(Subscribers([transcript]), clock)
                await release_record(record, installation.state_dir, Drivers(registry), auditor)
            elif verb == "rename":
                site_file.write_text(re.sub(r"\b((crac|rack)\d:)", r"dh1-\1", site_file.read_text()))
                await daemon.reload(load_site(site_file, registry))
            else:
                await getattr(daemon, verb)(*arguments, who="night shift")
        if daemon:
            if (now_s - started_s) % CONTROL_S == 0:
                daemon.decide_soon()
            await daemon.poll_and_cycle()


def transcript_of(events, clock, make_link, make_policy):
    transcript = Transcript(clock)
    with tempfile.TemporaryDirectory() as folder, capture_logs():
        site_file = Path(folder, SITE.name)
        site_file.write_text(SITE.read_text())
        Path(folder, "state").mkdir()
        asyncio.run(play(events, clock, ReplayRegistry(make_link, make_policy), site_file, transcript))
    return str(transcript)
