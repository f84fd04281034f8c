"""System identification: a few hundred samples of the hall, and the model fitted to them. Both outlast a restart."""

import logging
import zipfile
from pathlib import Path

import numpy as np

from coolward.plugins import Array, Site
from coolward.policies.mpc.model import stored
from coolward.policies.mpc.model.carry_over import carry_over
from coolward.policies.mpc.model.fit import improve
from coolward.policies.mpc.model.inlets import InletModel, Inputs, imbalance, prior
from coolward.policies.mpc.tuning import TUNING

FILE_NAME = "mpc.npz"
_RUNNING_FLOW = 0.1

log = logging.getLogger(__name__)


class Identifier:
    def __init__(self, site: Site) -> None:
        units, racks = len(site.cracs), len(site.racks)
        self._layout = stored.Layout.of(site)
        self.model = InletModel(np.tile(prior(units)[0], (racks, 1)))
        self.reference_kw: Array = np.full(racks + 1, np.nan)  # the first load seen: the hall's, then each rack's
        self.residual_k: Array = np.full(racks, np.nan)  # root mean square, over the samples
        self.own_load_sd: Array = np.full(racks, np.inf)  # of that parameter, until the rack is next fitted
        self.uncertainty: Array = np.ones(racks)  # 1 for a new rack and 0.5 for a changed one, falling to 0
        self._samples = np.empty((0, self._layout.sample_size), np.float32)
        self._age_s, self._span_s, self._novelty = np.empty((3, 0))  # of each sample
        self._unchanged_s = np.full(racks, np.inf)
        self._biased_s, self._priority = np.zeros((2, racks))

    @property
    def size_bytes(self) -> int:
        return self._samples.nbytes + self.model.parameters.nbytes

    def record(self, sample: stored.Sample, seconds: float) -> None:
        """A sample's novelty is how far the units have moved since the one before."""
        row = np.concatenate(sample, dtype=np.float32)
        moved = self._layout.split(row - (self._samples[-1] if len(self._samples) else row))
        self._novelty = np.append(self._novelty, np.mean(moved.supply_c**2 + (TUNING.novelty_flow_k * moved.flow) ** 2))
        self._samples = np.vstack([self._samples, row])
        self._age_s, self._span_s = np.append(self._age_s + seconds, 0), np.append(self._span_s, seconds)
        self._unchanged_s += seconds
        if len(self._samples) > TUNING.max_samples:
            dropped = np.argmin((self._weight() * self._novelty)[: -TUNING.recent_samples])
            kept = np.arange(len(self._samples)) != dropped
            self._samples, self._novelty = self._samples[kept], self._novelty[kept]
            self._age_s, self._span_s = self._age_s[kept], self._span_s[kept]

    @property
    def hours(self) -> float:
        """That its samples stand for."""
        return float(self._span_s.sum()) / 3600

    def varied_k2h(self, by_fan: bool = False) -> Array:
        """How much each unit's air has varied from the others' while it ran. Only that shows which racks it serves.

        It is the sum of the squared differences in K, times their hours. A fan's are scaled as for a sample's novelty.
        """
        supply_c, flow, *_ = self._layout.split(self._samples.astype(float))
        value_k = TUNING.novelty_flow_k * flow if by_fan else supply_c
        running = flow > _RUNNING_FLOW
        hours = running * self._span_s[:, None] / 3600
        mean_k = (value_k * running).sum(axis=1) / running.sum(axis=1).clip(1)
        apart_k = value_k - mean_k[:, None]
        usual_k = (hours * apart_k).sum(axis=0) / hours.sum(axis=0).clip(1e-9)
        return np.asarray((hours * (apart_k - usual_k) ** 2).sum(axis=0))

    def update_uncertainty(self, bias_k: Array, seconds: float, closed_loop: bool) -> None:
        """Uncertainty falls only while the units follow the policy. A lasting bias means that a rack has changed."""
        self.uncertainty = np.maximum(self.uncertainty - closed_loop * seconds / TUNING.certain_after_s, 0)
        biased = np.abs(bias_k) > np.maximum(TUNING.change_residuals * self.residual_k, TUNING.change_k)
        self._biased_s = (self._biased_s + seconds) * (biased & (self.uncertainty == 0))
        changed = self._biased_s >= TUNING.change_s
        self.uncertainty[changed], self._unchanged_s[changed] = 0.5, self._biased_s[changed]

    def refit(self, urgency: Array, max_racks: int) -> None:
        """Improves the racks that have built up the most urgency since their last fit."""
        parameters = self.model.parameters.copy()
        count = min(max_racks, int(TUNING.fit_operations / (TUNING.max_samples * parameters.shape[1] ** 2)) + 1)
        self._priority += urgency
        racks = np.argsort(-self._priority)[:count]
        self._priority[racks] = 0
        supply_c, flow, load, inlet_c, rate = self._layout.split(self._samples.astype(float))
        shortage = load[:, 0] - np.log(flow.sum(axis=1))
        operating_point = shortage[-TUNING.recent_samples // 4 :].mean()
        weight = self._weight() / (1 + ((shortage - operating_point) / TUNING.operating_range) ** 2)
        weight = weight * np.where(self._age_s > self._unchanged_s[racks, None], TUNING.weight_before_change, 1)
        own_load = load.T[1:]
        near_load = self.model.near_load(own_load)[racks]
        inputs = Inputs(supply_c, flow, imbalance(flow), load[:, 0], own_load[racks], near_load)
        fitted = improve(parameters[racks], inputs, inlet_c.T[racks], rate.T[racks], weight)
        parameters[racks], self.residual_k[racks], self.own_load_sd[racks] = fitted
        self.model = InletModel(parameters)

    def save(self, folder: Path) -> None:
        """A failure is only logged, since control goes on without the file."""
        of_racks = self.model.parameters, self.reference_kw, self.residual_k, self.uncertainty, self._unchanged_s
        learned = stored.Learned(*of_racks, self._samples, self._age_s, self._span_s, self._novelty)
        try:
            stored.write(folder / FILE_NAME, self._layout, learned)
        except OSError as error:
            log.warning("mpc could not save what it has learned: %s", error)

    def restore(self, folder: Path) -> None:
        """A file that is damaged, of another hall or of a later version is ignored, and learning starts again."""
        try:
            kept = carry_over(*stored.read(folder / FILE_NAME), self._layout)
        except FileNotFoundError:
            return
        except (OSError, ValueError, TypeError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
            log.warning("mpc starts afresh, because it cannot use %s: %s", folder / FILE_NAME, error)
            return
        self.model = InletModel(kept.parameters)
        self.reference_kw, self.residual_k, self.uncertainty = kept.reference_kw, kept.residual_k, kept.uncertainty
        self._samples, self._novelty, self._unchanged_s = kept.samples, kept.novelty, kept.unchanged_s
        self._age_s, self._span_s = kept.age_s, kept.span_s

    def _weight(self) -> Array:
        return np.minimum(self._span_s / TUNING.sample_s, 1) * 0.5 ** (self._age_s / TUNING.sample_half_life_s)
