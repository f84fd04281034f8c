"""The computer that the daemon runs on, with its disk and its service manager. Only this module drives the daemon."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from coolward.daemon.config.installation import Installation, Mode
from coolward.daemon.events import Observer
from coolward.daemon.field.auditor import Auditor
from coolward.daemon.field.bus import Drivers
from coolward.daemon.field.release import release_record
from coolward.daemon.policy.failover import Failover
from coolward.daemon.runtime.supervisor import Supervisor
from coolward.daemon.state.record import read_record
from coolward.daemon.subscribers import Subscribers
from coolward.plugins import CoolwardError, Registry
from coolward.sim.nights.devices import NightDriver
from coolward.sim.nights.room import FaultyRoom

STATE_FILES = ("held.json", "released.json", "orders.json", "sensors.json", "mpc.npz")
_RESTART_S = 5  # the systemd unit's RestartSec
_WHO = "night shift"
_ROUNDING_S = 1e-3  # a hold's end is stored as a wall-clock time


class Gateway:
    def __init__(
        self, installation: Installation, room: FaultyRoom, registry: Registry, observers: Sequence[Observer]
    ) -> None:
        assert installation.state_dir
        self.installation, self._state_dir = installation, installation.state_dir
        self._room, self._clock, self._driver = room, room.clock, NightDriver(room)
        self._registry, self._observers = registry, observers
        self._failover = partial(Failover, isolates=lambda _name: False, truth=room)
        self._supervisor: Supervisor | None = None
        self._start_at_s = self._decide_at_s = self._retry_at_s = -math.inf
        self._units = {crac.name: unit for unit, crac in enumerate(installation.site.owners)}  # former names too
        self._unconfirmed_holds: dict[int, float] = {}  # when each ends, by unit
        self._unsaved_holds: set[int] = set()
        self._full_disks = 0

    @property
    def up(self) -> bool:
        return self._supervisor is not None

    @property
    def _daemon(self) -> Supervisor:
        assert self._supervisor
        return self._supervisor

    async def start(self) -> None:
        failover = self._failover(self.installation, self._registry)
        self._supervisor = Supervisor(
            self.installation, self._registry, failover, self._clock, self._observers, self._driver
        )
        await failover.start()
        self._decide_at_s = self._room.now_s
        self._retry_at_s = self._room.now_s + self.installation.site.limits.settle_s

    async def poll(self) -> None:
        """All that the daemon does in one poll interval."""
        now_s, site = self._room.now_s, self.installation.site
        if not self.up:
            if now_s < self._start_at_s:
                return
            await self.start()
        daemon = self._daemon
        if now_s >= self._decide_at_s:
            daemon.decide_soon()
            self._decide_at_s += site.control_interval_s
        await daemon.poll_and_cycle()
        if now_s >= self._retry_at_s:
            self._retry_at_s = now_s + site.limits.settle_s
            await daemon.retry_releases()
        self._note_confirmed_holds()

    async def hold(self, unit: int, hours: float | None) -> None:
        self._room.on_hold_until.pop(unit, None)
        self._unconfirmed_holds[unit] = self._room.now_s + 3600 * (hours or math.inf) - _ROUNDING_S
        try:
            await self._daemon.hold(self.installation.site.owners[unit].name, "maintenance", hours, _WHO)
        except CoolwardError:
            self._unsaved_holds.add(unit)  # it has said that this hold will not outlast a restart
        self._note_confirmed_holds()

    async def resume(self, unit: int) -> None:
        self._forget_hold(unit)
        with suppress(CoolwardError):  # it could not be saved
            await self._daemon.resume(self.installation.site.owners[unit].name, _WHO)

    async def set_mode(self, mode: Mode) -> None:
        with suppress(CoolwardError):  # it could not be saved
            await self._daemon.set_mode(mode, _WHO)

    async def reload(self, installation: Installation) -> None:
        self.installation = installation
        self._units |= {crac.name: unit for unit, crac in enumerate(installation.site.owners)}
        await self._daemon.reload(installation)

    async def kill(self) -> None:
        await self._daemon.close()
        self._ended(_RESTART_S)
        await self._release()

    async def cut_power(self, for_s: float) -> None:
        await self._daemon.close()
        self._ended(for_s)
        self._clock.booted_s = self._clock.elapsed_s + for_s

    async def stop(self) -> set[int]:
        """Returns the units that were named in an active alarm, or in a hand-back that failed."""
        words, outcomes = [], {}
        if self.up:
            for alarm in self._daemon.status().alarms:
                # A group's name, such as "water", may also be a word of the sentence.
                units = {crac.name for crac in self.installation.site.cracs}
                words += [*_words(alarm.subject), *units.intersection(_words(alarm.happened))]
            outcomes = await self._daemon.stop()
            self._ended(0)
        words += [name for name, fault in (outcomes | await self._release()).items() if fault]
        return {self._units[word] for word in words if word in self._units}

    @contextmanager
    def full_disk(self) -> Iterator[None]:
        """A file is written through a draft beside it, so a folder in the draft's place makes the write fail."""
        drafts = [self._state_dir / f".{name}.new" for name in STATE_FILES]
        self._full_disks += 1
        for draft in drafts:
            draft.mkdir(exist_ok=True)
        try:
            yield
        finally:
            self._full_disks -= 1
            for draft in () if self._full_disks else drafts:
                draft.rmdir()

    async def _release(self) -> dict[str, str | None]:
        """`coolward release`, which the systemd unit runs whenever the daemon has ended."""
        record, auditor = read_record(self._state_dir, self._clock), Auditor(Subscribers(self._observers), self._clock)
        if record is None:
            return {}
        return (await release_record(record, self._state_dir, Drivers(self._registry, self._driver), auditor)).faults

    def _ended(self, down_for_s: float) -> None:
        self._supervisor, self._start_at_s = None, self._room.now_s + down_for_s
        while self._unsaved_holds:
            self._forget_hold(self._unsaved_holds.pop())

    def _note_confirmed_holds(self) -> None:
        if self._unconfirmed_holds:
            for unit, crac in enumerate(self._daemon.status().cracs):
                if crac.state == "on hold" and unit in self._unconfirmed_holds:
                    self._room.on_hold_until[unit] = self._unconfirmed_holds.pop(unit)

    def _forget_hold(self, unit: int) -> None:
        self._unconfirmed_holds.pop(unit, None)
        self._room.on_hold_until.pop(unit, None)


def _words(text: object) -> list[str]:
    return re.findall(r"[\w-]+", str(text))
