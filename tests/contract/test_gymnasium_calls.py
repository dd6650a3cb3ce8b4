"""Calls that work on CartPole work here, or raise. So CartPole runs the same tests."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from trials import ONE_ID_A_GAME, assert_same, difference, every_game, rollout

CARTPOLE = "CartPole-v1"
with_cartpole = pytest.mark.parametrize("env_id", [CARTPOLE, *ONE_ID_A_GAME])
single_and_batch = pytest.mark.parametrize(
    "make", [gym.make, lambda env_id, **options: gym.make_vec(env_id, 2, **options)], ids=["single", "batch"]
)


def play(env, seed=None):
    """Three episodes, long enough for every game to show its luck."""
    results = []
    for episode in range(3):
        results.append(env.reset(seed=None if episode else seed)[0])
        for _ in range(8 if env.spec.id == CARTPOLE else 40):
            results.append(env.step(np.zeros(env.action_space.shape, int)[()])[0])
    return results


def length(env):
    """Of an episode that always pushes the same way."""
    env.reset(seed=0)
    action = np.zeros(env.action_space.shape, int)[()]
    return next((step for step in range(1, 1500) if np.all(env.step(action)[3])), None)


@single_and_batch
@pytest.mark.parametrize(
    ("limits", "steps"),
    [
        ({}, 200),
        ({"max_episode_steps": 50}, 50),
        ({"max_episode_steps": 300}, 300),
        ({"max_steps": 300}, 300),
        ({"max_steps": 30, "max_episode_steps": 300}, 30),
        ({"max_steps": 300, "max_episode_steps": 30}, 30),
    ],
)
def test_the_limit_holds_and_the_spec_says_it_and_makes_it_again(make, limits, steps):
    env = make("Puzzle8-v0", **limits)
    again = (gym.make if make is gym.make else gym.make_vec)(env.spec)
    assert [length(env), length(again), env.spec.max_episode_steps] == [steps] * 3
    assert (type(again), again.spec) == (type(env), env.spec)
    assert EnvSpec.from_json(env.spec.to_json()) == env.spec
    assert length(make(EnvSpec.from_json(env.spec.to_json()))) == steps


@single_and_batch
def test_other_ways_to_a_longer_limit(make):
    spec = gym.make("Puzzle8-v0").spec
    assert length(make(spec, max_steps=300)) == length(make(spec, max_episode_steps=300)) == 300
    assert length(make("Puzzle8-v0", max_episode_steps=-1)) is None
    assert length(make(gym.make("Puzzle8-v0", max_episode_steps=300).unwrapped.spec)) == 300
    spec.max_episode_steps = 400
    assert length(make(spec)) == 400


def test_gymnasiums_own_batches_get_the_longer_limit():
    assert length(gym.make_vec("Puzzle8-v0", 2, "sync", max_episode_steps=300)) == 300


@pytest.mark.filterwarnings("ignore:.*(step|reset)")
@with_cartpole
@single_and_batch
def test_a_generator_fixes_play_as_a_seed_does(make, env_id):
    seeded, env = play(make(env_id), 5), make(env_id)
    env.reset(seed=0)
    env.np_random = generator = np.random.default_rng(5)
    assert (env.np_random_seed, env.np_random) == (-1, generator)
    assert_same(play(env), seeded)
    others = [make(env_id), make(env_id), make(env_id)]
    others[0].np_random, others[1].np_random = copy.deepcopy(generator), generator
    first, second = play(others[0]), play(others[1])
    others[2].np_random = generator
    assert_same(first, second)
    assert difference(play(others[2]), second)


@pytest.mark.filterwarnings("ignore:.*(step|reset)")
@with_cartpole
@single_and_batch
@pytest.mark.parametrize("asked_first", [False, True])
def test_the_reported_seed_replays_and_unseeded_copies_differ(make, env_id, asked_first):
    env = make(env_id)
    seed = env.np_random_seed if asked_first else None
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    games = [play(twin) for twin in twins]
    assert bool(difference(*games)) != asked_first
    assert_same(play(make(env_id), seed or twins[0].np_random_seed), games[0])


def test_asking_for_the_generator_changes_no_play():
    source, env = gym.make("Match3Swap-v0"), gym.make("Match3Swap-v0")
    source.reset(seed=0)
    env.set_state(source.get_state())
    assert env.np_random_seed == -1
    source.np_random.random()
    assert_same(rollout(env, 40), rollout(source, 40))


def test_a_batch_has_the_seeds_and_generators_of_its_worlds():
    native, reference = (gym.make_vec("Puzzle15-v0", 3, mode) for mode in ("vector_entry_point", "sync"))
    for envs in (native, reference):
        envs.reset(seed=7)
        envs.reset(seed=[None, 1, 2], options={"reset_mask": np.array([True, True, False])})
        assert envs.np_random_seed == envs.get_attr("np_random_seed") == (7, 1, 9)
        envs.set_attr("np_random", [np.random.default_rng(seed) for seed in (4, 0, 4)])
    assert_same(native.reset(), reference.reset())


@every_game
def test_every_option_can_be_read_and_is_set_or_refused(env_id):
    env, envs = gym.wrappers.OrderEnforcing(gym.make(env_id)), gym.make_vec(env_id, 2)
    for name in {*env.unwrapped.options, "_max_episode_steps"} - set(env.unwrapped.game.adjustable):
        value = env.get_wrapper_attr(name)
        with pytest.raises(ValueError, match="is fixed"):
            env.set_wrapper_attr(name, value)
        with pytest.raises(ValueError, match="is fixed"):
            setattr(envs, name, value)


@single_and_batch
@pytest.mark.parametrize(
    ("env_id", "name", "value"),
    [("Match3Levels-v0", "level", 30), ("Puzzle8-v0", "scramble", 3), ("CommandInput-v0", "window", 100)],
)
def test_an_adjusted_environment_is_one_that_was_made_so(make, env_id, name, value):
    env, made = make(env_id), make(env_id, **{name: value})
    env.reset(seed=1)
    (env.set_wrapper_attr if make is gym.make else env.set_attr)(name, value)
    with pytest.raises(ValueError, match=name):
        setattr(env, name, -1)
    assert (getattr(env, name), env.spec) == (value, made.spec)
    assert_same(env.reset(seed=0), made.reset(seed=0))
    assert env.get_state() == made.get_state()
    assert_same(rollout(env, 300), rollout(made, 300))


def test_the_render_mode_may_be_chosen_late():
    env = gym.make("Puzzle8-v0")
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="render_mode"):
        assert env.render() is None
    env.render_mode = "rgb_array"
    assert env.render().ndim == 3


@pytest.mark.parametrize("autoreset", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("mode", ["rgb_array_list", "ansi_list"])
def test_a_batch_keeps_frames_as_single_environments_do(mode, autoreset):
    options = {"render_mode": mode, "max_steps": 5}
    native = gym.make_vec("Puzzle8-v0", 2, autoreset_mode=autoreset, **options)
    reference = gym.make_vec("Puzzle8-v0", 2, "sync", {"autoreset_mode": autoreset}, **options)

    def frames(envs):
        envs.reset(seed=0)
        seen = [(rollout(envs, steps), envs.render())[1] for steps in (2, 0, 1, 4)]
        rollout(envs, 1)
        envs.reset(options={"reset_mask": np.array([True, False])})
        return [*seen, envs.render()]

    assert_same(frames(native), frames(reference))
    assert native.metadata == reference.metadata


@every_game
@single_and_batch
def test_skrl_finds_gymnasium_among_the_direct_bases(make, env_id):
    assert {gym.Env, gym.vector.VectorEnv} & set(type(make(env_id)).__bases__)
