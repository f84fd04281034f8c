"""The real services on a loop of their own, around a hall whose state the test sets."""

import asyncio
import threading
from contextlib import AsyncExitStack, contextmanager
from types import SimpleNamespace

import httpx
import numpy as np
from structlog.testing import capture_logs

from coolward.daemon.config.wiring import Address, Input, Wiring
from coolward.daemon.field.health import Readings
from coolward.daemon.field.layout import Layout
from coolward.daemon.field.sensors import Sensors
from coolward.daemon.operator.delivery.dispatch import Dispatch
from coolward.daemon.operator.status import CracStatus, Order, SetpointStatus, Status
from coolward.daemon.runtime.services import serving
from coolward.daemon.runtime.supervisor import _not_saved
from coolward.plugins import CoolwardError, Quality, Signal
from support.modbus_server import wait_until
from support.operator import EPOCH, make_snapshot


def _wiring(site):
    """Every inlet, and each unit's supply and return air."""
    address = Address("gateway", None)
    inputs = [Input("", Signal.INLET, rack, address, inlet) for rack, inlet in np.argwhere(site.has_inlet).tolist()]
    inputs += [
        Input("", air, unit, address) for unit in range(len(site.cracs)) for air in (Signal.SUPPLY, Signal.RETURN)
    ]
    return Wiring({"gateway": None}, inputs, {})


class Hall:
    """Implements `Steering`."""

    def __init__(self, site):
        self.snapshot = make_snapshot(site)
        self.orders = []
        self.unconfirmed = {}
        self.unsaved = None  # why orders cannot be stored
        wiring = _wiring(site)
        layout = Layout(site, wiring)
        shown = {"read": np.full(layout.size, 22.0), "quality": np.zeros(layout.size, np.int8)}
        readings = Readings(**dict.fromkeys(Readings._fields) | shown)
        self.sensed = Sensors(site, wiring, layout), readings
        temperature = SetpointStatus(live=20, proposed=22, fallback=18, reason="one step at a time", unit="°C")
        unit = {"controls_on": "supply", "running": True, "supply_c": 20, "return_c": 30, "hold": None}
        unit["summary"] = "supply 18 °C (the fallback)"
        self.state = Status(
            site=site.name,
            mode="control",
            policy="fixed",
            chosen_policy="fixed",
            policies=["fixed", "mpc"],
            simulated=None,
            arm=None,
            safety="safe",
            at=EPOCH + 3600,
            poll_age_s=1,
            max_inlet_c=22,
            headroom_k=5,
            reason="5.0 K to spare",
            details={},
            cracs=[
                CracStatus(name=crac.name, state="held", setpoints={"temperature": temperature}, **unit)
                for crac in site.cracs
            ],
            alarms=[],
            summary="Every rack was just read under its redline.",
            racks_watched=len(site.racks),
            racks_read=len(site.racks),
            can_steer=len(site.cracs),
        )

    def doubt(self, sensor, quality, read=22.0):
        sensors, readings = self.sensed
        for name in sensors.meant_by(sensor):
            place = sensors.by_name[name].place
            readings.quality[place], readings.read[place] = quality, read

    def situation(self):
        return SimpleNamespace(snapshot=self.snapshot, sensors=self.sensed[0], readings=self.sensed[1])

    def status(self):
        return self.state.model_copy(deep=True)

    async def set_policy(self, name, options, who):
        if name not in self.state.policies:
            raise CoolwardError(f"'{name}' is not installed.")
        self.state.policy = self.state.chosen_policy = name
        self.orders.append(("policy", name, options, who))

    async def set_mode(self, mode, who):
        self.state.mode = mode
        self.orders.append(("mode", mode, who))
        held = [crac for crac in self.state.cracs if crac.state == "held" and mode == "shadow"]
        for crac in held:
            crac.state = "returning" if crac.name in self.unconfirmed else "free"
        self._save(f"The daemon is in {mode} mode")
        return {crac.name: self.unconfirmed.get(crac.name) for crac in held}

    async def hold(self, crac, reason, hours, who):
        self._set(crac, "returning" if crac in self.unconfirmed else "on hold", self._order(reason, hours, who))
        self.orders.append(("hold", crac, reason, hours, who))

    async def resume(self, crac, who):
        self._set(crac, "held", None)
        self.orders.append(("resume", crac, who))

    async def mute(self, sensor, reason, hours, who):
        self.state.mutes |= dict.fromkeys(self.sensed[0].meant_by(sensor), self._order(reason, hours, who))
        self.doubt(sensor, Quality.MUTED)
        self.orders.append(("mute", sensor, reason, hours, who))
        self._save(f"{sensor} is muted")

    async def unmute(self, sensor, who):
        for name in self.sensed[0].meant_by(sensor):
            self.state.mutes.pop(name, None)
        self.doubt(sensor, Quality.GOOD)
        self.orders.append(("unmute", sensor, who))

    def _order(self, reason, hours, who):
        return Order(reason=reason, who=who, until=hours and self.state.at + hours * 3600)

    def _save(self, done):
        if self.unsaved:
            raise _not_saved(done, self.unsaved)

    def _set(self, name, state, hold):
        for crac in self.state.cracs:
            if name in (None, crac.name):
                crac.state, crac.hold = state, hold


class Served:
    def __init__(self, installation, loop, logs):
        self.installation, self.loop, self.logs = installation, loop, logs
        self.hall = Hall(installation.site)
        self._stack = AsyncExitStack()
        self.dispatch = Dispatch()
        self._stack.push_async_callback(self.dispatch.close)
        self.follow(installation)
        services = self._run(self._stack.enter_async_context(serving(installation, self.hall, self.dispatch)))
        self._observers = [self.dispatch, *services]

    def follow(self, installation):
        """What a reload does to the alarms' destinations."""
        self._run(self.dispatch.follow(installation))

    def logged(self, words):
        """Waits for the line."""
        wait_until(lambda: any(words in line["event"] for line in self.logs))
        return next(line for line in self.logs if words in line["event"])

    @property
    def url(self):
        return self.logged("serving the page")["url"]

    @property
    def token(self):
        self.logged("serving the page")
        return (self.installation.state_dir / "token").read_text().strip()

    def client(self, token=None, verify=False):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, verify=verify, timeout=30, trust_env=False)

    def tell(self, *events):
        async def tell():
            for observer in self._observers:
                for event in events:
                    observer.notice(event)
                await observer.flushed()

        self._run(tell())

    def stop(self):
        self._run(self._stack.aclose())

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(60)


@contextmanager
def served(installation):
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    with capture_logs() as logs:
        services = Served(installation, loop, logs)
        try:
            yield services
        finally:
            services.stop()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()
