"""mpc and a plant in a bare loop. There is no guard, so whatever is safe here is the policy's own doing."""

from dataclasses import replace

import numpy as np

from coolward.daemon.field.metering import Metering
from coolward.plugins import PolicyContext, ServerFans, Setpoints, Snapshot
from coolward.policies.mpc.policy import Mpc, MpcOptions
from coolward.sim.simulation import site_of


class Rig:
    def __init__(self, plant, learn_hours=0, state_dir=None, poll_s=60, **site_keys):
        self.plant, self.state_dir = plant, state_dir
        self.site = site_of(plant.layout, "rig").model_copy(update={"poll_interval_s": poll_s} | site_keys)
        self.supply_c = np.array([crac.temperature.fallback for crac in self.site.cracs])
        self.fan_pct = np.full(plant.layout.cracs, 100.0)
        self.rack_kw = 0.8 * np.array(plant.layout.peak_kw)
        self.movable, self.running = np.ones((2, plant.layout.cracs), bool)
        self.spoil = lambda snapshot: snapshot
        self.time_s, self.writes, self.hottest_c = 0, 0, -np.inf
        self._random = np.random.default_rng(0)
        for _ in range(30):
            self.state = plant.step(self.supply_c, self.fan_pct, self.rack_kw, 60)
        if self.state.server_fan_kw is None:
            self.site = self.site.model_copy(update={"server_fans": ServerFans(pct_per_k=0)})
        self.restart(learn_hours)

    def restart(self, learn_hours=0):
        self._metering = Metering(self.site)
        self.policy = Mpc(PolicyContext(self.site, MpcOptions(learn_hours=learn_hours), state_dir=self.state_dir))

    def run(self, hours):
        for _ in range(round(hours * 3600 / self.site.poll_interval_s)):
            self.poll()
        return self

    def poll(self):
        self.state = self.plant.step(self.supply_c, self.fan_pct, self.rack_kw, self.site.poll_interval_s)
        self.hottest_c = max(self.hottest_c, self.state.inlet_c.max())
        snapshot = self.spoil(self._snapshot())
        self._metering.follow(replace(snapshot, time_s=self.time_s))
        self.answer = answer = self.policy.propose(snapshot)
        assert np.isfinite([answer.supply_c, answer.fan_pct]).all()
        supply_c, fan_pct = (answer.supply_c + snapshot.return_offset_k).round(1), answer.fan_pct.round()
        if snapshot.early:
            supply_c, fan_pct = np.minimum(supply_c, self.supply_c), np.maximum(fan_pct, self.fan_pct)
        else:
            self.details = answer.details
        if self.movable.any():
            self.writes += np.count_nonzero(np.r_[supply_c - self.supply_c, fan_pct - self.fan_pct])
            self.supply_c, self.fan_pct = supply_c, fan_pct
        self.time_s += self.site.poll_interval_s

    def _snapshot(self):
        state, unread = self.state, np.full(len(self.supply_c), np.nan)
        inlet_c, supply_c, return_c = (
            (true_c + self._random.normal(0, 0.1, true_c.shape)).round(1)
            for true_c in (state.inlet_c, state.supply_c, state.return_c)
        )
        offset_k = self.site.on_return * (return_c - supply_c)
        return Snapshot(
            time_s=self.time_s,
            inlet_c=inlet_c,
            rack_c=inlet_c.max(axis=1),
            rack_kw=self.rack_kw,
            inlet_humidity_pct=inlet_c * np.nan,
            supply_c=supply_c,
            return_c=return_c,
            return_humidity_pct=unread,
            crac_kw=unread,
            running=self.running.copy(),
            alarmed=np.zeros_like(self.running),
            setpoints=Setpoints(self.supply_c - offset_k, self.fan_pct, unread),
            return_offset_k=offset_k,
            dew_point_c=np.nan,
            it_kw=self.rack_kw.sum(),
            cooling_kw=np.sum(state.cooling_kw),
            fire=False,
            leak=False,
            doubtful=False,
            movable=self.movable,
            calibration=self._metering.calibration,
            early=bool(self.time_s % self.site.control_interval_s),
        )


def without(*fields):
    return lambda snapshot: replace(snapshot, **{field: getattr(snapshot, field) * np.nan for field in fields})
