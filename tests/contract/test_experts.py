"""What `make_agent` promises for every id."""

import gymnasium as gym
import numpy as np
from trials import every_id

from pocket_arcade.agents import make_agent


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
