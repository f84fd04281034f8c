"""Builds a policy, calls it, and turns its answer into plain data for the guard."""

import math
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from coolward.daemon.config.installation import PolicyChoice
from coolward.daemon.config.site_file.problems import explain
from coolward.daemon.guard.decide import live_values
from coolward.daemon.guard.moves import step_limit
from coolward.daemon.policy.targets import targets_of
from coolward.plugins import (
    Array,
    Conditions,
    CoolwardError,
    Kind,
    Knob,
    PolicyContext,
    Registry,
    Setpoints,
    Site,
    Snapshot,
)
from coolward.plugins.model_file import check_fits, load_model
from coolward.plugins.snapshot import Calibration

_LONGEST_REASON = 1000
_INFLUENCE = TypeAdapter(dict[str, dict[str, float]])
_MUCH_AIR = 0.2


@dataclass(frozen=True)
class PolicySpec:
    """All that it takes to build a policy."""

    site: Site
    choice: PolicyChoice
    model: Path | None = None
    state_dir: Path | None = None


@dataclass(frozen=True)
class Decision:
    setpoints: Setpoints
    values: list[float]  # for each of `Site.knobs`
    rise_k: Array | None
    decision_ms: float
    racks_of: dict[str, tuple[str, ...]]  # by unit


class NonsenseError(Exception):
    pass


class OptionsError(CoolwardError):
    def __init__(self, faults: list[tuple[tuple[int | str, ...], str]]) -> None:
        super().__init__(" ".join(f"{'.'.join(map(str, keys)) or 'options'}: {text}" for keys, text in faults))
        self.faults = faults  # each with its path of keys, by which `check` finds its line


def policy_options(policy: Any, choice: PolicyChoice, named: set[Path] | None = None) -> Any:
    """`named` is given the paths among the options."""
    if not hasattr(policy, "Options"):
        return choice.options
    try:
        context = {"folder": choice.folder, "named": set() if named is None else named}
        return policy.Options.model_validate(choice.options, context=context)
    except ValidationError as invalid:
        faults = [(each["loc"], explain(policy.Options, each, unknown="no such option")) for each in invalid.errors()]
        raise OptionsError(faults) from None


class Host:
    def __init__(self, spec: PolicySpec, registry: Registry, truth: Any = None) -> None:
        self._site = spec.site
        self._rounded = [(math.nan, math.nan)] * len(spec.site.knobs)
        self._model = load_model(spec.model, registry) if spec.model else None
        if self._model:
            check_fits(self._model, spec.site)
        policy = registry.load("policies", spec.choice.name)
        truth = truth if getattr(policy, "sees_truth", False) else None
        try:
            options = policy_options(policy, spec.choice)
            self._policy = policy(PolicyContext(spec.site, options, self._model, spec.state_dir, truth))
        except CoolwardError as error:
            raise CoolwardError(f"The policy {spec.choice.name} cannot start: {error}") from error

    async def ask(self, snapshot: Snapshot) -> Decision:
        return self.decide(snapshot)

    async def close(self) -> None:
        pass

    def decide(self, snapshot: Snapshot) -> Decision:
        began = time.perf_counter()
        live = snapshot.setpoints
        answer = self._policy.propose(_copy(snapshot))
        decision_ms = 1000 * (time.perf_counter() - began)
        setpoints = _checked(answer, live)
        targets = targets_of(self._site, snapshot, setpoints)
        # A target that stays the same keeps its rounding, or one halfway between two counts would flip for ever.
        rows = zip(self._site.knobs, targets, live_values(self._site, snapshot), self._rounded, strict=True)
        self._rounded = [
            last if last[0] == target else (target, _nearest(knob, target, now))
            for (_, _, knob), target, now, last in rows
        ]
        values = [value for _, value in self._rounded]
        rise_k = None if snapshot.early else self._rise_k(snapshot, values)
        return Decision(setpoints, values, rise_k, decision_ms, _racks_by_unit(setpoints.details.get("influence")))

    def _rise_k(self, snapshot: Snapshot, values: list[float]) -> Array | None:
        """How much the model expects the next step to warm each rack, plus a margin for the model's error.

        The inlets have just been measured, so only their change is uncertain: the margin is at most that change.
        """
        if self._model is None:
            return None
        site, live = self._site, snapshot.setpoints
        cases = {Kind.TEMPERATURE: np.tile(live.supply_c, (2, 1)), Kind.FAN: np.tile(np.asarray(live.fan_pct), (2, 1))}
        rows = zip(site.knobs, site.knob_places, values, live_values(site, snapshot), strict=True)
        for (_, kind, knob), units, value, now in rows:
            if kind in cases and snapshot.movable[units].any() and math.isfinite(value - now):
                step = max(step_limit(site.limits, kind), knob.resolution)
                move = min(max(value, knob.low), knob.high) - now
                cases[kind][1, units] += max(move, -step) if kind is Kind.FAN else min(move, step)
        if not np.isfinite(list(cases.values())).all():
            return None
        rack_kw = np.tile(snapshot.rack_kw, (2, 1))
        prediction = self._model.predict(Conditions(cases[Kind.TEMPERATURE], cases[Kind.FAN], rack_kw))
        change_k = prediction.inlet_c[1] - prediction.inlet_c[0]
        margin_k = np.abs(change_k) if prediction.outside[1] else np.minimum(np.abs(change_k), prediction.bound_k[1])
        rise_k = np.full(site.has_inlet.shape, np.nan)
        rise_k[site.has_inlet] = change_k + margin_k
        # An inlet that is cooler than its rack's hottest may rise by the difference first.
        below_k = np.nan_to_num(snapshot.rack_c[:, None] - snapshot.inlet_c)
        worst_k: Array = np.fmax.reduce(rise_k - below_k, axis=1)
        return np.nan_to_num(worst_k)


def _racks_by_unit(influence: object) -> dict[str, tuple[str, ...]]:
    """The racks that take much of their air from each unit. A policy may use that key for something else."""
    racks_of = defaultdict(list)
    with suppress(ValidationError):
        for rack, shares in _INFLUENCE.validate_python(influence or {}).items():
            for unit in (unit for unit, share in shares.items() if share >= _MUCH_AIR):
                racks_of[unit].append(rack)
    return {unit: tuple(racks) for unit, racks in racks_of.items()}


def _copy(data: Any) -> Any:
    """A policy may scribble on its snapshot; the guard's stays whole."""
    if isinstance(data, Snapshot | Setpoints):
        return type(data)(*(_copy(getattr(data, name)) for name in data.__slots__))
    if isinstance(data, Calibration):
        return Calibration(*map(_copy, data))
    if isinstance(data, dict):
        return {key: _copy(value) for key, value in data.items()}
    return data.copy() if isinstance(data, np.ndarray) else data


def _checked(answer: object, live: Setpoints) -> Setpoints:
    if not isinstance(answer, Setpoints):
        raise NonsenseError(f"it returned {type(answer).__name__}, not Setpoints")
    arrays: dict[Kind, Array] = {}
    for kind in Kind:
        name, given, now = kind.spec.field, answer.of(kind), live.of(kind)
        if now is None or (given is None and kind is not Kind.TEMPERATURE):  # the site or the answer has none
            continue
        array = arrays[kind] = np.array(given, float)
        if array.shape != now.shape:
            raise NonsenseError(f"{name} has the shape {array.shape}, for {now.size} units")
        if (~np.isfinite(array) & np.isfinite(now)).any():
            raise NonsenseError(f"{name} is not finite")
    if answer.recheck_s is not None and not answer.recheck_s >= 0:
        raise NonsenseError(f"recheck_s is {answer.recheck_s}")
    return Setpoints.by_kind(
        arrays,
        reason=str(answer.reason)[:_LONGEST_REASON],
        recheck_s=None if answer.recheck_s is None else float(answer.recheck_s),
        details=to_jsonable_python(dict(answer.details), fallback=lambda value: value.tolist()),
    )


def _nearest(knob: Knob, target: float, live: float) -> float:
    """Half a count moves the register, or a policy that steps by 0.5 could never move one of whole degrees."""
    if not math.isfinite(target):
        return math.nan
    target = min(max(target, -1e6), 1e6)
    half = knob.resolution / 2
    return knob.floor(target + half) if target > live else knob.ceil(target - half)
