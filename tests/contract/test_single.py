"""What `gym.make(id)` promises of our games, beyond the checks that any game must pass."""

from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
from trials import (
    IDS,
    assert_same,
    difference,
    every_id,
    rollout,
    started,
)


@every_id
def test_other_seeds_and_no_seed_give_other_games(env_id):
    games = [rollout(started(env_id, seed, max_steps=80), 160) for seed in (0, 1, 2**64, None, None)]
    assert all(difference(one, other) for one, other in combinations(games, 2))


@every_id
def test_every_kind_of_integer_is_an_action(env_id):
    kinds = (int, np.int64, np.int32, np.uint8, np.uint64, np.array)
    assert len({(env := started(env_id), env.step(kind(1)), env.get_state())[2] for kind in kinds}) == 1


@every_id
def test_set_state_with_a_seed_keeps_the_present_and_draws_a_new_future(env_id):
    env = started(env_id, steps=2, max_steps=80, render_mode="ansi")
    state, present = env.get_state(), env.render()
    futures = []
    for seed in (None, 1, 2, 1):
        env.set_state(state, seed=seed)
        assert env.render() == present
        futures.append(rollout(env, 160))
    assert_same(futures[1], futures[3])
    assert all(difference(one, other) for one, other in combinations(futures[:3], 2))


@every_id
def test_a_state_of_other_rules_is_refused(env_id):
    env = started(env_id)
    before = env.get_state()
    strangers = [started(other) for other in IDS if other != env_id] + [started(env_id, max_steps=2)]
    for stranger in strangers:
        with pytest.raises(ValueError, match="same options"):
            env.set_state(stranger.get_state())
    assert env.get_state() == before


@every_id
@pytest.mark.parametrize("limits", [{"max_steps": 40_000}, {"max_episode_steps": 40_000}])
def test_time_aware_observation_finds_the_limit(env_id, limits):
    env = gym.wrappers.TimeAwareObservation(gym.make(env_id, **limits))
    env.reset(seed=0)
    assert (env.observation_space.high[-1], env.step(0)[0][-1]) == (40_000, 1)
