"""What `make_agent` promises for every id."""

import gymnasium as gym
import numpy as np
import pytest
from trials import assert_same, every_game, every_id, started

from pocket_arcade.agents import make_agent

LONGEST_TRIAL = 300  # steps


def episode(env, agent, seed, first_steps_by=None):
    """The return and last info of one episode, every action of which must be legal."""
    observation, info = env.reset(seed=seed)
    agent.reset()
    total = 0.0
    for step in range(LONGEST_TRIAL):
        before = env.unwrapped.get_state()
        action = agent.act(observation, info)
        assert env.unwrapped.get_state() == before
        assert action in env.action_space
        assert info["action_mask"][action]
        if first_steps_by is not None and step == 1:
            action = first_steps_by.act(observation, info)
        observation, reward, terminated, truncated, info = env.step(action)
        total += reward
        if terminated or truncated:
            break
    return total, info


@every_id
def test_the_expert_beats_random_play_even_when_overruled(env_id):
    env = gym.make(env_id)
    expert, chance = make_agent("expert", env), make_agent("random", env, seed=0)
    expert_return, _ = episode(env, expert, seed=0, first_steps_by=chance)
    assert expert_return > episode(env, chance, seed=0)[0]


@every_id
def test_the_expert_does_not_see_the_future(env_id):
    lines = []
    for future in (1, 2):
        env = started(env_id)
        observation, info = env.reset(seed=5)
        expert, line = make_agent("expert", env), []
        for _ in range(3):
            real = env.get_state()
            env.set_state(real, seed=future)
            line.append(expert.act(observation, info))
            env.set_state(real)
            observation, *_, info = env.step(line[-1])
        lines.append(line)
    assert lines[0] == lines[1]


@every_game
@pytest.mark.parametrize("kind", ["vector_entry_point", "sync"])
def test_the_expert_plays_each_world_of_a_batch_as_it_plays_one(env_id, kind):
    def line(env, seed, steps):
        expert, (observation, info) = make_agent("expert", env), env.reset(seed=seed)
        actions = []
        for _ in range(steps):
            actions.append(expert.act(observation, info))
            observation, *_, info = env.step(actions[-1])
        return np.array(actions)

    together = line(gym.make_vec(env_id, 2, kind, max_steps=4), seed=3, steps=6)  # across an autoreset
    for world in range(2):
        assert_same(together[:4, world].astype(int), line(gym.make(env_id, max_steps=4), 3 + world, steps=4))


@every_id
def test_the_random_agent_plays_legal_actions_on_a_batch(env_id):
    envs = gym.make_vec(env_id, 64)
    agent, (observations, infos) = make_agent("random", envs, seed=0), envs.reset(seed=0)
    for _ in range(5):
        actions = agent.act(observations, infos)
        assert actions in envs.action_space
        assert envs.action_masks()[np.arange(64), actions].all()
        assert len(set(actions)) > 1
        observations, *_, infos = envs.step(actions)
