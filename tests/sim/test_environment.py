from functools import partial

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from coolward.plugins import Registry
from coolward.sim.environment import HOT_SPOT_COST_K, CoolingEnv
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
from coolward.sim.workload import open_trace


def environment(room):
    build = partial(open_room, room, 1, Registry())
    return CoolingEnv(build, site_of(build().layout, room), [open_trace(None)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("room", ["paper", "hall:20x4+mixed"])
def test_it_passes_gymnasiums_checker(room):
    check_env(environment(room), skip_render_check=True)


def test_an_episode_has_the_papers_state_steps_and_reward():
    env = environment("paper")
    state, _ = env.reset(seed=0, options={"roam": False})
    assert state.shape == (48,)
    assert state[40:].tolist() == [18] * 4 + [100] * 4
    state, reward, *_ = env.step(np.array([1, 1, 1, -1, 0, 0, 0, -1]))
    assert state[40:].tolist() == [18.5, 18.5, 18.5, 18, 100, 100, 100, 95]
    assert reward == 18.375

    steps = [env.step(np.repeat([1, -1], 4)) for _ in range(143)]
    assert [truncated for _, _, _, truncated, _ in steps] == [False] * 142 + [True]
    state, reward, _, _, info = steps[-1]
    hot_spots = np.count_nonzero(info["hot_k"] > 0)
    assert hot_spots
    assert reward == pytest.approx(state[40:44].mean() - HOT_SPOT_COST_K * hot_spots)


def test_supply_does_not_warm_without_headroom():
    env = environment("paper")
    env.reset(seed=0, options={"roam": False})
    assert min(env.step(np.repeat([1, 0], 4))[4]["headroom_k"] for _ in range(60)) > -0.1


def test_a_roaming_day_covers_loads_that_its_trace_does_not():
    env = environment("paper")

    def span_kw(roam):
        env.reset(seed=0, options={"roam": roam})
        return np.ptp([env.step(np.zeros(8))[0][20:40].mean() for _ in range(144)])

    assert span_kw(False) < 0.6
    assert span_kw(True) > 1.2
