"""The services as a whole: what they survive, and the real daemon behind them."""

import json
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest
import yaml

from coolward.daemon.events import Steered
from coolward.daemon.history.views import read_trail
from coolward.daemon.operator.web import server
from support.live_site import COOLWARD
from support.modbus_server import ModbusServer, wait_until
from support.operator import EPOCH, make_installation, make_poll, make_site
from support.served import served


def test_a_taken_port_is_logged_once_and_taken_up_when_it_is_free(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "_RETRY_S", 0.01)
    taken = socket.create_server(("127.0.0.1", 0))
    listen = f"127.0.0.1:{taken.getsockname()[1]}"
    with taken, served(make_installation(tmp_path, http={"listen": listen})) as daemon:
        assert "in use" in daemon.logged("not served")["cause"]
        daemon.tell(Steered(EPOCH, "me", "history goes on"))
        assert len(read_trail(tmp_path, "changes", None, 5)) == 1
        taken.close()
        assert daemon.url == f"http://{listen}/"
    assert sum("not served" in line["event"] for line in daemon.logs) == 1


def test_a_missing_certificate_serves_nothing_in_clear(tmp_path):
    http = {"listen": "127.0.0.1:0", "tls": {"certificate": tmp_path / "absent", "key": tmp_path / "absent"}}
    with served(make_installation(tmp_path, http=http)) as daemon:
        assert "TLS" in daemon.logged("not served")["cause"]
    assert not any("url" in line for line in daemon.logs)


def test_with_no_usable_state_folder_the_page_still_shows_the_hall(tmp_path):
    (tmp_path / "file").touch()
    with served(make_installation(tmp_path / "file" / "state")) as daemon, daemon.client() as client:
        daemon.logged("history cannot be stored")
        wait_until(lambda: client.get("/api/live").json()["faults"]["history"])
        assert client.get("/api/trend").status_code == 503
        assert 'coolward_service_failing{service="history"} 1.0' in client.get("/metrics").text


def test_a_dry_run_leaves_the_sites_port_token_and_webhook_alone(tmp_path, capsys):
    (tmp_path / "secret").write_text("the-sites-own-token")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"127.0.0.1:{taken.getsockname()[1]}"
        keys = {"http": {"listen": listen, "token_file": tmp_path / "secret"}, "webhook": {"url": f"http://{listen}"}}
        with (
            served(replace(make_installation(tmp_path, **keys), simulated="paper")) as daemon,
            daemon.client() as client,
        ):
            assert list(client.get("/api/live").json()["faults"]) == ["history"]
    assert listen not in daemon.url
    assert f"{daemon.url}#token={daemon.token}" in capsys.readouterr().err


@contextmanager
def running(folder, unit, wrapper=(), max_c=27):
    unit.set("input", 0, 180, 280, 200)
    unit.set("holding", 0, 180)
    site = {
        "name": "hall",
        "mode": "control",
        "policy": "trim-respond",
        "cop": [0.0068, 0.0008, 0.458],
        "state_dir": "state",
        "poll_interval_s": 0.1,
        "control_interval_s": 0.1,
        "http": {"listen": "127.0.0.1:0"},
        "devices": {"gateway": unit.device()},
        "cracs": {
            "crac-1": {
                "supply": {"input": 0, "scale": 0.1},
                "return": {"input": 1, "scale": 0.1},
                "supply_setpoint": {"holding": 0, "scale": 0.1, "min_c": 16, "max_c": max_c, "fallback_c": 18},
            }
        },
        "racks": {"a01": {"inlets": [{"input": 2, "scale": 0.1}]}},
    }
    (folder / "site.yaml").write_text(yaml.safe_dump(site))
    command = [*wrapper, COOLWARD, "run", "-c", folder / "site.yaml"]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            yield process
        finally:
            process.kill()


def page_url(folder, times_served):
    def urls():
        return re.findall(r'"url": "([^"]+)"', (folder / "log").read_text())

    wait_until(lambda: len(urls()) == times_served, 60)
    return urls()[-1]


def test_a_real_daemon_is_handed_back_over_http_after_a_reload(tmp_path):
    with ModbusServer() as unit, running(tmp_path, unit, max_c=19) as process:  # any further, and its inlet is frozen
        page_url(tmp_path, 1)
        wait_until(lambda: unit.get("holding", 0) > 180, 60)
        process.send_signal(signal.SIGHUP)
        token = {"Authorization": f"Bearer {(tmp_path / 'state/token').read_text().strip()}"}
        with httpx.Client(base_url=page_url(tmp_path, 2), headers=token, timeout=60, trust_env=False) as client:
            assert client.post("/api/mode", json={"mode": "shadow"}).json()["units"] == {"crac-1": None}
            assert unit.get("holding", 0) == 180
            process.terminate()
            assert process.wait(60) == 0
    assert [entry["who"] for entry in read_trail(tmp_path / "state", "changes", None, 3)] == [
        "coolward",
        "HTTP from 127.0.0.1",
        "SIGHUP",
    ]
    assert "error" not in {json.loads(line)["level"] for line in (tmp_path / "log").read_text().splitlines()}


def read_only(folder, *command):
    """Runs it with the folder mounted read-only, which no other process sees."""
    script = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder, *command]


def test_on_a_read_only_disk_nothing_warms_and_cooling_the_page_and_reports_go_on(tmp_path):
    if subprocess.run(read_only(tmp_path, "true"), capture_output=True).returncode:
        pytest.skip("this user may not make a mount namespace")
    state_dir = tmp_path / "state"
    with served(make_installation(state_dir)) as earlier:
        earlier.tell(make_poll(make_site(), 10), Steered(EPOCH, "me", "before the disk failed"))
        assert earlier.token
    with ModbusServer() as unit, running(tmp_path, unit, read_only(state_dir)) as process:
        with httpx.Client(base_url=page_url(tmp_path, 1), timeout=60, trust_env=False) as client:
            wait_until(lambda: "disk" in [alarm["code"] for alarm in client.get("/api/status").json()["alarms"]], 60)
            assert client.get("/api/live").json()["faults"]["history"]
            assert client.get("/api/history/changes").json()[0]["who"] == "me"
        assert not unit.writes
        unit.set("input", 2, 300)
        wait_until(lambda: unit.get("holding", 0) == 160)
        process.terminate()
        assert process.wait(60) == 0
    command = read_only(state_dir, COOLWARD, "report", "-c", tmp_path / "site.yaml", "--json")
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["worst_inlet_c"] == 22


def test_no_write_is_missing_from_the_audit_trail_after_a_kill(tmp_path):
    with ModbusServer() as unit, running(tmp_path, unit) as process:
        wait_until(lambda: len(unit.writes) >= 3, 60)
        process.kill()
        process.wait()
        arrived = [write.values[0] for write in unit.writes]
    recorded = [round(entry["new"] * 10) for entry in reversed(read_trail(tmp_path / "state", "writes", None, 1000))]
    assert recorded[: len(arrived)] == arrived
