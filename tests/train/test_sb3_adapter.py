import inspect
import pkgutil
import re
import sys

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from pocket_arcade.envs.registry import listings
from pocket_arcade.evaluation.worlds import Stream, derive_seeds
from pocket_arcade.train import make_sb3_env
from pocket_arcade.train.runs.algorithms import LEARNERS

EASY = {"Puzzle8-v0": {"scramble": 2}}  # so that some episodes are won


@pytest.mark.parametrize("env_id", listings())
def test_matches_dummy_vec_env_over_monitors(env_id):
    options = {"max_steps": 9} | EASY.get(env_id, {})
    ours = make_sb3_env(env_id, 3, seed=5, **options)
    reference = DummyVecEnv([lambda: Monitor(gym.make(env_id, **options))] * 3)
    reference._seeds = derive_seeds(5, Stream.TRAINING, 3)
    np.testing.assert_array_equal(ours.reset(), reference.reset())
    rng = np.random.default_rng(0)
    for _ in range(40):
        actions = rng.integers(ours.action_space.n, size=3)
        mine, theirs = ours.step(actions), reference.step(actions)
        for infos in (mine[3], theirs[3]):
            for info in infos:
                info.get("episode", {}).pop("t", None)
        np.testing.assert_equal(mine, theirs)
        np.testing.assert_equal(ours.reset_infos, reference.reset_infos)
        assert [array.dtype for array in mine[:3]] == [array.dtype for array in theirs[:3]]
        np.testing.assert_equal(ours.env_method("action_masks"), reference.env_method("action_masks"))


def test_neighbouring_seeds_and_streams_share_no_world():
    starts = [make_sb3_env("Puzzle15-v0", 64, seed=seed).reset() for seed in (0, 1)]
    assert len(np.unique(np.concatenate(starts), axis=0)) == 128
    seeds = [seed for stream in Stream for run in (0, 1) for seed in derive_seeds(run, stream, 500)]
    assert len(set(seeds)) == len(seeds)


def test_works_with_sb3s_wrappers_and_helpers():
    env = VecNormalize(make_sb3_env("Puzzle8-v0", 4, seed=0, max_steps=5), norm_obs=False)
    model = MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=32, n_epochs=1).learn(32)
    assert {episode["r"] for episode in model.ep_info_buffer} == {-5}
    assert evaluate_policy(model, env, n_eval_episodes=4) == (-5, 0)


def test_options_and_attributes():
    env = make_sb3_env("Puzzle8-v0", 2, render_mode="rgb_array")
    env.set_attr("scramble", 1)
    assert env.get_attr("scramble") == [1, 1]
    board = [1, 2, 3, 4, 5, 6, 0, 7, 8]
    env.set_options([{"board": board}, {}])
    given, scrambled = env.reset()
    assert given.tolist() == board
    assert (scrambled != [1, 2, 3, 4, 5, 6, 7, 8, 0]).sum() == 2
    assert env.render().ndim == 3
    with pytest.raises(ValueError, match="share one value"):
        env.set_attr("scramble", 2, indices=[0])
    with pytest.raises(ValueError, match="expected 2 actions"):
        env.step(np.array([0, 4]))


def test_reset_options_hold_once_and_must_cover_every_world():
    env, board = make_sb3_env("Puzzle8-v0", 3, seed=0), [1, 2, 3, 4, 5, 6, 0, 7, 8]
    env.set_options({"board": board})
    with pytest.raises(ValueError, match="for 3 worlds, not 1"):
        env.set_options([{"board": board}])
    assert env.reset().tolist() == [board] * 3
    assert board not in env.reset().tolist()
    env.set_options({"board": board})
    env.set_options()
    assert board not in env.reset().tolist()


def test_our_subclasses_use_and_override_no_private_name_of_sb3():
    def private_names(kind):
        return set(re.findall(r"(?:\.|def )(_[a-z]\w*)", inspect.getsource(kind)))

    for reference in LEARNERS.values():
        pkgutil.resolve_name(reference)
    modules = [module for name, module in sys.modules.items() if name.startswith("pocket_arcade.train.")]
    classes = {kind for module in modules for kind in vars(module).values() if isinstance(kind, type)}
    shared = {
        (kind.__name__, base.__name__): private_names(kind) & private_names(base)
        for kind in classes
        for base in kind.__mro__
        if kind.__module__.startswith("pocket_arcade")
        and base.__module__.startswith(("stable_baselines3", "sb3_contrib"))
    }
    assert {base for _, base in shared} >= {"VecEnv", "DQN", "RecurrentActorCriticPolicy"}
    assert {pair: names for pair, names in shared.items() if names} == {}


@pytest.mark.parametrize("observation", ["flat", "planes", "pixels"])
def test_a_chosen_observation_reaches_sb3(observation):
    options = {"observation": observation, "max_steps": 2}
    ours = make_sb3_env("Puzzle8-v0", 2, seed=5, **options)
    reference = DummyVecEnv([lambda: gym.make("Puzzle8-v0", **options)] * 2)
    reference._seeds = derive_seeds(5, Stream.TRAINING, 2)
    assert ours.observation_space == reference.observation_space
    np.testing.assert_array_equal(ours.reset(), reference.reset())
    for action in (0, 1):
        mine, theirs = (env.step(np.full(2, action)) for env in (ours, reference))
        np.testing.assert_array_equal(mine[0], theirs[0])
    np.testing.assert_array_equal(mine[3][1]["terminal_observation"], theirs[3][1]["terminal_observation"])


@pytest.mark.parametrize("make", [make_vec_env, make_sb3_env])
def test_one_curriculum_call_works_on_both_kinds_of_vec_env(make):
    env = VecNormalize(make("Puzzle8-v0", 2), norm_obs=False)
    env.env_method("set_wrapper_attr", "scramble", 1)
    assert env.env_method("get_wrapper_attr", "scramble") == [1, 1]
    assert (env.reset() != [1, 2, 3, 4, 5, 6, 7, 8, 0]).sum(axis=1).tolist() == [2, 2]
    with pytest.raises(ValueError, match="scramble must be"):
        env.env_method("set_wrapper_attr", "scramble", -1)


@pytest.mark.parametrize("wrapper", [None, gym.wrappers.TimeAwareObservation])
def test_set_attr_reaches_the_game_under_sb3s_wrappers(wrapper):
    env = make_vec_env(lambda: gym.make("Puzzle8-v0"), 2, seed=0, wrapper_class=wrapper)
    env.set_attr("scramble", 1, indices=1)
    env.reset()
    assert [single.unwrapped.game.scramble for single in env.envs] == env.get_attr("scramble") == [None, 1]
    env.set_attr("rows", 4)
    with pytest.raises(ValueError, match="rows is fixed"):
        env.reset()


def test_a_wrappers_own_attribute_is_no_option():
    env = make_vec_env(
        lambda: gym.make("Duel-v0"), wrapper_class=lambda env: gym.wrappers.DelayObservation(env, 2)
    )
    env.reset()
    assert (env.get_attr("delay"), env.envs[0].unwrapped.delay) == ([2], 12)


def test_each_worlds_reported_seed_replays_it():
    env = make_sb3_env("Puzzle15-v0", 3)
    for _ in range(2):
        starts = env.reset()
        replayed = [gym.make("Puzzle15-v0").reset(seed=seed)[0] for seed in env.get_attr("np_random_seed")]
        np.testing.assert_array_equal(starts, replayed)
        env.seed()
