"""Apprise, against a mail server and a receiver on loopback."""

import json
import logging
import signal
import subprocess
import sys
from dataclasses import replace
from logging.handlers import BufferingHandler

import pytest
import yaml

from coolward.daemon.cli import main
from coolward.daemon.events import Alarmed
from coolward.daemon.operator.delivery.dispatch import senders_of, unusable_destinations
from coolward.daemon.operator.delivery.sender import DeliveryError
from support.live_site import COOLWARD, LiveSite
from support.modbus_server import ModbusServer, wait_until
from support.operator import ALARM, EPOCH, make_installation, make_site
from support.receiver import MailServer, Receiver
from support.served import served
from support.site_files import ONE_CRAC, ONE_DEVICE


@pytest.fixture(autouse=True)
def unpaced(monkeypatch):
    monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)


def as_json(receiver):
    return receiver.url.replace("http", "json")


def raised(subject, severity="critical"):
    return Alarmed(EPOCH, replace(ALARM, subject=subject, severity=severity), True)


def subjects(receiver):
    return "".join(message["title"][-1] for message in receiver.taken)


def sender(url, site=None):
    return senders_of(make_installation(None, site, notify={"to": {"url": url}}, time_zone="Europe/Berlin"))["to"]


def test_an_e_mail_says_what_happened_and_when_and_the_sites_words_stay_text():
    alarm = replace(ALARM, happened="<b>r1</b> is at 35 °C.\ud800", since=EPOCH - 60)
    with MailServer() as mail:
        to = sender(mail.url, make_site().model_copy(update={"name": "Süd\nBcc: x@hall.test"}))
        to.send(Alarmed(EPOCH, alarm, True))
        to.send(Alarmed(EPOCH, alarm, False))
    first, second = mail.taken
    assert (first["To"], first["Bcc"]) == ("facilities@hall.test", None)
    assert first["Subject"] == "Critical, Süd Bcc: x@hall.test: hot r1"
    assert second["Subject"].startswith("Cleared, Süd")
    body = first.get_body().get_content()
    assert "&lt;b&gt;r1" in body if first.get_body().get_content_type() == "text/html" else "<b>r1" in body
    assert all(words in body.replace("&nbsp;", " ") for words in ("35 °C", ALARM.to_do, "2027-01-15 08:59:00 CET"))


def test_a_paging_service_is_given_one_short_title_for_an_alarm_and_its_clearing():
    """Only composed: this service's host cannot be changed, so nothing is ever sent to it."""
    pager, alarm = sender("pagerduty://integration@api"), replace(ALARM, did="word " * 1000)
    (title, body), (again, cleared) = (pager.compose(Alarmed(EPOCH, alarm, active)) for active in (True, False))
    assert title == again == "hall: hot r1"
    assert body.startswith("Critical: r1") and cleared.startswith("Cleared: r1") and len(body) < 900


def test_a_refusal_is_told_with_no_secret(receiver, monkeypatch):
    logged = BufferingHandler(1000)
    monkeypatch.setattr(logging.root, "handlers", [logged])
    receiver.down = True
    with MailServer() as mail:
        for url, why in (
            (mail.url.replace("//", "//user:secret-word@") + "&mode=insecure", "it refused the user or the password"),
            (as_json(receiver), "it answered 503"),
            ("secret-word://secret-word", "its URL is not one that Apprise can use"),
        ):
            with pytest.raises(DeliveryError, match=f"^{why}$"):
                sender(url).send(raised("a"))
    with pytest.raises(DeliveryError, match=r"^it refused the connection$"):
        sender(mail.url).send(raised("a"))
    assert not logged.buffer


def test_a_redirect_is_no_delivery(receiver):
    receiver.answers = [302]
    with pytest.raises(DeliveryError, match=r"^it answered 302$"):
        sender(as_json(receiver)).send(raised("a"))
    assert len(receiver.messages) == 1


def test_each_destination_has_its_least_severity_and_its_own_outbox_across_a_restart(receiver, tmp_path):
    with Receiver(down=True) as desk:
        notify = {"pager": {"url": as_json(receiver), "least_severity": "critical"}, "desk": {"url": as_json(desk)}}
        installation = make_installation(tmp_path, notify=notify)
        with served(installation) as daemon:
            daemon.tell(raised("a", "warning"), raised("b"), raised("c", "warning"), raised("d"))
            wait_until(lambda: subjects(receiver) == "bd")
            wait_until(lambda: daemon.dispatch.faults() == {"pager": None, "desk": "it answered 503"})
        assert [path.name for path in tmp_path.glob("outbox*")] == ["outbox-desk.jsonl"]
        desk.down = False
        with served(installation):
            wait_until(lambda: not list(tmp_path.glob("outbox*")))
    assert (subjects(receiver), subjects(desk)) == ("bd", "bdac")


def test_a_new_destination_is_told_what_is_on_and_a_removed_one_nothing(receiver, tmp_path):
    def site(**keys):
        return make_installation(tmp_path, notify={"desk": {"url": as_json(receiver), **keys}})

    with served(make_installation(tmp_path)) as daemon:
        daemon.tell(raised("a"), raised("b"), replace(raised("b"), active=False), raised("c", "warning"))
        daemon.follow(site(least_severity="critical"))
        daemon.follow(site())
        wait_until(lambda: subjects(receiver) == "ac")
        daemon.follow(make_installation(tmp_path))
        daemon.tell(raised("d"))
        assert daemon.dispatch.faults() == {}
    assert subjects(receiver) == "ac"


def test_an_unusable_url_shows_before_any_alarm_and_a_mended_file_needs_no_reload(receiver, tmp_path):
    installation = make_installation(tmp_path, notify={"desk": {"url_file": tmp_path / "secret-path"}})
    [problem] = unusable_destinations(installation)
    assert "desk: its url_file cannot be read: No such file" in problem and "secret" not in problem
    with served(installation) as daemon:
        wait_until(lambda: daemon.dispatch.faults()["desk"])
        (tmp_path / "secret-path").write_text(as_json(receiver))
        wait_until(lambda: not daemon.dispatch.faults()["desk"])
    assert not unusable_destinations(installation) and not receiver.messages


def site_file(folder, text):
    (folder / "site.yaml").write_text(f"{ONE_DEVICE}{ONE_CRAC}racks: {{a: {{inlets: [{{input: 1}}]}}}}\n{text}")
    return str(folder / "site.yaml")


def test_the_test_alarm_tries_every_destination_and_names_those_that_fail(receiver, tmp_path, capsys):
    with MailServer(down=True) as mail:
        notify = {"mail": {"url": mail.url}, "pager": {"url": as_json(receiver), "least_severity": "critical"}}
        site = site_file(tmp_path, yaml.safe_dump({"notify": notify, "webhook": {"url": receiver.url}}))
        assert main(["test-alarm", "-c", site]) == 1
        out, err = capsys.readouterr()
        assert "webhook took a warning test" in out and "pager took a critical test" in out
        assert "did not reach mail: it answered 421" in err
        assert [message.get("type") or message["active"] for message in receiver.taken] == [
            True,
            False,
            "failure",
            "success",
        ]
        mail.down = False
        assert main(["test-alarm", "-c", site, "mail"]) == 0
    assert (len(mail.taken), len(receiver.taken)) == (2, 4)


def test_check_refuses_an_unusable_url_and_counts_a_lists_rows(tmp_path, capsys):
    (tmp_path / "points.csv").write_text("Hall A\nrack,device,input,scale\nb,racks,1,0.1\n")
    with LiveSite(tmp_path) as site:
        site.save(policy="fixed", point_lists="points.csv", notify={"desk": {"url": "secret://127.0.0.1"}})
        assert main(["check", "-c", str(site.path)]) == 1
    out, err = capsys.readouterr()
    assert "points.csv: 1 row read, 1 passed over (line 1)." in out
    assert "cannot be sent to desk: its URL is not one that Apprise can use" in err and "secret" not in err


@pytest.mark.parametrize(
    "typed",
    [
        *("json://127.0.0.1/secret", "[json://127.0.0.1/secret]", "{json://127.0.0.1/secret}", "{../secret: {url: x}}"),
        *("{a: json://127.0.0.1/secret}", "{url: json://127.0.0.1/secret}", "{a: {json://127.0.0.1/secret}}"),
        *("{a: {url: json://127.0.0.1/x,secret}}", "{a: [json://127.0.0.1/secret]}"),
    ],
)
def test_a_mistyped_destination_is_refused_and_not_repeated(tmp_path, capsys, typed):
    assert main(["test-alarm", "-c", site_file(tmp_path, f"notify: {typed}\n")]) == 1
    assert ": notify" in (err := capsys.readouterr().err) and "secret" not in err


def test_apprise_is_not_loaded_until_a_site_uses_it():
    code = (
        "import sys, coolward.daemon.runtime.live, coolward.daemon.commands.check; sys.exit('apprise' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
def test_a_real_daemon_shows_an_undelivered_alarm_tells_the_others_and_delivers_it_after_a_kill(tmp_path):
    def undelivered(alarms):
        return [alarm["happened"] for alarm in alarms if alarm["code"] == "undelivered"]

    with MailServer(down=True) as mail, Receiver() as hook, ModbusServer() as racks, LiveSite(tmp_path) as site:
        racks.set("input", 0, 350, 350, *[220] * 6)
        site.site["devices"]["racks"] = racks.device(timeout_s=1)
        notify = {"mail": {"url": f"{mail.url}&name=secret-word", "least_severity": "critical"}}
        site.start(policy="fixed", webhook={"url": hook.url}, notify=notify)
        wait_until(lambda: undelivered(hook.taken) == ["Alarms do not reach mail: it answered 421."], 60)
        status = subprocess.run([COOLWARD, "status", "--json", "-c", site.path], capture_output=True, text=True).stdout
        assert undelivered(json.loads(status)["alarms"])
        site.stop(signal.SIGKILL)
        racks.set("input", 0, 220, 220)
        mail.down = False
        site.start()
        wait_until(lambda: any("emergency" in message["Subject"] for message in mail.taken), 60)
        assert "secret-word" not in status + "".join(site.log)
