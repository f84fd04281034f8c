"""The chiller trips, and restarts."""

from coolward.sim.nights.faults.base import RoomFault
from coolward.sim.nights.room import FaultyRoom, Script, Trouble

_RECOVERY_S, _RECOVERY_LENGTHS = 900, 2  # the chiller has little to spare, with which to cool the loop again


class ChillerTrip(RoomFault):
    what = "the chiller trips"

    def play(self, room: FaultyRoom) -> Script:
        room.trip.begin(self.start_s)
        yield from room.suffer([Trouble.TRIPPED], ["water"], self.end_s)
        yield self.end_s + _RECOVERY_S + _RECOVERY_LENGTHS * (self.end_s - self.start_s)
        room.trip.under_way = False

    def handed_back(self, played: FaultyRoom, room: FaultyRoom) -> Script:
        """Gives `room` the writes that `played` got until the trip, and its fallbacks at that very moment."""
        before = [write for write in played.delivered if write[0] < self.start_s]
        for at_s, owner, kind, value in before:
            yield at_s
            room.deliver(owner, kind, value)
        yield self.start_s
        for owner, kind, knob in room.site.knobs:
            if (owner, kind) not in room.chosen:
                room.deliver(owner, kind, knob.fallback)
