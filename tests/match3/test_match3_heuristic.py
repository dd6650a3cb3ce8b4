import gymnasium as gym
import numpy as np
import pytest

import pocket_arcade as pa
from pocket_arcade.agents import make_agent


@pytest.mark.parametrize(
    ("env_id", "least"), [("Match3-v0", 190), ("Match3Combo-v0", 14), ("Match3Swap-v0", 205)]
)
def test_it_plays_far_better_than_chance(env_id, least):
    assert pa.evaluate("heuristic", env_id, episodes=50).mean_return > least


@pytest.mark.parametrize("env_id", ["Match3-v0", "Match3Swap-v0"])
@pytest.mark.parametrize(
    "options", [{"rows": 3, "columns": 3}, {"colors": 3, "diagonals": True}, {"refill": False, "colors": 3}]
)
def test_it_takes_only_legal_actions(env_id, options):
    envs = gym.make_vec(env_id, 16, autoreset_mode="SameStep", **options)
    agent, (observations, infos) = make_agent("heuristic", envs), envs.reset(seed=0)
    for _ in range(70):
        actions = agent.act(observations, infos)
        assert infos["action_mask"][np.arange(16), actions].all()
        observations, *_, infos = envs.step(actions)


def test_it_swaps_for_the_longer_run():
    env = gym.make("Match3Swap-v0", rows=4, columns=5, turns=1, refill=False)
    start = env.reset(options={"board": "RRBRR/GLRDH/LDHGB/BBGBD"})
    assert env.step(make_agent("heuristic", env).act(*start))[1] == 5
