"""What befalls the daemon's process and its gateway. `Gateway` starts the daemon again, as systemd would."""

import math
from dataclasses import dataclass

from coolward.sim.nights.faults.base import GatewayFault, GatewayScript
from coolward.sim.nights.gateway import Gateway
from coolward.sim.nights.site_file import renamed


class Kill(GatewayFault):
    what = "the daemon is killed"

    async def play(self, gateway: Gateway) -> GatewayScript:
        await gateway.kill()
        yield math.inf


class PowerCut(GatewayFault):
    what = "the daemon's gateway has no power"

    async def play(self, gateway: Gateway) -> GatewayScript:
        await gateway.cut_power(self.end_s - self.start_s)
        yield math.inf


class Restart(GatewayFault):
    what = "the daemon is restarted"

    async def play(self, gateway: Gateway) -> GatewayScript:
        await gateway.stop()
        yield math.inf


@dataclass(frozen=True)
class Reload(GatewayFault):
    renames: bool

    @property
    def what(self) -> str:
        return f"the site file is reloaded, {'with racks and units renamed' if self.renames else 'unchanged'}"

    async def play(self, gateway: Gateway) -> GatewayScript:
        await gateway.reload(renamed(gateway.installation) if self.renames else gateway.installation)
        yield math.inf


class FullDisk(GatewayFault):
    what = "the disk is full"

    async def play(self, gateway: Gateway) -> GatewayScript:
        with gateway.full_disk():
            yield self.end_s
