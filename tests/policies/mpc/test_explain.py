import numpy as np

from coolward.policies.mpc.explain import details
from coolward.policies.mpc.model.identifier import Identifier
from support.operator import make_site


def test_only_the_shares_of_a_rack_that_is_new_to_the_model_are_a_guess():
    site, none = make_site(), np.zeros(3, bool)
    identifier = Identifier(site)
    assert details(site, identifier, none, none)["guessed_racks"] == ["r0", "r1", "r2"]
    identifier.uncertainty[:2] = 0, 0.5
    assert details(site, identifier, none, none)["guessed_racks"] == ["r2"]
