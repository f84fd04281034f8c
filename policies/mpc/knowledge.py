"""All that is learned about a hall and kept across restarts: a few hundred cases, and the model fitted to them."""

import logging
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Site
from coolward.policies.mpc import stored
from coolward.policies.mpc.carry_over import carry_over
from coolward.policies.mpc.fit import Cases, improve
from coolward.policies.mpc.response import Drive, Response, imbalance, prior

FILE_NAME = "mpc.npz"
CASE_S = 150.0  # cases closer than this tell less than one case each
_MOST_CASES = 320
_RECENT_CASES = 48  # always kept; older ones stay for what they show
_HALF_LIFE_S = 2 * 86_400
_NEAR = 0.25  # cases count half at this distance in log(load / air): the model must be right where the hall runs
_FLOW_K = 10.0  # the kelvins that a unit's full flow is worth, when cases are compared
_FIT_OPERATIONS = 2e9  # for one decision; it bounds the time and the memory of a large hall
_SURE_AFTER_S = 4 * 3600.0
_CHANGED_K, _CHANGED_ERRORS, _CHANGED_FOR_S = 0.7, 4, 1200.0  # a rack that is off by both for this long has changed
_BEFORE_A_CHANGE = 0.02  # the weight left to its earlier cases

log = logging.getLogger(__name__)


class Case(NamedTuple):
    """The hall over a few minutes."""

    supply_c: Array
    flow: Array
    load: Array  # like `Load.logs`
    inlet_c: Array
    rate_k_per_s: Array


class Knowledge:
    def __init__(self, site: Site) -> None:
        units, racks = len(site.cracs), len(site.racks)
        self._layout = stored.Layout.of(site)
        self._ends = self._layout.case_ends
        self.response = Response(np.tile(prior(units)[0], (racks, 1)))
        self.first_kw: Array = np.full(racks + 1, np.nan)  # what the cases' loads are relative to
        self.error_k: Array = np.full(racks, np.nan)  # root mean square, over the cases
        self.doubt: Array = np.ones(racks)  # 1 for a rack that is new or has just changed, falling to 0
        self._cases = np.empty((0, self._ends[-1] + racks), np.float32)
        self._age_s, self._span_s, self._novelty = np.empty((3, 0))  # of each case
        self._unchanged_s = np.full(racks, np.inf)
        self._off_s, self._waited = np.zeros((2, racks))

    @property
    def size_bytes(self) -> int:
        return self._cases.nbytes + self.response.parameters.nbytes

    def record(self, case: Case, seconds: float) -> None:
        row = np.concatenate(case, dtype=np.float32)
        units = len(case.flow)
        moved = row - (self._cases[-1] if len(self._cases) else row)
        self._novelty = np.append(
            self._novelty, np.mean(moved[:units] ** 2 + (_FLOW_K * moved[units : 2 * units]) ** 2)
        )
        self._cases = np.vstack([self._cases, row])
        self._age_s, self._span_s = np.append(self._age_s + seconds, 0), np.append(self._span_s, seconds)
        self._unchanged_s += seconds
        if len(self._cases) > _MOST_CASES:
            dullest = int(np.argmin((self._weight() * self._novelty)[:-_RECENT_CASES]))
            self._cases = np.delete(self._cases, dullest, axis=0)
            self._age_s, self._novelty = np.delete(self._age_s, dullest), np.delete(self._novelty, dullest)
            self._span_s = np.delete(self._span_s, dullest)

    def judge(self, correction_k: Array, seconds: float, steered: bool) -> None:
        """Doubt fades only while the units follow the policy: watching a hall that never moves teaches nothing."""
        self.doubt = np.maximum(self.doubt - steered * seconds / _SURE_AFTER_S, 0)
        off = np.abs(correction_k) > np.maximum(_CHANGED_ERRORS * self.error_k, _CHANGED_K)
        self._off_s = (self._off_s + seconds) * (off & (self.doubt == 0))
        changed = self._off_s >= _CHANGED_FOR_S
        self.doubt[changed], self._unchanged_s[changed] = 0.5, self._off_s[changed]

    def refit(self, urgency: Array, most_racks: int) -> None:
        """Improves the racks that are most urgent and have waited longest."""
        parameters = self.response.parameters.copy()
        count = min(most_racks, int(_FIT_OPERATIONS / (_MOST_CASES * parameters.shape[1] ** 2)) + 1)
        self._waited += urgency
        racks = np.argsort(-self._waited)[:count]
        self._waited[racks] = 0
        supply_c, flow, load, inlet_c, rate = np.split(self._cases.astype(float), self._ends, axis=1)
        shortage = load[:, 0] - np.log(flow.sum(axis=1))
        weight = self._weight() / (1 + ((shortage - shortage[-_RECENT_CASES // 4 :].mean()) / _NEAR) ** 2)
        weight = weight * np.where(self._age_s > self._unchanged_s[racks, None], _BEFORE_A_CHANGE, 1)
        own_load = load.T[1:]
        near_load = self.response.near_load(own_load)[racks]
        drive = Drive(supply_c, flow, imbalance(flow), load[:, 0], own_load[racks], near_load)
        cases = Cases(drive, inlet_c.T[racks], rate.T[racks], weight)
        parameters[racks], self.error_k[racks] = improve(parameters[racks], cases)
        self.response = Response(parameters)

    def save(self, folder: Path) -> None:
        """A full disk costs only what a restart would have remembered."""
        of_racks = self.response.parameters, self.first_kw, self.error_k, self.doubt, self._unchanged_s
        learned = stored.Learned(*of_racks, self._cases, self._age_s, self._span_s, self._novelty)
        try:
            stored.write(folder / FILE_NAME, self._layout, learned)
        except OSError as error:
            log.warning("mpc could not save what it has learned: %s", error)

    def restore(self, folder: Path) -> None:
        """A file that is damaged, of another hall or of a later version is passed over, and learning starts again."""
        try:
            layout, learned = stored.read(folder / FILE_NAME)
            kept = carry_over(learned, layout, self._layout)
        except FileNotFoundError:
            return
        except (OSError, ValueError, TypeError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
            log.warning("mpc starts afresh, because it cannot use %s: %s", folder / FILE_NAME, error)
            return
        self.response = Response(kept.parameters)
        self.first_kw, self.error_k, self.doubt = kept.first_kw, kept.error_k, kept.doubt
        self._cases, self._novelty, self._unchanged_s = kept.cases, kept.novelty, kept.unchanged_s
        self._age_s, self._span_s = kept.age_s, kept.span_s

    def _weight(self) -> Array:
        return np.minimum(self._span_s / CASE_S, 1) * 0.5 ** (self._age_s / _HALF_LIFE_S)
