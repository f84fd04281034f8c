"""From a policy's answer to the guard's proposal."""

import numpy as np
import pytest

from coolward.daemon.config.installation import PolicyChoice
from coolward.daemon.policy.host import Host, NonsenseError, PolicySpec
from coolward.plugins import Knob, Registry, Setpoints
from coolward.sim.paper.room import MODEL_PATH, PaperRoom
from coolward.sim.simulation import site_of
from support.guard_rig import Rig, site
from support.operator import make_snapshot


def host(answer, hall, model=None):
    class Answers:
        def __init__(self, context): ...

        def propose(self, snapshot):
            return answer(snapshot)

    class Offering(Registry):
        def offers(self, group):
            return super().offers(group) | {"answers": Answers}

    return Host(PolicySpec(hall, PolicyChoice("answers", {}), model), Offering())


def decide(answer, hall, snapshot, model=None):
    return host(answer, hall, model).decide(snapshot)


@pytest.mark.parametrize(
    "answer",
    [
        None,
        "warmer",
        Setpoints([20]),
        Setpoints(20),
        Setpoints([20, np.inf]),
        Setpoints([20, 20], [np.nan, 50]),
        Setpoints([20, 20], recheck_s=-1),
    ],
)
def test_nonsense_is_a_failure(answer):
    with pytest.raises(NonsenseError):
        decide(lambda _: answer, site(), Rig().snapshot())


def test_an_unread_unit_may_get_no_proposal():
    rig = Rig()
    rig.live["temperature"][0] = np.nan
    values = decide(lambda snapshot: Setpoints(snapshot.setpoints.supply_c + 0.5), rig.site, rig.snapshot()).values
    np.testing.assert_array_equal(values, [np.nan, np.nan, 20.5, np.nan])


def test_a_policy_cannot_change_the_guards_snapshot():
    def scribble(snapshot):
        snapshot.inlet_c[:] = snapshot.setpoints.supply_c[:] = 0
        return Setpoints([20, 20])

    decide(scribble, site(), snapshot := Rig().snapshot())
    assert (snapshot.inlet_c.min(), snapshot.setpoints.supply_c.min()) == (22, 20)


@pytest.mark.parametrize(("move", "value"), [(0.4, 20), (0.5, 21), (-0.4, 20), (-0.5, 19)])
def test_half_a_count_moves_a_coarse_register(move, value):
    rig = Rig(site(temperature=Knob(low=16, high=26, fallback=18, resolution=1)))
    assert decide(lambda _: Setpoints([20 + move] * 2), rig.site, rig.snapshot()).values[0] == value


def test_a_target_halfway_between_two_counts_does_not_flip():
    rig = Rig(site(temperature=Knob(low=16, high=26, fallback=18, resolution=1)))
    constant = host(lambda _: Setpoints([20.5] * 2), rig.site)
    rig.live["temperature"][:] = constant.decide(rig.snapshot()).values[0]
    assert constant.decide(rig.snapshot()).values[0] == 21


def test_a_supply_target_reaches_a_return_air_unit_as_a_return_temperature():
    rig = Rig(site(controls_on="return"), supply_c=25)
    rig.readings["return_offset_k"] = np.full(2, 8.0)
    assert decide(lambda _: Setpoints([17.5, 16]), rig.site, rig.snapshot()).values[::2] == [25.5, 24]


def test_the_model_bounds_the_next_step_and_adds_no_margin_to_no_move():
    hall = site_of(PaperRoom(0).layout, "paper")
    snapshot = make_snapshot(hall, rack_kw=np.full(20, 7.0))
    assert not decide(lambda _: Setpoints([20] * 4), hall, snapshot, MODEL_PATH).rise_k.any()
    rise_k = decide(lambda _: Setpoints([30] * 4), hall, snapshot, MODEL_PATH).rise_k
    assert ((rise_k > 0.55) & (rise_k < 1.01)).all()
