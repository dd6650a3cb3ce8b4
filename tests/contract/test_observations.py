"""What every kind of observation promises, on every id."""

import pickle
import warnings

import gymnasium as gym
import numpy as np
import pygame
import pytest
from gymnasium.utils.env_checker import check_env
from trials import IDS, assert_same, every_game, every_id, random_action, rollout, started

import pocket_arcade as pa
from pocket_arcade.envs.core.game import make_game
from pocket_arcade.envs.core.observation import make_observation, observation_kinds
from pocket_arcade.envs.core.state import copy_state, leaves

every_kind = pytest.mark.parametrize(
    ("env_id", "kind"),
    [(env_id, kind) for env_id in IDS for kind in observation_kinds(make_game(env_id, {}))],
)


@every_id
def test_every_id_has_flat_and_pixels(env_id):
    flat, pixels = (gym.make(env_id, observation=kind).observation_space for kind in ("flat", "pixels"))
    assert flat == gym.spaces.Box(-1, 1, (flat.shape[0],), np.float32)
    assert pixels == gym.spaces.Box(0, 255, (84, 84, 3), np.uint8)


@every_kind
def test_an_observation_stays_in_its_space_follows_play_and_never_changes_it(env_id, kind):
    plain, chosen = started(env_id), started(env_id, observation=kind)
    expected, results = rollout(plain, 60), rollout(chosen, 60)
    assert_same([result[1:] for result in results], [result[1:] for result in expected])
    assert all(result[0] in chosen.observation_space for result in results)
    assert len({result[0].tobytes() for result in results}) > 5


@every_kind
def test_single_batched_pickled_and_simulated_observations_agree(env_id, kind):
    native = gym.make_vec(env_id, 3, observation=kind, autoreset_mode="SameStep", max_steps=7)
    vector_options = {"autoreset_mode": "SameStep"}
    singles = gym.make_vec(env_id, 3, "sync", vector_options, observation=kind, max_steps=7)
    assert_same(native.reset(seed=2)[0], singles.reset(seed=2)[0])
    native, chance = pickle.loads(pickle.dumps(native)), np.random.default_rng(0)
    for _ in range(10):
        actions = random_action(native, chance)
        (ours, *_, info), (theirs, *_, their_info) = native.step(actions), singles.step(actions)
        assert_same((ours, info.get("final_obs")), (theirs, their_info.get("final_obs")))
    assert_same(pa.Simulator(env_id, observation=kind, max_steps=7).from_env(native).observation, ours)


@every_kind
def test_writing_fills_every_entry_and_leaves_the_state_alone(env_id, kind):
    env = started(env_id, steps=12)
    observation, state = make_observation(env.game, kind), env.batch.state
    before, space = copy_state(state), observation.space
    first, second = (np.full((1, *space.shape), junk, space.dtype) for junk in (7, 201))
    observation.write(state, first)
    observation.write(state, second)
    assert_same(first, second)
    assert_same(list(leaves(state)), list(leaves(before)))


@pytest.mark.slow
@every_kind
def test_gymnasiums_checker_passes(env_id, kind):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(env_id, observation=kind).unwrapped, skip_render_check=True)


@every_game
@pytest.mark.parametrize("size", [32, 101, 256])
def test_pixels_of_any_size_need_no_pygame_after_the_first_frame(env_id, size, monkeypatch):
    env = started(env_id, observation="pixels", observation_size=size)
    for name in ("Surface", "draw", "transform", "surfarray"):
        monkeypatch.setattr(pygame, name, None)
    frame = rollout(env, 30)[-1][0]
    assert frame.shape == (size, size, 3)
    assert frame.std() > 2


@every_id
def test_every_action_has_a_meaning_and_keys_give_actions(env_id):
    env = gym.make(env_id).unwrapped
    assert len(set(env.get_action_meanings())) == env.action_space.n
    keys = env.get_keys_to_action()
    assert len(keys) > 1
    assert all(action in env.action_space for action in keys.values())


@pytest.mark.parametrize(
    "options",
    [{"observation": "planes"}, {"observation_size": 64}, {"observation": "pixels", "observation_size": 31}],
)
def test_a_kind_or_size_that_does_not_apply_is_refused(options):
    with pytest.raises(ValueError, match="observation"):
        gym.make("BallDodge-v0", **options)
