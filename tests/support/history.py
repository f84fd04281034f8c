"""Records events into a real history file."""

from coolward.daemon.history.recorder import Recorder
from support.operator import make_installation, make_poll, make_site

SITE = make_site()


def record(folder, events, site=SITE, **operator):
    recorder = Recorder(folder, make_installation(folder, site, **operator))
    for event in events:
        recorder.add(event)
        if recorder.crowded:
            recorder.commit()
    recorder.commit()
    recorder.close()


def polls(start, stop, site=SITE, **keys):
    every_s = int(site.poll_interval_s)
    return [make_poll(site, time_s, **keys) for time_s in range(start + every_s, stop + every_s, every_s)]
