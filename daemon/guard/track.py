"""One setpoint over time: what we wrote, what the device shows, and whether someone else has changed it."""

import math
from typing import NamedTuple

from coolward.daemon.guard.reasons import Reason
from coolward.plugins import Knob, Site

DAY_S = 86_400


class Track(NamedTuple):
    value: float = math.nan  # the last that the device showed
    sent: tuple[float, ...] = ()  # written and not yet shown, oldest first
    sent_at: float = -math.inf
    failed: bool = False  # the last write's outcome is unknown
    ignored: bool = False  # `settle_s` passed, and the device still shows the old value
    written_at: tuple[float, ...] = ()  # within the last day
    warmed_at: float = math.nan
    warmed_k: float = 0.0  # the headroom that this warming used
    demand: float = math.nan  # the guard's own cooling, which no proposal can undo…
    demand_until: float = -math.inf  # …before this
    demand_reason: Reason = Reason.HOT
    stepped_at: float = -math.inf  # names the last cooling step that it took

    def pending(self, site: Site, now: float) -> bool:
        """A failed write is worth another try on the next poll; one that was taken gets time to show."""
        wait_s = min(site.poll_interval_s, site.limits.settle_s) if self.failed else site.limits.settle_s
        return bool(self.sent) and now - self.sent_at < wait_s

    def writes_today(self, now: float) -> tuple[float, ...]:
        return tuple(at for at in self.written_at if now - at < DAY_S)

    def wrote(self, value: float, now: float) -> "Track":
        return self._replace(
            sent=(*(earlier for earlier in self.sent if earlier != value), value),
            sent_at=now,
            failed=False,
            # Retries to a dead device wear nothing out.
            written_at=self.writes_today(now) + (() if self.failed else (now,)),
        )


def same(knob: Knob, one: float, other: float) -> bool:
    return abs(one - other) < knob.resolution / 2


def follow(site: Site, knob: Knob, track: Track, live: float, now: float) -> tuple[Track, bool]:
    """The track after a poll, and whether the change that it shows is someone else's."""
    if math.isnan(live):
        return track, False
    if math.isnan(track.value):
        # The first step may come at once, but a coarse register still waits for its further intervals.
        return track._replace(value=live, warmed_at=now - site.control_interval_s), False
    if same(knob, live, track.value):
        if not track.sent or now - track.sent_at < site.limits.settle_s:
            return track, False
        if same(knob, live, track.sent[-1]):
            return track._replace(sent=(), ignored=False), False
        return track._replace(ignored=True), False
    for count, sent in enumerate(track.sent, start=1):
        if same(knob, live, sent):
            return track._replace(value=live, sent=track.sent[count:], ignored=False), False
    if now - track.sent_at < site.limits.settle_s and _on_the_way(track, live):
        return track._replace(value=live), False
    return track._replace(value=live, sent=(), ignored=False, demand_until=-math.inf), True


def _on_the_way(track: Track, live: float) -> bool:
    """A unit may ramp towards what we wrote, or stop short at a limit of its own."""
    return any(min(track.value, sent) < live < max(track.value, sent) for sent in track.sent)
