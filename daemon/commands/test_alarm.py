"""`coolward test-alarm`: sends a test alarm and its clearing to the site's destinations, and says what each did."""

import argparse
import time
from dataclasses import replace

from coolward.daemon.commands.arguments import add_site
from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.events import Alarm, Alarmed
from coolward.daemon.operator.delivery.dispatch import senders_of
from coolward.daemon.operator.delivery.sender import DeliveryError
from coolward.plugins import CoolwardError
from coolward.plugins.loader import choices

_TEST = Alarm(
    "test", "", "warning", "This is a test of coolward's alarms.", "It changed nothing.", "Nothing is needed."
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_site(parser)
    parser.add_argument("to", nargs="*", metavar="DESTINATION", help="webhook, or a name under notify; else all")


def run(args: argparse.Namespace) -> None:
    senders = senders_of(load_site(args.site, args.registry))
    if not senders:
        raise CoolwardError(f"{args.site} sends its alarms nowhere. Add a destination under `notify`, or a `webhook`.")
    if unknown := [name for name in args.to if name not in senders]:
        raise CoolwardError(f"The site has no destination '{unknown[0]}'. {choices(unknown[0], senders)}")
    failed = []
    for name in args.to or senders:
        sender = senders[name]
        alarm = replace(_TEST, severity=sender.destination.least_severity, since=time.time())
        try:
            for active in (True, False):
                sender.send(Alarmed(time.time(), alarm, active))
            print(f"{name} took a {alarm.severity} test alarm, and its clearing.", flush=True)
        except DeliveryError as error:
            failed.append(f"The test alarm did not reach {name}: {error}.")
    if failed:
        raise CoolwardError("\n  ".join(failed))
