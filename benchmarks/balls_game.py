"""The dodge game: steps per second with a full box, beside CartPole, and how the expert fares."""

import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from measure import single_steps
from timing import Workload, rates

from pocket_arcade.agents import make_agent

ID = "BallDodge-v0"
EPISODES = 100


def full_box_steps(repeats: int = 10) -> Workload:
    """Replays an expert's episode from when every ball is out, which random play seldom lives to see."""
    env = gym.make(ID)
    expert, (observation, info) = make_agent("expert", env), env.reset(seed=0)
    core: Any = env.unwrapped
    start, actions, ended = None, [], False
    while not ended:
        action = expert.act(observation, info)
        if core.batch.state.launched[0] == core.game.balls:
            start = start or core.get_state()
            actions.append(action)
        observation, _, terminated, truncated, info = env.step(action)
        ended = terminated or truncated

    def replay() -> int:
        for _ in range(repeats):
            core.set_state(start)
            for action in actions:
                env.step(action)
        return repeats * len(actions)

    return replay


def play(agent: str, episodes: int, **options: Any) -> dict[str, float]:
    env = gym.make(ID, **options)
    player = make_agent(agent, env, seed=0)
    player.act(*env.reset(seed=0))
    returns, successes, seconds = np.zeros(episodes), 0, []
    for episode in range(episodes):
        (observation, info), ended = env.reset(seed=episode), False
        while not ended:
            started = time.process_time()
            action = player.act(observation, info)
            seconds.append(time.process_time() - started)
            observation, reward, terminated, truncated, info = env.step(action)
            returns[episode] += float(reward)
            ended = terminated or truncated
        successes += info["is_success"]
    return {
        "episodes": episodes,
        "finished": successes,
        "mean_return": round(returns.mean(), 1),
        "mean_ms_per_action": round(1000 * np.mean(seconds), 3),
        "slowest_ms_per_action": round(1000 * max(seconds), 1),
    }


def run(data: Path | None = None) -> dict[str, Any]:
    single = rates({"CartPole-v1": single_steps("CartPole-v1"), "full box": full_box_steps()})
    return {
        "steps_per_second": {name: round(rate) for name, rate in single.items()},
        "share_of_cartpole": {name: round(rate / single["CartPole-v1"], 2) for name, rate in single.items()},
        "random": play("random", 10 * EPISODES),
        "expert": play("expert", EPISODES),
        "expert_with_300_balls": play("expert", EPISODES // 10, balls=300),
    }
