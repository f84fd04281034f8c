from pathlib import Path

import pytest

from coolward.daemon.runtime.systemd import state_dir_fault
from support.shared import ROOT


@pytest.mark.parametrize(
    ("folder", "fault"),
    [("/var/lib/coolward/hall-a", None), ("/tmp/state", "lost at each stop"), ("/proc/sys/state", "may not write")],
)
def test_a_state_folder_that_the_service_cannot_keep_is_named(monkeypatch, folder, fault):
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    assert state_dir_fault(Path(folder)) is None
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/coolward")
    found = state_dir_fault(Path(folder))
    assert fault in found if fault else found is None


def test_nothing_in_the_unit_denies_a_serial_port():
    keys = {line.partition("=")[0] for line in (ROOT / "etc/coolward.service").read_text().splitlines()}
    assert "SupplementaryGroups" in keys
    assert not keys & {"DeviceAllow", "DevicePolicy", "PrivateDevices", "ProtectClock"}
