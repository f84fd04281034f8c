"""A night's time."""

from coolward.daemon.clock import VirtualClock

_EPOCH_S = 1_800_000_000.0  # any fixed date: a night must play the same whenever it is run


class NightClock(VirtualClock):
    """`elapsed_s` is the room's time. The daemon's monotonic time begins again when its gateway boots."""

    booted_s = 0.0

    def now(self) -> float:
        return self.elapsed_s - self.booted_s

    def wall(self) -> float:
        return _EPOCH_S + self.elapsed_s
