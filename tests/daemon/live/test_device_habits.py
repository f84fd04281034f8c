"""The real daemon, on devices with habits of their own."""

import signal
from functools import partial

import pytest

from support.live_hall import FALLBACK
from support.live_site import LiveSite
from support.modbus_bus import ModbusBus

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "habits",
    [{"lasts": 1}, {"answers_as": 255}, {"framing": "serial", "baud": 115_200, "echo": b""}],
    ids=str,
)
def test_a_stop_and_a_release_after_a_kill_each_hand_back(tmp_path, habits):
    with LiveSite(tmp_path, partial(ModbusBus, **habits)) as live:
        assert live.start_warm().stop() == 0
        assert live.setpoints() == FALLBACK
        live.start_warm().stop(signal.SIGKILL)
        assert live.command("release").returncode == 0
        assert live.setpoints() == FALLBACK


def test_two_setpoints_in_one_register_are_steered_and_handed_back(live):
    live.hall.detach()
    live.units.set("holding", 20, 18 << 8 | 90)
    crac = live.site["cracs"]["crac-1"]
    crac["supply_setpoint"] = {"holding": 20, "bits": "8-15", "min_c": 16, "max_c": 26, "fallback_c": 18}
    crac["fan_setpoint"] |= {"holding": 20, "bits": [0, 7]}
    live.start(policy={"name": "reckless", "supply_c": 19, "fan_pct": 85})
    live.wait(lambda: live.units.get("holding", 20) == 19 << 8 | 85)
    assert "override" not in live.alarms()
    live.stop(signal.SIGKILL)
    assert live.command("release").returncode == 0
    assert live.units.get("holding", 20) == 18 << 8 | 90
