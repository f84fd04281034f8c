import socket
from dataclasses import replace

from coolward.daemon.events import Alarmed, Steered
from support.modbus_server import wait_until
from support.operator import ALARM, EPOCH, make_installation, make_site
from support.receiver import Receiver
from support.served import served


def raised(subject):
    return Alarmed(EPOCH, replace(ALARM, subject=subject), True)


def test_an_alarm_says_what_happened_what_was_done_and_what_to_do(receiver, tmp_path):
    (tmp_path / "url").write_text(f"{receiver.url}\r\n", "utf-16")
    site = make_site().model_copy(update={"name": "hall <a>"})
    with served(make_installation(tmp_path, site, webhook={"url_file": tmp_path / "url"})) as daemon:
        cleared = Alarmed(EPOCH, replace(ALARM, since=EPOCH - 60, racks=("r1", "\ud800")), False)
        for event in (Steered(EPOCH, "me", "no alarm"), Alarmed(EPOCH, ALARM, True), cleared):
            daemon.dispatch.notice(event)
        wait_until(lambda: len(receiver.messages) == 2)
    raised, cleared = receiver.messages
    assert raised["text"] == "hall &lt;a&gt;, critical: r1 is at its redline. Cooled every unit. Look at the rack."
    assert (raised["site"], raised["time"], raised["to_do"]) == ("hall <a>", "2027-01-15T08:00:00+00:00", ALARM.to_do)
    assert (raised["active"], cleared["active"]) == (True, False)
    assert (cleared["since"], cleared["racks"]) == ("2027-01-15T07:59:00+00:00", ["r1", "\ud800"])


def test_alarms_are_repeated_in_order_and_one_that_can_never_be_taken_stays_on_show(receiver, tmp_path):
    receiver.answers = [503, 302, 204, 400]
    with served(make_installation(tmp_path, webhook={"url": receiver.url})) as daemon:
        daemon.tell(*map(raised, "abc"))
        wait_until(lambda: len(receiver.taken) == 2)
        assert daemon.dispatch.faults() == {"webhook": "it answered 400 to the alarm hot b, which was given up"}
        daemon.follow(daemon.installation)
        assert daemon.dispatch.faults() == {"webhook": None}
    assert [message["subject"] for message in receiver.messages] == list("aaabc")
    assert [line["log_level"] for line in daemon.logs if "destination" in line] == ["error", "info", "error"]
    assert "secret-path" not in str(daemon.logs)


def test_a_receiver_that_refuses_unknown_fields_as_google_chat_does_is_sent_the_text(tmp_path):
    with Receiver(only_keys={"text"}) as chat, served(make_installation(tmp_path, webhook={"url": chat.url})) as daemon:
        daemon.tell(*map(raised, "ab"))
        wait_until(lambda: len(chat.taken) == 2)
        assert daemon.dispatch.faults() == {"webhook": None}
    assert chat.taken[0] == {"text": "hall, critical: r1 is at its redline. Cooled every unit. Look at the rack."}
    assert len(chat.messages) == 3


def test_a_receiver_that_is_down_is_a_fault_and_its_url_stays_out_of_the_log(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/secret-path"
        with served(make_installation(tmp_path, webhook={"url": url})) as daemon, daemon.client() as client:
            daemon.tell(raised("a"))
            wait_until(lambda: client.get("/api/live").json()["faults"]["webhook"] == "it refused the connection")
    assert daemon.logged("still wait")["count"] == 1
    assert "secret-path" not in str(daemon.logs) + repr(daemon.installation.operator)
