import socket
from dataclasses import replace

import pytest
from structlog.testing import capture_logs

from coolward.daemon.config.operator_settings import Webhook
from coolward.daemon.events import Alarmed, Steered
from coolward.daemon.operator import webhook
from support.modbus_server import wait_until
from support.operator import ALARM, EPOCH
from support.receiver import Receiver


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(webhook, "_FIRST_RETRY_S", 0.01)
    with Receiver() as receiver:
        yield receiver


async def test_an_alarm_says_what_happened_what_was_done_and_what_to_do(receiver, tmp_path):
    (tmp_path / "url").write_text(f"{receiver.url}\n")
    async with webhook.AlarmPoster(Webhook(url_file=tmp_path / "url"), "hall <a>") as poster:
        poster.notice(Steered(EPOCH, "me", "no alarm"))
        poster.notice(Alarmed(EPOCH, ALARM, True))
        poster.notice(Alarmed(EPOCH, replace(ALARM, since=EPOCH - 60, racks=("r1", "\ud800")), False))
        wait_until(lambda: len(receiver.messages) == 2)
    raised, cleared = receiver.messages
    assert raised["text"] == "hall &lt;a&gt;, critical: r1 is at its redline. Cooled every unit. Look at the rack."
    assert (raised["site"], raised["time"], raised["to_do"]) == ("hall <a>", "2027-01-15T08:00:00+00:00", ALARM.to_do)
    assert (raised["active"], cleared["active"]) == (True, False)
    assert (cleared["since"], cleared["racks"]) == ("2027-01-15T07:59:00+00:00", ["r1", "\ud800"])


async def test_alarms_are_repeated_in_order_unless_they_can_never_be_taken(receiver):
    receiver.answers = [503, 302, 204, 400]
    with capture_logs() as logs:
        async with webhook.AlarmPoster(Webhook(url=receiver.url), "hall") as poster:
            for subject in "abc":
                poster.notice(Alarmed(EPOCH, replace(ALARM, subject=subject), True))
            wait_until(lambda: len(logs) == 4)
    assert [message["subject"] for message in receiver.messages] == list("aaabc")
    assert [line["log_level"] for line in logs] == ["error", "info", "error", "info"]
    assert "secret-path" not in str(logs)


async def test_a_receiver_that_is_down_is_a_fault_and_its_url_stays_out_of_the_log():
    with socket.socket() as closed, capture_logs() as logs:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/secret-path"
        async with webhook.AlarmPoster(Webhook(url=url), "hall") as poster:
            poster.notice(Alarmed(EPOCH, ALARM, True))
            wait_until(lambda: poster.fault)
        wait_until(lambda: logs[-1].get("count") == 1)
    assert "secret-path" not in str(logs)
