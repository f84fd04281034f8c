"""mpc in a plenum room whose site file lists some of its units and racks, in any order."""

import numpy as np

from coolward.plugins import PlantState, Site
from support.mpc_rig import Rig
from support.plenum_room import PlenumRoom


class ListedRoom:
    """What is not listed runs on as it was left."""

    def __init__(self):
        self.room = PlenumRoom(1)
        self.layout = self.room.layout
        self.units, self.racks = list(range(4)), list(range(24))
        self.supply_c, self.fan_pct, self.rack_kw = np.full(4, 21.0), np.full(4, 60.0), 0.8 * self.layout.peak_kw

    def step(self, supply_c, fan_pct, rack_kw, seconds):
        units, racks = self.units, self.racks
        self.supply_c[units], self.fan_pct[units], self.rack_kw[racks] = supply_c, fan_pct, rack_kw
        state = self.room.step(self.supply_c, self.fan_pct, self.rack_kw, seconds)
        return PlantState(state.inlet_c[racks], state.supply_c[units], state.return_c[units], state.cooling_kw[units])


class ListedRig(Rig):
    def __init__(self, state_dir):
        super().__init__(ListedRoom(), state_dir=state_dir)
        self._whole = self.site

    def reload(self, units=range(4), racks=range(24), prefix="", learn_hours=0):
        """Each unit and rack keeps its fingerprint, and has `prefix` before its name."""
        room, whole = self.plant, self._whole
        room.units, room.racks = list(units), list(racks)

        def listed(item):
            return item.model_copy(update={"name": prefix + item.name, "fingerprint": item.name})

        self.site = Site(
            **whole.model_dump(exclude={"cracs", "racks"}),
            cracs=[listed(whole.cracs[unit]) for unit in units],
            racks=[listed(whole.racks[rack]) for rack in racks],
        )
        self.supply_c, self.fan_pct = room.supply_c[room.units], room.fan_pct[room.units]
        self.rack_kw = room.rack_kw[room.racks]
        self.movable, self.running = np.ones((2, len(room.units)), bool)
        self.hottest_c = -np.inf
        self.restart(learn_hours)
        return self
