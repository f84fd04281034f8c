"""Whether each inlet sensor is alive, and how warm its air may be when it is not.

Three references say how far an inlet should have moved since its reading last changed: the mean of the live inlets,
the mean of their warmest quarter, and our own moves. docs/reference/sensors.md gives the rules in words.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coolward.daemon.field.gateways import Gateways, Moves
from coolward.daemon.field.habits import Slides, Stalls
from coolward.plugins import Array, Mask, Site

FROZEN_SHIFT_K = 1.5  # a live sensor answers this, or two of its counts
USUAL_PERIOD_INTERVALS = 3  # until a period is learned: wireless sensors report every 5 to 15 minutes
QUIET_POLLS = 6  # a sensor that changes more often than this is a quick one
QUIET_PERIODS = 4  # without a change, before doubt begins
COARSE_K = 0.4  # a sensor with counts this large may sit on one value for days
FALL_K = 4.0  # no sensor in air cools by this much from one poll to the next
FIRST_ALLOWANCE_K, LAST_ALLOWANCE_K, ALLOWANCE_INTERVALS = 1.0, 5.0, 20  # for a lost inlet
SLOW_ALLOWANCE_K = 1.0  # what the load may add between two reports that are the usual period apart
EXHAUST_K = 15.0  # over the supply air: a rack that outgrows its cold air makes up with this
_OFFSET_WITHIN_S = 20.0  # between polls, in which the air of half a hall cannot cool by half of `FALL_K`
_LEAST_SPREAD_K = 2.0  # racks closer together than this are all near the limit
_MEAN, _WARMEST, _OURS = range(3)


class Screened(NamedTuple):
    """Arrays have a place for each inlet."""

    estimate_c: Array  # the warmest that it is taken to be; NaN if it is not watched, or nothing is read
    frozen: Mask
    fallen: Mask
    overdue: bool  # one has yet to answer a shift
    unseen_k: float
    habits: Array | None  # each inlet's reporting period, and its count, if any is slow or coarse


class InletWatch:
    # What outlasts a restart.
    MEMORY = (
        *("last_c", "count_k", "period_s", "shift_k", "lost_s", "share"),
        *("frozen", "fallen", "gateway_habits", "last_load"),
    )

    def __init__(self, site: Site, stated_period_s: Array, gateways: NDArray[np.intp]) -> None:
        size, self._interval_s = site.has_inlet.size, site.control_interval_s
        self._racks, self._fast_s = len(site.racks), QUIET_POLLS * site.poll_interval_s
        self._redline_c = np.repeat(site.redline_c, site.has_inlet.shape[1])
        self._stated_s = np.nan_to_num(stated_period_s)
        self.usual_period_s = np.where(
            self._stated_s, self._stated_s, max(USUAL_PERIOD_INTERVALS * self._interval_s, site.poll_interval_s)
        )
        self._gateways = Gateways(gateways, self._stated_s, site)
        self._stalls = Stalls(size, site.poll_interval_s, self._interval_s)
        self._slides = Slides(size, self._interval_s, FALL_K)
        self.last_c = np.full(size, np.nan)  # the last reading that was believed…
        self.last_load = np.full(size, np.nan)  # …and its rack's load then
        self.count_k = np.full(size, np.nan)  # the least change seen
        self.period_s = np.full(size, np.nan)  # about the shortest time between two changes
        self.shift_k = np.zeros((size, 3))  # of each reference, since the last change
        self.lost_s = np.zeros(size)
        self.share = np.ones(size)  # of the allowance's growth: 1 for the limiting rack, and 0 for the coolest
        self.frozen, self.fallen, self._peers = np.zeros((3, size), bool)
        self._read_c, self._last_step_k, self._unchanged_s, self._before_jump_c = np.full((4, size), np.nan)
        self._quiet_s, self._overdue_s, self._doubted_s = np.zeros((3, size))

    @property
    def gateway_habits(self) -> Array:
        return self._gateways.habits()

    @gateway_habits.setter
    def gateway_habits(self, habits: Array) -> None:
        self._gateways.recall(habits)

    @property
    def distrusted(self) -> int:
        return int(np.count_nonzero(self.frozen | self.fallen))

    def believe(self, inlets: list[int]) -> None:
        """A person vouches for a reading that fell."""
        self.last_c[inlets] = np.where(self.fallen[inlets], np.nan, self.last_c[inlets])
        self.fallen[inlets] = False

    def reporting_period_s(self) -> Array:
        return np.where(np.isnan(self.period_s), self.usual_period_s, np.maximum(self.period_s, self._stated_s))

    def screen(
        self, read_c: Array, load: Array, watched: Mask, reported: Mask | None, moves: Moves, seconds: float
    ) -> Screened:
        """`read_c` has only the readings that are not suspect by their value. `reported` comes from `age` points.

        `load` is that of each inlet's rack, over the mean rack's.
        """
        self._note_slides(read_c, load, seconds)
        step_k = read_c - self.last_c
        self._note_falls(read_c, step_k, seconds)
        sound = ~np.isnan(read_c) & ~self.fallen
        changed = sound & (step_k != 0)
        self._follow_references(read_c, sound & ~np.isnan(step_k), moves)
        reversed_ = (step_k * self._last_step_k < 0) & (np.abs(step_k) < COARSE_K)
        heard = changed if reported is None else changed | reported
        self._quiet_s = np.where(heard, 0, self._quiet_s + seconds)
        self._gateways.follow(heard, self._quiet_s, reversed_, sound, moves, seconds)
        stalled = self._stalls.follow(sound & ~self.frozen, heard, reversed_, seconds) & self._quick()
        self._learn(read_c, step_k, changed, seconds)
        np.copyto(self.last_load, load, where=heard)

        self.frozen &= ~changed
        overdue = self._note_frozen(sound & ~self.frozen & ~changed, seconds)
        good = sound & ~self.frozen
        estimate_c, self._peers = np.where(good, read_c, np.nan), good
        quiet = good & (self._quiet_s > self._fast_s)
        lost, habits = watched & ~good, None
        # The doubt that grew while it was quiet carries over.
        doubted = lost & (self._doubted_s > 0)
        self.lost_s[doubted], self.share[doubted] = self._doubted_s[doubted], 1
        self._doubted_s.fill(0)
        if quiet.any() or not (self.period_s <= self._fast_s).any():
            habits = self._habits(good)
            estimate_c += self._quiet_allowance_k(good, quiet, stalled, habits[0])
            habits[0] *= habits[0] > self._fast_s
        if lost.any() and good.any():
            estimate_c[lost] = self._lost_estimate_c(estimate_c, lost)[lost]
        if (unseen := lost | stalled).any():
            estimate_c += unseen * EXHAUST_K * np.fmax(1 - self.last_load / load, 0)
        self.lost_s = (self.lost_s + seconds) * lost
        return Screened(estimate_c, self.frozen & sound, self.fallen, overdue, self._gateways.unseen_k, habits)

    def _hall_shift_k(self) -> Array:
        return np.maximum(self.shift_k[:, _MEAN], self.shift_k[:, _WARMEST])

    def _quick(self) -> Mask:
        return np.asarray(np.maximum(self.period_s, self._stated_s) <= self._fast_s)

    def _note_slides(self, read_c: Array, load: Array, seconds: float) -> None:
        afresh = self.fallen | (read_c >= self._redline_c)  # a hot inlet is expected to cool
        slid = self._slides.follow(np.where(afresh, np.nan, read_c), load, seconds)
        if slid.any():
            slid &= self._quick()
            self.last_c[slid], self.fallen = self._slides.high_c[slid], self.fallen | slid

    def _note_falls(self, read_c: Array, step_k: Array, seconds: float) -> None:
        """A quick sensor that drops alone, also across a short gap, has failed low. It is suspect until it is back."""
        if self.fallen.any():
            back = (step_k - self._hall_shift_k() > -FALL_K / 2) | (read_c - self._read_c > FALL_K / 2)
            self.fallen = self.fallen & ~back
        if (fell := step_k <= -FALL_K / 2).any():
            brief = (self.lost_s > 0) & (self.lost_s <= USUAL_PERIOD_INTERVALS * self._interval_s)
            fell &= self._peers | (brief & np.isnan(self._read_c) & ~self.frozen)
            alone = step_k - min(np.nanmedian(step_k), 0) - self.shift_k.min(axis=1).clip(max=0) <= -FALL_K
            if seconds <= _OFFSET_WITHIN_S:
                alone |= self._gateways.offset(np.where(self._peers, step_k, np.nan), -FALL_K / 2)
            # A hot reading that ends at once was itself the fault, and so was a jump that is undone.
            spike = (self.last_c >= self._redline_c) | (np.abs(read_c - self._before_jump_c) < FALL_K / 2)
            self.fallen = self.fallen | (fell & alone & self._quick() & ~spike)
        np.copyto(self._before_jump_c, self.last_c, where=step_k > FALL_K / 2)
        self._read_c = read_c

    def _follow_references(self, read_c: Array, known: Mask, moves: Moves) -> None:
        """By the inlets that were live at the last poll too or, after blindness or a restart, by all that are back."""
        peers = known & self._peers
        if not peers.any():
            peers = known & ~self.frozen
        steps_k = np.zeros(1)
        if peers.any():
            steps_k = np.sort(read_c[peers]) - np.sort(self.last_c[peers])
        warmest_k = steps_k[3 * len(steps_k) // 4 :]
        self.shift_k += (steps_k.sum() / len(steps_k), warmest_k.sum() / len(warmest_k), moves.supply_k)
        if moves.least_k != moves.supply_k and known.any():
            # Fans do little to the inlets that breathe pure supply air.
            self.shift_k[self.last_c >= np.nanmedian(self.last_c), _OURS] += moves.least_k - moves.supply_k

    def _learn(self, read_c: Array, step_k: Array, changed: Mask, seconds: float) -> None:
        """A period may double at each change, so that one short gap does not stand for ever."""
        self._unchanged_s += seconds
        moved = changed & ~np.isnan(step_k)
        np.fmin(self._unchanged_s, 2 * self.period_s, out=self.period_s, where=moved)
        np.fmin(self.count_k, np.abs(step_k), out=self.count_k, where=moved)
        np.copyto(self._last_step_k, step_k, where=moved)
        np.copyto(self._unchanged_s, 0, where=moved)
        np.copyto(self.last_c, read_c, where=changed)
        np.copyto(self.shift_k, 0, where=changed[:, None])

    def _note_frozen(self, still: Mask, seconds: float) -> bool:
        """Returns whether any inlet should have moved, and may yet do so."""
        gateways = self._gateways
        if not (gateways.troubled(FROZEN_SHIFT_K) or np.abs(self.shift_k[:, _OURS]).max() >= FROZEN_SHIFT_K):
            self._overdue_s.fill(0)
            return False
        agreed_k = np.maximum(self.shift_k.min(axis=1), -self.shift_k.max(axis=1))
        overdue = still & (np.maximum(agreed_k, gateways.unanswered_k()) >= np.fmax(2 * self.count_k, FROZEN_SHIFT_K))
        self._overdue_s = (self._overdue_s + seconds) * overdue
        self.frozen |= (self._overdue_s > self.reporting_period_s() + self._interval_s) | (still & gateways.stopped())
        return bool((overdue & ~self.frozen).any())

    def _habits(self, good: Mask) -> Array:
        """A gateway's quickest and finest inlet speak for the others, whose air may just have stood still."""
        learned = good & (~np.isnan(self.period_s) | (self._stated_s > 0))
        period_s = self._gateways.least(self.reporting_period_s(), learned)
        return np.nan_to_num([period_s, self._gateways.least(self.count_k, self.count_k > 0)], posinf=0)

    def _quiet_allowance_k(self, good: Mask, quiet: Mask, stalled: Mask, pace_s: Array) -> Array:
        """Slow gateways get a steady allowance. An inlet that is quieter than its gateway follows the hall.

        Doubt then grows on a fine sensor that stands still, and on a coarse one whose whole gateway does.
        """
        period_s, coarse = self.reporting_period_s(), self.count_k >= COARSE_K
        slow_k = SLOW_ALLOWANCE_K * np.minimum(pace_s / (USUAL_PERIOD_INTERVALS * self._interval_s), 1)
        fine_s = self._quiet_s - np.maximum(QUIET_PERIODS * period_s, 2 * self._interval_s)
        coarse_s = self._gateways.still_s() - QUIET_PERIODS * self.usual_period_s
        doubted_s = np.fmax(np.where(coarse, coarse_s, fine_s), 0) * quiet
        doubt_k = self._growth_k(doubted_s) + FIRST_ALLOWANCE_K * stalled
        left_behind = quiet & (self._quiet_s > 2 * pace_s)
        self._doubted_s = doubted_s * left_behind
        within_a_count = coarse & (np.abs(self.shift_k[:, _MEAN]) < self.count_k)
        self._peers = good & (within_a_count | ~left_behind) & (doubt_k == 0)
        # Cooling that it has not answered earns nothing, so the cooling goes on until it answers or counts as frozen.
        followed_k = np.maximum(np.maximum(self._hall_shift_k(), 0) - np.nan_to_num(self.count_k) + doubt_k, 0)
        return np.asarray(slow_k * (pace_s > self._fast_s) + followed_k * left_behind)

    def _growth_k(self, seconds: Array) -> Array:
        share = np.minimum(seconds / (ALLOWANCE_INTERVALS * self._interval_s), 1)
        return (LAST_ALLOWANCE_K - FIRST_ALLOWANCE_K) * share

    def _lost_estimate_c(self, live_c: Array, lost: Mask) -> Array:
        """An inlet that was never read is taken for the limiting one."""
        over_k = np.where(lost, self.last_c + self._hall_shift_k(), live_c) - self._redline_c
        rack_over_k = np.fmax.reduce(over_k.reshape(self._racks, -1), axis=1)
        worst_k, best_k = np.nanmax(rack_over_k), np.nanmin(rack_over_k)
        over_k = np.where(np.isnan(over_k), worst_k, over_k)
        share = 1 - (worst_k - over_k) / max(worst_k - best_k, _LEAST_SPREAD_K)
        np.copyto(self.share, share.clip(0, 1), where=lost & (self.lost_s == 0))
        return np.asarray(self._redline_c + over_k + FIRST_ALLOWANCE_K + self.share * self._growth_k(self.lost_s))
