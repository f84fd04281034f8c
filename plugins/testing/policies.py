"""What every policy must do. Safety is the guard's job, so this asks only for a usable answer, whatever happens."""

import json
from collections.abc import Collection, Mapping
from copy import deepcopy
from typing import Any, ClassVar

import numpy as np
import pytest
from pydantic_core import to_jsonable_python

from coolward.plugins import CoolwardError, Policy, PolicyContext, Registry, Setpoints, Site, Snapshot
from coolward.plugins.testing.command import coolward
from coolward.plugins.testing.halls import PLAIN, UNUSUAL, EvenModel, calm, troubles


def _check(policy: Policy, snapshot: Snapshot) -> None:
    answer = policy.propose(deepcopy(snapshot))
    assert isinstance(answer, Setpoints)
    for name in "supply_c", "fan_pct", "humidity_pct":
        live, proposed = getattr(snapshot.setpoints, name), getattr(answer, name)
        if proposed is not None or name == "supply_c":
            assert np.shape(proposed) == live.shape, f"{name} needs one value for each unit"
            assert np.isfinite(np.array(proposed, float)[np.isfinite(live)]).all(), f"{name} is not finite"
    assert answer.recheck_s is None or answer.recheck_s >= 0
    to_jsonable_python(dict(answer.details), fallback=lambda value: value.tolist())


class PolicyConformance:
    """Inherit from it, and set `name`."""

    name: ClassVar[str]
    options: ClassVar[Mapping[str, Any]] = {}
    refuses: ClassVar[Collection[str]] = ()  # the unusual halls in which it cannot start

    def build(self, site: Site) -> Policy:
        kind = Registry().load("policies", self.name)
        if getattr(kind, "sees_truth", False):
            pytest.skip("it needs a simulation, so only the dry run tries it")
        options = kind.Options.model_validate(self.options) if hasattr(kind, "Options") else dict(self.options)
        model: Any = EvenModel(site) if getattr(kind, "needs_model", False) else None
        policy: Policy = kind(PolicyContext(site, options, model))
        return policy

    @pytest.mark.parametrize("trouble", troubles(calm(PLAIN, 0)))
    def test_it_answers_through_trouble_at_the_start_and_later(self, trouble: str) -> None:
        policy = self.build(PLAIN)
        # The daemon makes an early call only after a usual one.
        for step, troubled in enumerate((trouble != "an early call", False, False, True, True, False)):
            snapshot = calm(PLAIN, step * PLAIN.control_interval_s)
            _check(policy, troubles(snapshot)[trouble] if troubled else snapshot)

    @pytest.mark.parametrize("hall", UNUSUAL)
    def test_it_runs_an_unusual_hall_or_refuses_at_the_start(self, hall: str) -> None:
        site = UNUSUAL[hall]
        try:
            policy = self.build(site)
        except CoolwardError as error:
            assert hall in self.refuses, f"It refuses: {error} If it should, list {hall!r} in the suite's `refuses`."
            return
        assert hall not in self.refuses, f"It starts, so take {hall!r} out of the suite's `refuses`."
        for step, trouble in enumerate(troubles(calm(site, 0))):
            _check(policy, calm(site, 2 * step * site.control_interval_s))
            _check(policy, troubles(calm(site, (2 * step + 1) * site.control_interval_s))[trouble])

    def test_it_keeps_control_through_a_dry_run(self) -> None:
        choice = ":".join([self.name, *(f"{key}={value}" for key, value in self.options.items())])
        summary = coolward("run", "--driver", "sim", "--policy", choice, "--hours", 0.5, "--speed", "max", "--json")
        assert json.loads(summary)["failure"] is None
