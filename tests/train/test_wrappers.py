import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from pocket_arcade.evaluation.worlds import Stream, derive_seeds
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.runs.training_env import TrainingEnv
from pocket_arcade.wrappers import (
    FeatureObservation,
    ShapedReward,
    VectorFeatureObservation,
    VectorShapedReward,
)

GAMES = [
    ("Puzzle8-v0", {"scramble": 2}),
    ("Match3-v0", {"moves": 3}),
    ("CommandInput-v0", {}),
    ("BallDodge-v0", {}),
    ("BallDodge-v0", {"continuous": True}),
]


def single(env_id, **options):
    return ShapedReward(FeatureObservation(gym.make(env_id, **options)))


def batched(env_id, worlds, settings=(), **options):
    featured = VectorFeatureObservation(gym.make_vec(env_id, worlds, **options))
    return VectorShapedReward(featured, **dict(settings))


def random_actions(env, rng):
    if isinstance(env.single_action_space, gym.spaces.Box):
        return rng.uniform(-1, 1, env.action_space.shape)
    masks = env.action_masks()
    return (rng.random(masks.shape) + masks).argmax(axis=1)


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_wrappers_give_what_our_trainers_learn_from(env_id, options):
    options = options | {"max_steps": 12}
    plan = make_plan(Request(env_id, options=options, features="designed"))
    ours = TrainingEnv(plan, 4, 0)
    ours.curriculum.truncates = lambda state: False
    ours.start()
    settings = {"release_weight": 0.2} if env_id == "Match3-v0" else {}  # as the manual says
    env, rng = batched(env_id, 4, settings, autoreset_mode="SameStep", **options), np.random.default_rng(0)
    inputs, _ = env.reset(seed=derive_seeds(0, Stream.TRAINING, 4))
    for _ in range(40):
        np.testing.assert_array_equal(inputs, ours.policy_input.inputs)
        actions = random_actions(env, rng)
        inputs, rewards, terminated, truncated, infos = env.step(actions)
        outcome = ours.step(actions)
        np.testing.assert_equal(infos.get("action_mask"), ours.policy_input.allowed)
        np.testing.assert_array_equal(rewards.astype(np.float32), outcome.rewards)
        np.testing.assert_array_equal(terminated | truncated | infos["ends_return"], outcome.ended)
        for world, last in zip(outcome.cut, outcome.last_inputs, strict=True):
            np.testing.assert_array_equal(infos["final_obs"][world], last)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_the_batched_wrappers_match_single_ones(env_id, options, mode):
    options = options | {"max_steps": 7}
    native, rng = batched(env_id, 3, autoreset_mode=mode, **options), np.random.default_rng(1)
    reference = SyncVectorEnv([lambda: single(env_id, **options)] * 3, autoreset_mode=mode)
    np.testing.assert_equal(native.reset(seed=0), reference.reset(seed=0))
    for step in range(25):
        actions = random_actions(native, rng)
        mine, theirs = native.step(actions), reference.step(actions)
        np.testing.assert_equal(mine[:4], theirs[:4])
        for key in ("action_mask", "final_obs"):
            np.testing.assert_equal(list(mine[4].get(key, ())), list(theirs[4].get(key, ())))
        for key in ("bonus", "_bonus", "ends_return", "_ends_return") * ("final_info" in theirs[4]):
            np.testing.assert_equal(mine[4]["final_info"][key], theirs[4]["final_info"][key])
        restarting = (mine[2] | mine[3]) & (mode is AutoresetMode.DISABLED) | (np.arange(3) + 2 == step)
        if restarting.any():
            mine, theirs = (env.reset(options={"reset_mask": restarting}) for env in (native, reference))
            np.testing.assert_equal(mine, theirs)


@pytest.mark.filterwarnings("ignore")  # that the environment is wrapped, and that inputs have no bounds
def test_wrapped_environments_keep_the_contract():
    env = ShapedReward(FeatureObservation(gym.make("Puzzle8-v0")), manhattan_bonus=2)
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    again = gym.make(env.spec)
    again.reset(seed=0)
    action = env.action_masks().argmax()
    assert {abs(twin.step(action)[4]["bonus"]) for twin in (copy.deepcopy(env), again, env)} == {2}
    with pytest.raises(ValueError, match="action -1 is outside"):
        env.step(-1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: single("Puzzle8-v0", observation="flat"), "the id's own observation"),
        (
            lambda: FeatureObservation(gym.wrappers.FlattenObservation(gym.make("Puzzle8-v0"))),
            "outside this one",
        ),
        (lambda: single("CartPole-v1"), "an id of ours"),
        (lambda: ShapedReward(gym.make_vec("Puzzle8-v0", 2)), "its Vector twin"),
        (lambda: batched("Puzzle8-v0", 2, vectorization_mode="sync"), "the native batch"),
        (lambda: ShapedReward(gym.make("Puzzle8-v0"), worlds=1), "choose from: manhattan_bonus"),
        (lambda: ShapedReward(gym.make("Puzzle8-v0"), manhattan_bonus=-1), "from 0 to 1000"),
    ],
)
def test_misuse_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
