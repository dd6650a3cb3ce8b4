"""An expert answers for the observation that it is given, or warns that it cannot."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation, RecordEpisodeStatistics, TransformObservation

from pocket_arcade.agents import make_agent

pytestmark = pytest.mark.filterwarnings("error:the (expert|heuristic) answers")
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


@pytest.mark.parametrize("wrap", [FlattenObservation, mirrored])
def test_under_a_wrapper_that_changes_observations_it_reads_the_environment(wrap):
    plain, wrapped = (
        stored_play(env(gym.make("Puzzle8-v0")), "expert", 40) for env in (lambda env: env, wrap)
    )
    assert list(plain)[1] == list(wrapped)[1]


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("BallDodge-v0", {}),
        ("Duel-v0", {}),
        ("CommandInput-v0", {"history": False}),
        ("Puzzle8-v0", {"observation": "flat"}),
    ],
)
def test_it_warns_where_the_observation_does_not_hold_the_state(env_id, options):
    env = gym.make(env_id, **options)
    env.observation_space.seed(0)
    other, (present, info) = env.observation_space.sample(), env.reset(seed=1)
    expected = make_agent("expert", env).act(present, info)
    with pytest.warns(UserWarning, match="present state"):
        assert make_agent("expert", env).act(other, info) == expected
