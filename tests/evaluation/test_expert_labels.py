"""An expert answers for the observation that it is given, or raises."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.wrappers import FlattenObservation, RecordEpisodeStatistics, TransformObservation

import pocket_arcade as pa
from pocket_arcade.agents import make_agent

ONE_MOVE_LEFT = [1, 2, 3, 4, 5, 6, 7, 0, 8]


def started(env, seed=999):
    env.reset(seed=seed)
    return env


def stored_play(env, name, steps):
    agent, (obs, info), stored = make_agent(name, env), env.reset(seed=1), []
    for _ in range(steps):
        stored.append((obs, agent.act(obs, info)))
        obs, _, terminated, truncated, info = env.step(stored[-1][1])
        if terminated or truncated:
            break
    return zip(*stored, strict=True)


@pytest.mark.parametrize("wrap", [lambda env: env, RecordEpisodeStatistics, lambda env: env.unwrapped])
def test_the_answer_is_for_the_given_board(wrap):
    env = started(wrap(gym.make("Puzzle8-v0")))
    board = env.unwrapped.batch.observe()
    assert make_agent("expert", env).act(ONE_MOVE_LEFT, {}) == 1
    assert (env.unwrapped.batch.observe() == board).all()


@pytest.mark.parametrize(
    ("env_id", "name", "steps"),
    [
        ("Puzzle8-v0", "expert", 20),
        ("Match3Swap-v0", "expert", 3),
        ("Match3Combo-v0", "expert", 6),
        ("Match3Levels-v0", "heuristic", 6),
        ("Match3Levels-v0", "expert", 3),
        ("Duel-v0", "heuristic", 60),
        ("BallDodge-v0", "heuristic", 150),
        ("CommandInput-v0", "heuristic", 150),
        ("CommandInput-v0", "expert", 150),
        ("CommandInputArcade-v0", "expert", 150),
    ],
)
def test_stored_observations_get_the_actions_that_were_played(env_id, steps, name):
    observations, actions = stored_play(gym.make(env_id), name, steps)
    labeller = make_agent(name, started(gym.make(env_id)))
    assert tuple(labeller.act(obs, {}) for obs in observations) == actions
    assert len(set(actions)) > 1


def test_a_batch_of_any_size_is_labelled():
    observations, actions = stored_play(gym.make("Puzzle8-v0"), "expert", 9)
    expert = make_agent("expert", started(gym.make_vec("Puzzle8-v0", 2)))
    assert tuple(expert.act(np.array(observations), {})) == actions


@pytest.mark.parametrize("env_id", ["CommandInput-v0", "CommandInputArcade-v0"])
@pytest.mark.parametrize("name", ["expert", "heuristic"])
def test_any_member_of_the_space_gets_an_action(env_id, name):
    envs = gym.make_vec(env_id, 2000)
    envs.observation_space.seed(0)
    assert make_agent(name, envs).act(envs.observation_space.sample(), {}) in envs.action_space


def test_a_board_that_cannot_be_solved_is_refused():
    with pytest.raises(ValueError, match="solv"):
        make_agent("expert", gym.make("Puzzle8-v0")).act([2, 1, 3, 4, 5, 6, 7, 0, 8], {})


def mirrored(env):
    return TransformObservation(env, lambda obs: obs[::-1], env.observation_space)


@pytest.mark.parametrize(
    "wrap",
    [
        FlattenObservation,
        mirrored,
        lambda env: wrappers.FrameStackObservation(env, 3),
        lambda env: wrappers.NormalizeObservation(FlattenObservation(env)),
        lambda env: wrappers.TimeAwareObservation(wrappers.TimeLimit(env, 50), flatten=False),
    ],
)
def test_under_wrappers_it_knows_the_latest_observation(wrap):
    plain, wrapped = (
        stored_play(env(gym.make("Puzzle8-v0")), "expert", 40) for env in (lambda env: env, wrap)
    )
    assert list(plain)[1] == list(wrapped)[1]


@pytest.mark.parametrize(
    "make",
    [lambda: gym.make("Puzzle8-v0", observation="flat"), lambda: FlattenObservation(gym.make("Puzzle8-v0"))],
)
def test_one_hot_observations_are_labelled(make):
    observations, actions = stored_play(make(), "expert", 20)
    labeller = make_agent("expert", started(make()))
    assert tuple(labeller.act(obs, {}) for obs in observations) == actions


class Monitor(gym.Wrapper):
    """It has the name of a harmless wrapper, and shows another board that can be solved."""

    def reset(self, **keywords):
        return np.array(ONE_MOVE_LEFT), self.env.reset(**keywords)[1]

    def step(self, action):
        return np.array(ONE_MOVE_LEFT), *self.env.step(action)[1:]


def test_a_wrapper_is_not_trusted_for_its_name_but_an_evaluation_needs_no_trust():
    env = Monitor(gym.make("Puzzle8-v0"))
    with pytest.raises(ValueError, match="a wrapper may have changed it"):
        make_agent("expert", env).act(*env.reset(seed=0))
    assert pa.evaluate("expert", "Puzzle8-v0", 2, wrappers=[Monitor]).success_rate == 1


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("expert", lambda: gym.make("BallDodge-v0")),
        ("expert", lambda: gym.make("Duel-v0")),
        ("expert", lambda: gym.make("Duel-v0", observation="flat")),
        ("rusher", lambda: gym.make("Duel-v0")),
        ("expert", lambda: gym.make("CommandInput-v0", history=False)),
        ("expert", lambda: gym.make("Puzzle8-v0", observation="planes")),
        ("expert", lambda: wrappers.FrameStackObservation(gym.make("Puzzle8-v0"), 2)),
        ("expert", lambda: gym.make_vec("Puzzle8-v0", 2, "sync", wrappers=[mirrored])),
        ("expert", lambda: wrappers.vector.FlattenObservation(gym.make_vec("Duel-v0", 2))),
    ],
)
def test_it_raises_where_it_cannot_tell_the_state(name, make):
    env = make()
    stored, info = env.reset(seed=1)
    expected = make_agent(name, env, 0).act(stored, info)
    assert np.array_equal(make_agent(name, env, 0).act(None, info), expected)
    for _ in range(200):
        if not np.array_equal(env.step(make_agent("random", env, 0).act(stored, info))[0], stored):
            break
    with pytest.raises(ValueError, match="present state"):
        make_agent(name, env).act(stored, info)
