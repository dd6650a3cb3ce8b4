"""The flat and pixel observations, and the heuristic."""

import gymnasium as gym
import numpy as np
import pytest

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.command.heuristic import CommandHeuristic
from pocket_arcade.envs.command.rules import ATTACK, FACING_LEFT, IMPACT, SCORE

IDS = "CommandInput-v0", "CommandInputArcade-v0"


def distinct(rows):
    return len({row.tobytes() for row in rows})


@pytest.mark.parametrize("env_id", IDS)
def test_flat_loses_nothing(env_id):
    envs = gym.make_vec(env_id, 2000, observation="flat")
    envs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(envs.single_action_space.n, size=(150, 2000)):
        flat = envs.step(actions)[0]
    assert envs.observation_space.contains(flat)
    assert distinct(flat) == distinct(envs.batch.state.observation)


def test_flat_times_look_more_alike_the_closer_they_are():
    envs = gym.make_vec(IDS[0], 130, observation="flat")
    envs.reset(seed=[0] * 130)
    envs.batch.state.observation[:, IMPACT] = range(130)
    flat = envs.batch.observe()
    distances = np.abs(flat - flat[20]).sum(axis=1)
    assert (np.diff(distances[:21]) < 0).all()
    assert (np.diff(distances[20:]) > 0).all()


@pytest.mark.parametrize("size", [32, 84])
def test_pixels_tell_every_attack_side_and_frame_apart(size):
    situations = np.indices((6, 2, 130)).reshape(3, -1).T
    envs = gym.make_vec(IDS[1], len(situations), observation="pixels", observation_size=size)
    envs.reset(seed=0)
    envs.batch.state.observation[:, [ATTACK, FACING_LEFT, IMPACT]] = situations
    assert distinct(envs.batch.observe()) == len(situations)


@pytest.mark.parametrize("env_id", IDS)
def test_the_heuristic_counters_every_attack_unless_inputs_are_dropped(env_id):
    def mean_score(**options):
        envs = gym.make_vec(env_id, 50, **options)
        envs.reset(seed=0)
        heuristic, best = CommandHeuristic(envs.game), 0
        for _ in range(1300):
            best = np.maximum(best, envs.step(heuristic.actions(envs.batch.state))[0][:, SCORE])
        return best.mean()

    assert mean_score() == 10
    assert mean_score(drop_chance=0.2) < 6


@pytest.mark.parametrize("env_id", ["CommandInput-v0", "CommandInputArcade-v0"])
def test_play_without_history_needs_no_memory(env_id):
    env, score, terminated = gym.make(env_id, history=False), 0, False
    observation, info = env.reset(seed=0)
    while not terminated:  # a new agent on every step can remember nothing
        observation, reward, terminated, _, info = env.step(
            make_agent("heuristic", env).act(observation, info)
        )
        score += reward
    assert score == 10
