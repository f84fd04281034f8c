from dataclasses import replace

import numpy as np
import pytest

from coolward.plugins import Conditions
from coolward.sim.models.envelope import take_conditions
from coolward.sim.models.mixing import Batch, Weights, forward, gradient
from coolward.sim.models.physical import PhysicalModel
from coolward.sim.paper.cases import Cases
from support.toy_room import NOISE_K, rms, toy_samples

UNSEEN = toy_samples(400, seed=1)


@pytest.fixture(scope="module")
def model():
    samples = toy_samples(400)
    samples.inlet_c[::7, 1] = samples.conditions.fan_pct[::97, 0] = np.nan
    samples.inlet_humidity_pct[:, 0] = np.nan
    return PhysicalModel.fit(samples, 0, most_members=2)


def within(prediction, true_c):
    return (np.abs(prediction.inlet_c - true_c) <= prediction.bound_k).mean()


@pytest.mark.slow
def test_it_comes_near_the_noise_and_its_bound_holds(model):
    prediction = model.predict(UNSEEN.conditions)
    assert rms(prediction.inlet_c - UNSEEN.inlet_c) < 1.5 * NOISE_K
    assert 0.92 < within(prediction, UNSEEN.inlet_c) < 0.99
    assert prediction.outside.mean() < 0.03


def test_it_predicts_humidity_where_that_was_measured(model):
    humidity_pct = model.predict(UNSEEN.conditions).inlet_humidity_pct
    assert np.isnan(humidity_pct[:, 0]).all()
    assert rms(humidity_pct[:, 1:] - UNSEEN.inlet_humidity_pct[:, 1:]) < 2


def test_a_shift_of_all_supplies_shifts_every_inlet_alike_even_outside_the_data(model):
    shifted = model.predict(replace(UNSEEN.conditions, supply_c=UNSEEN.conditions.supply_c + 10))
    assert shifted.inlet_c == pytest.approx(model.predict(UNSEEN.conditions).inlet_c + 10, abs=1e-4)
    assert shifted.outside.all()


def test_past_its_data_less_air_is_hotter_and_less_certain(model):
    fan_pct = np.repeat([[50.0], [30], [15], [0]], 2, axis=1)
    prediction = model.predict(Conditions(np.full((4, 2), 22.0), fan_pct, np.full((4, 3), 7.0)))
    assert prediction.outside.tolist() == [False, True, True, True]
    assert (np.diff(prediction.inlet_c, axis=0) > 0).all()
    assert (np.diff(prediction.bound_k, axis=0) > 0).all()


@pytest.mark.parametrize("unknown", ["fan_pct", "rack_kw"])
def test_the_bound_widens_to_cover_an_input_that_is_not_given(model, unknown):
    assert within(model.predict(replace(UNSEEN.conditions, **{unknown: None})), UNSEEN.inlet_c) > 0.9


def test_a_case_gets_the_same_answer_alone_as_among_thousands(model):
    many = toy_samples(9000, seed=2).conditions
    alone_c = model.predict(take_conditions(many, slice(-1, None))).inlet_c
    assert model.predict(many).inlet_c[-1:] == pytest.approx(alone_c, abs=1e-4)


def test_it_fits_on_supplies_alone_and_then_ignores_the_rest():
    samples = toy_samples(400)
    bare = replace(samples, conditions=Conditions(samples.conditions.supply_c), inlet_humidity_pct=None)
    model = PhysicalModel.fit(bare, 0, most_members=1)
    prediction = model.predict(UNSEEN.conditions)
    assert np.array_equal(prediction.inlet_c, model.predict(Conditions(UNSEEN.conditions.supply_c)).inlet_c)
    assert rms(prediction.inlet_c - UNSEEN.inlet_c) < 0.45 * UNSEEN.inlet_c.std(axis=0).mean()
    assert within(prediction, UNSEEN.inlet_c) > 0.9


def test_the_gradient_is_the_forward_pass_s_own():
    rng = np.random.default_rng(0)
    weights = Weights._make(rng.normal(0, 0.5, s) for s in [(4, 3), (2, 4, 4), (15, 4), (3, 4, 1), (15, 1), (5, 1, 2)])
    batch = Batch._make(rng.normal(size=shape) for shape in [(3, 7), (2, 5, 7), (2, 5, 7), (5, 2, 7)])
    kept, slope = rng.random((4, 7)), rng.normal(size=(5, 7))
    slopes = gradient(weights, batch, kept, forward(weights, batch, kept), slope)
    for name, values in weights._asdict().items():
        nudge = 1e-6 * rng.normal(size=values.shape)
        up, down = (forward(weights._replace(**{name: values + way * nudge}), batch, kept).above_k for way in (1, -1))
        assert (slope * (up - down)).sum() / 2 == pytest.approx((getattr(slopes, name) * nudge).sum(), rel=1e-5)


@pytest.mark.slow
def test_it_meets_its_targets_on_unseen_cfd_cases():
    cases = Cases.read()
    unseen = np.arange(len(cases.design)) % 8 == 0
    test = cases.take(unseen)
    prediction = PhysicalModel.fit(cases.take(~unseen).samples, 0).predict(test.samples.conditions)
    error_k = prediction.inlet_c - test.inlet_c
    assert rms(error_k[test.design == "paper"]) < 0.75
    assert rms(error_k[test.design == "operating"]) < 0.5
    assert 0.93 < within(prediction, test.inlet_c) < 0.98
