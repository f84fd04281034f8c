"""Notices a unit that gives less air or less cooling than it used to, or that works against the others."""

import numpy as np

from coolward.plugins import Array, Site, Snapshot
from coolward.policies.mpc.outlook.airflow import HeatBalance
from coolward.policies.mpc.outlook.blocks import PER_HOUR, Blocks, Record

_AIR_HOURS = 2  # for which the heat balance must have been as it is
_AIR_LOST, _AIR_MENDED = 0.18, 0.12  # shares of a unit's air
_SURE_SDS, _SURE_OF_RIVAL_SDS = 3.6, 2.5
_LEAST_TESTED = 0.01  # of the load; a smaller error in the heat balance is not worth a test
_TESTED_MEMORY_H = 30 * 24
TEST_S, TEST_SCALE = 8 * 3600.0, 3  # against a lesson's excitation: a move must outlast a block to show in its mean
_STEADY_HOURS = 4  # for which a lack of cooling must last, or have ended
_MOSTLY = 0.9  # of those hours
_SHORT_K = 1.5  # over the setpoint, and under the drop that the unit used to give
_WORKING_K = 3.0  # the other units' drop, from which one that takes no heat stands out
_IDLE_SHARE = 0.05


class Wear:
    def __init__(self, site: Site) -> None:
        self._site, self.record = site, Record(site)
        self._airflow_m3s = np.array([crac.airflow_m3s for crac in site.cracs])
        self._least_excess = _AIR_LOST * self._airflow_m3s.min() / self._airflow_m3s.sum()
        self._blocks, self._excess, self._lasted = 0, 0.0, False

    def observe(self, snapshot: Snapshot, seconds: float) -> None:
        if self.record.add(snapshot, seconds):
            self._blocks += 1
            recent = Blocks(*(each[-_STEADY_HOURS * PER_HOUR :] for each in self.record.later))
            if len(recent.fan) == _STEADY_HOURS * PER_HOUR:
                self._judge_cooling(self.record.reference, recent)
                self._judge_work(recent)
            if self._blocks % PER_HOUR == 0:
                self._judge_air()
                if not self.record.seen and abs(self._excess) < self._least_excess / 2:
                    self.record.extend_reference()

    @property
    def notices(self) -> dict[str, str]:
        """What was seen, by unit."""
        words: dict[str, list[str]] = {}
        for (unit, _), seen in sorted(self.record.seen.items()):
            words.setdefault(self._site.cracs[unit].name, []).append(seen)
        return {name: ". It also ".join(seen) for name, seen in words.items()}

    def begin_test(self) -> bool:
        """Whether the units should now be moved about, to show which one is short of air. Each excess has one test."""
        due = self._lasted and self._excess > self.record.tested_excess + max(self._least_excess, _LEAST_TESTED)
        if due:
            self.record.tested_excess = self._excess
        return due

    def _judge_air(self) -> None:
        record, seen = self.record, self.record.seen
        named = {unit for unit, kind in seen if kind == "air"}
        record.tested_excess *= 1 - 1 / _TESTED_MEMORY_H
        self._excess = 0
        for unit in named:
            balance = HeatBalance.of(record.reference, record.later, self._airflow_m3s, named - {unit})
            if balance and balance.hours >= _AIR_HOURS and record.later.fan[-_AIR_HOURS * PER_HOUR :, unit].min() > 0:
                change = balance.change()
                if max(change.by_total[unit], change.share[unit] - _SURE_SDS * change.sd[unit]) > -_AIR_MENDED:
                    del seen[unit, "air"]
                    return
        balance = HeatBalance.of(record.reference, record.later, self._airflow_m3s, named)
        if balance is None:
            return
        if found := balance.hours >= _AIR_HOURS and _short_of_air(balance, named):
            unit, lost = found
            record.tested_excess = 0
            seen[unit, "air"] = (
                f"moves about {5 * round(20 * lost)} % less air than it used to at the same fan speed: for "
                f"{balance.hours:.0f} hours the units showed more heat than the IT meter, and the excess followed it"
            )
        else:
            self._excess, self._lasted = balance.excess(), balance.hours >= _AIR_HOURS

    def _judge_cooling(self, reference: Blocks, recent: Blocks) -> None:
        """A unit that misses its setpoint is worn only if it once did better, with no easier a task."""
        drop_k = recent.return_c - recent.supply_c
        over_k = np.where(self._site.on_return, recent.return_c, recent.supply_c) - recent.setpoint_c
        missing = (over_k > _SHORT_K).mean(axis=0) >= _MOSTLY
        for unit in np.flatnonzero(missing).tolist():
            could_k = _least_drop_k(reference, recent, unit)
            # Warm water, or too much load, is no fault of one unit.
            if 2 * missing.sum() <= len(missing) and (drop_k[:, unit] < could_k - _SHORT_K).mean() >= _MOSTLY:
                self.record.seen.setdefault(
                    (unit, "cooling"),
                    f"cools less than it used to: for {_STEADY_HOURS} hours it was {np.nanmean(over_k[:, unit]):.1f} K "
                    f"over its setpoint and cooled its air by {np.nanmean(drop_k[:, unit]):.1f} K, where it once "
                    f"managed at least {np.nanmean(could_k):.1f} K",
                )
        for unit in [unit for unit, kind in self.record.seen if kind == "cooling"]:
            # An easier setpoint hides the fault, so only the old drop shows that it is mended.
            as_before = drop_k[:, unit] > _least_drop_k(reference, recent, unit) - _SHORT_K / 2
            if (as_before & (recent.fan[:, unit] > 0)).sum() >= PER_HOUR:
                del self.record.seen[unit, "cooling"]

    def _judge_work(self, recent: Blocks) -> None:
        drop_k = recent.return_c - recent.supply_c
        counted = (recent.fan > 0) & np.isfinite(drop_k)
        own_k = np.where(counted, drop_k, 0)
        others_k = (own_k.sum(axis=1, keepdims=True) - own_k) / np.maximum(counted.sum(axis=1, keepdims=True) - 1, 1)
        idle = counted & (others_k > _WORKING_K) & (own_k < _IDLE_SHARE * others_k)
        for unit in np.flatnonzero(idle.mean(axis=0) >= _MOSTLY).tolist():
            mean_k = own_k[:, unit].mean()
            did = f"heated its air by {-mean_k:.1f} K" if mean_k < -1 else "blew its return air back uncooled"
            self.record.seen.setdefault(
                (unit, "against"),
                f"works against the other units: for {_STEADY_HOURS} hours it {did}, "
                f"while they cooled theirs by {others_k[:, unit].mean():.1f} K",
            )
        for unit in np.flatnonzero(~(idle | np.isnan(drop_k)).any(axis=0)).tolist():
            self.record.seen.pop((unit, "against"), None)


def _short_of_air(balance: HeatBalance, named: set[int]) -> tuple[int, float] | None:
    """The unit, and the share that it has lost. It must stand out even if the next likeliest has changed too."""
    change = balance.change()
    # The evidence for the likeliest loss that the total bears out, over a change of the meter or of the whole hall.
    lost = np.minimum(np.maximum(-change.share, -change.by_total / 2), -change.by_total)
    sds = np.sqrt(np.maximum(lost * (-2 * change.share - lost), 0)) / change.sd * (lost > _AIR_LOST)
    sds[list(named)] = 0
    unit, *rivals = np.argsort(-sds)[:2].tolist()
    if sds[unit] < _SURE_SDS:
        return None
    paired = balance.change({rival for rival in rivals if sds[rival] > 0})
    return (unit, min(lost[unit], 1)) if -paired.share[unit] > _SURE_OF_RIVAL_SDS * paired.sd[unit] else None


def _least_drop_k(reference: Blocks, recent: Blocks, unit: int) -> Array:
    """For each recent block, a drop that the unit has shown that it can give.

    A cooler return lessens the drop by at most as much, and more air by at most its proportion.
    """
    return_c, fan = recent.return_c[:, unit, None], np.maximum(recent.fan[:, unit, None], 1e-3)
    shown_k = np.minimum(reference.return_c[:, unit], return_c) - reference.supply_c[:, unit]
    return np.asarray(np.fmax.reduce(shown_k * np.minimum(reference.fan[:, unit] / fan, 1), axis=1))
