import numpy as np
import pytest

from coolward.plugins import Setpoints
from coolward.plugins.testing import PolicyConformance
from coolward.policies.builtin import coolward_policies


class TestBuiltIn(PolicyConformance):
    @pytest.fixture(autouse=True, params=coolward_policies())
    def _each(self, request):
        self.name = request.param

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
