"""What `gym.make(id)` promises."""

import copy
import pickle
import random
import warnings
from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from trials import (
    IDS,
    arrays_in,
    assert_same,
    difference,
    every_id,
    every_setup,
    rollout,
    started,
)

from pocket_arcade.envs.core.state import copy_state, leaves


def through_read_only_memory(env):
    """How Ray hands an object to a worker."""
    buffers = []
    data = pickle.dumps(env, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])


@every_setup
def test_gymnasiums_checker_passes_without_a_warning(env_id, options):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(env_id, **options).unwrapped)


@every_setup
def test_results_are_plain_and_inside_the_spaces(env_id, options):
    env = started(env_id, max_steps=40, **options)
    for observation, *outcome, info in rollout(env, 120):
        assert observation in env.observation_space
        assert observation.dtype == env.observation_space.dtype
        if outcome:
            assert list(map(type, outcome)) == [float, bool, bool]
            assert np.isfinite(outcome[0])
            if any(outcome[1:]) and env.game.can_be_won:
                assert type(info["is_success"]) is bool


@every_id
def test_no_result_shares_memory_with_the_state_or_another_result(env_id):
    env = started(env_id, max_steps=2, render_mode="rgb_array")
    results = [env.reset(), env.render(), *rollout(env, 3), env.render()]
    results += [env.action_masks(), env.action_masks()]
    returned = list(arrays_in(results))
    own = [*leaves(env.batch.state), *arrays_in(env.game.rules)]
    assert not any(np.shares_memory(one, other) for one, other in combinations(returned, 2))
    assert not any(np.shares_memory(one, other) for one in returned for other in own)


@every_id
def test_a_seed_fixes_play_whatever_came_before_and_touches_no_global_generator(env_id):
    generators = random.getstate(), np.random.get_state()
    fresh, used = gym.make(env_id, max_steps=25), started(env_id, seed=1, steps=40, max_steps=25)
    assert_same(fresh.reset(seed=7), used.reset(seed=7))
    assert_same(rollout(fresh, 60), rollout(used, 60))
    assert fresh.unwrapped.get_state() == used.get_state()
    assert_same(generators, (random.getstate(), np.random.get_state()))


@every_id
def test_other_seeds_and_no_seed_give_other_games(env_id):
    games = [rollout(started(env_id, seed, max_steps=80), 160) for seed in (0, 1, 2**64, None, None)]
    assert all(difference(one, other) for one, other in combinations(games, 2))


@every_id
@pytest.mark.parametrize("limit", [1, 3])
def test_the_game_truncates_itself_and_its_count_is_part_of_the_state(env_id, limit):
    assert gym.spec(env_id).max_episode_steps is None
    env = started(env_id, max_steps=limit)
    start = env.get_state()
    for _ in range(2):
        ends = [env.step(0)[2:4] for _ in range(limit)]
        assert ends == [(False, False)] * (limit - 1) + [(False, True)]
        env.set_state(start)


@every_id
def test_a_callers_limit_is_an_extra_cut(env_id):
    for own, callers in ((2, 5), (5, 2)):
        env = gym.make(env_id, max_steps=own, max_episode_steps=callers)
        env.reset(seed=0)
        assert [env.step(0)[3] for _ in range(2)] == [False, True]


@every_id
def test_a_step_after_the_end_warns_and_changes_nothing(env_id):
    env = started(env_id, max_steps=1)
    last, *_ = env.step(0)
    with pytest.warns(UserWarning, match="call reset"):
        assert_same(env.step(1)[:4], (last, 0.0, False, True))


@every_id
def test_nothing_works_before_the_first_reset(env_id):
    env = gym.make(env_id, render_mode="ansi").unwrapped
    for call in (lambda: env.step(0), env.render, env.action_masks, env.get_state):
        with pytest.raises(ResetNeeded):
            call()


@every_id
def test_both_masks_agree(env_id):
    env = gym.make(env_id, max_steps=30)
    env.action_space.seed(0)
    _, info = env.reset(seed=0)
    for _ in range(100):
        mask = env.unwrapped.action_masks()
        assert (mask.dtype, info["action_mask"].dtype) == (np.bool_, np.int8)
        assert mask.tolist() == info["action_mask"].tolist()
        assert mask.any() if env.unwrapped.game.has_masks else mask.all()
        _, _, terminated, truncated, info = env.step(env.action_space.sample(mask=info["action_mask"]))
        if terminated or truncated:
            _, info = env.reset()


@every_id
def test_a_masked_action_costs_a_step_and_changes_nothing_else(env_id):
    env, tried = started(env_id), 0
    state = env.batch.state
    for seed in range(60):
        snapshot, before = env.get_state(), copy_state(state)
        for action in np.flatnonzero(~env.action_masks())[:3]:
            tried += 1
            _, reward, terminated, _, _ = env.step(action)
            assert reward <= 0
            assert not terminated
            assert state.episodes.steps == before.episodes.steps + 1
            assert state.episodes.rng == before.episodes.rng
            for field in set(state._fields) - {"episodes", "observation"}:  # observations may show the clock
                assert_same(getattr(state, field), getattr(before, field))
            env.set_state(snapshot)
        rollout(env, 1, seed)
    assert bool(tried) == env.game.has_masks


@every_id
def test_an_action_outside_the_space_is_refused_and_changes_nothing(env_id):
    env = started(env_id, steps=3)
    before, count = env.get_state(), env.action_space.n
    for action in (-1, count, np.int64(-1), np.uint64(2**63), 2**32, 2**64, 1.0, np.nan, "1", None, [0], {}):
        with pytest.raises(ValueError, match="outside"):
            env.step(action)
    assert env.get_state() == before


@every_id
def test_every_kind_of_integer_is_an_action(env_id):
    kinds = (int, np.int64, np.int32, np.uint8, np.uint64, np.array)
    assert len({(env := started(env_id), env.step(kind(1)), env.get_state())[2] for kind in kinds}) == 1


@every_id
def test_a_refused_reset_changes_nothing(env_id):
    env = started(env_id, steps=3)
    before = env.get_state()
    for bad in ({"seed": -1}, {"seed": 0.5}, {"seed": 1, "options": {"nonsense": 1}}, {"options": 3}):
        with pytest.raises(ValueError, match=r"seed|option"):
            env.reset(**bad)
    assert env.get_state() == before


@every_setup
@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env)), through_read_only_memory]
)
def test_a_copy_keeps_the_state_and_its_future_and_is_independent(env_id, options, duplicate):
    env = gym.make(env_id, max_steps=20, render_mode="rgb_array", **options)
    env.reset(seed=3)
    rollout(env, 5)
    frame = env.render()
    twin = duplicate(env)
    assert_same(twin.render(), frame)
    assert_same(rollout(twin, 50), rollout(env, 50))
    assert twin.unwrapped.get_state() == env.unwrapped.get_state()


@every_setup
def test_set_state_replays_the_future_here_and_in_another_environment(env_id, options):
    env = started(env_id, steps=5, max_steps=20, **options)
    state, future = env.get_state(), rollout(env, 50)
    for player in (env, env, gym.make(env_id, max_steps=20, **options).unwrapped):
        player.set_state(pickle.loads(pickle.dumps(state)))
        assert_same(rollout(player, 50), future)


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
