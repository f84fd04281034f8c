"""Guideline 36's reset of the chilled water, for `trim-respond`. The figures are for five minutes."""

import numpy as np

from coolward.plugins import Array, Kind, Knob, Signal, Site, Snapshot

_TRIM_K, _RESPOND_K, _MOST_RESPONSE_K = 0.3, 0.5, 1.2
_OPEN_PCT, _CLOSED_AGAIN_PCT = 95, 85  # a valve requests colder water from the one until it is under the other
_SUPPLY_HIGH_K = (0.6, 2, 3)  # for one, two and three requests. The first stands in for a valve that is not wired.


class WaterReset:
    """No request is ignored, since any unit may be the one that cools the hottest rack."""

    def __init__(self, site: Site, knob: Knob) -> None:
        self._site, self._knob = site, knob
        self._served = np.array([bool(site.water and crac.name in site.water.units) for crac in site.cracs])
        self._open = np.zeros(len(site.cracs), bool)
        self._answered = 0

    def propose(self, snapshot: Snapshot) -> Array:
        valve_pct = snapshot.others.get(Signal.VALVE, np.full(len(self._open), np.nan))
        self._open = valve_pct > np.where(self._open, _CLOSED_AGAIN_PCT, _OPEN_PCT)
        high_k = np.nan_to_num(snapshot.supply_c - snapshot.setpoints.supply_c)
        by_air = np.searchsorted(_SUPPLY_HIGH_K, high_k) * ((high_k > _SUPPLY_HIGH_K[1]) | np.isnan(valve_pct))
        requests = int(np.maximum(self._open, by_air)[self._served & snapshot.running].sum())
        before = self._answered if snapshot.early else 0
        self._answered = max(requests, before)
        colder_k = min(_RESPOND_K * self._answered, _MOST_RESPONSE_K) - min(_RESPOND_K * before, _MOST_RESPONSE_K)
        move_k = -colder_k if self._answered or snapshot.early else _TRIM_K
        return np.clip(snapshot.setpoints.others[Kind.WATER] + move_k, self._knob.low, self._knob.high)
