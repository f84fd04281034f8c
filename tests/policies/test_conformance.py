import numpy as np
import pytest

from coolward.plugins import CoolwardError, Setpoints
from coolward.plugins.testing import PolicyConformance
from coolward.plugins.testing.halls import UNUSUAL
from coolward.policies.builtin import coolward_policies

TRAINED_FOR_ONE_ROOM = ("dqn-msp", "dqn-ssp", "ppo-msp", "ddpg-msp")


class TestBuiltIn(PolicyConformance):
    @pytest.fixture(autouse=True, params=coolward_policies())
    def _each(self, request):
        self.name = request.param
        self.refuses = UNUSUAL if self.name in TRAINED_FOR_ONE_ROOM else ()

    @pytest.mark.slow
    def test_it_keeps_control_through_a_dry_run(self):
        super().test_it_keeps_control_through_a_dry_run()


@pytest.mark.parametrize(
    ("propose", "trouble"),
    [
        (lambda snapshot: Setpoints(np.array([20.0])), "no load"),
        (lambda snapshot: Setpoints(snapshot.setpoints.supply_c + 30 - snapshot.rack_c.max()), "a blind rack"),
        (lambda snapshot: Setpoints(snapshot.supply_c, snapshot.crac_kw), "no meters or humidity"),
    ],
)
def test_the_suite_fails_a_careless_policy(propose, trouble):
    class Suite(PolicyConformance):
        def build(self, site):
            return type("Careless", (), {"propose": staticmethod(propose)})()

    with pytest.raises(AssertionError):
        Suite().test_it_answers_through_trouble_at_the_start_and_later(trouble)


def test_the_suite_fails_a_refusal_that_is_not_declared():
    class Suite(PolicyConformance):
        def build(self, site):
            raise CoolwardError("it needs four fans.")

    with pytest.raises(AssertionError, match="it needs four fans"):
        Suite().test_it_runs_an_unusual_hall_or_refuses_at_the_start("mixed")


def test_the_suite_fails_a_declared_refusal_that_does_not_come():
    class Suite(PolicyConformance):
        name, refuses = "fixed", ("mixed",)

    with pytest.raises(AssertionError, match="It starts"):
        Suite().test_it_runs_an_unusual_hall_or_refuses_at_the_start("mixed")
