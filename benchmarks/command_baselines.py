"""Command input: what the expert scores, and policies that ignore the attack or its timing."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.command.heuristic import fastest_actions
from pocket_arcade.envs.command.pad import NEUTRAL
from pocket_arcade.envs.command.rules import ATTACK, FACING_LEFT, LOCK
from pocket_arcade.envs.core.state import Array

IDS = ("CommandInput-v0", "CommandInputArcade-v0")
EPISODES = 1000

Policy = Callable[[Array, dict[str, Any]], Array]


def _episode_returns(envs: Any, policy: Policy) -> Array:
    observations, infos = envs.reset(seed=0)
    totals, playing = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    while playing.any():
        observations, rewards, ended, _, infos = envs.step(policy(observations, infos))
        totals += rewards * playing
        playing &= ~ended
    return totals


def _repeating(envs: Any, move: int | None) -> Policy:
    """Enters a move, or else each attack's counter, as often as the lock allows. It sees the side, too."""
    game = envs.game
    scripts = [fastest_actions(game, each, left) for each in game.moves for left in (False, True)]
    lengths = np.array([len(script) for script in scripts])
    table = np.array([script + [NEUTRAL] * (lengths.max() - len(script)) for script in scripts])
    place, current = np.zeros((2, envs.num_envs), np.int64)

    def policy(observations: Array, infos: dict[str, Any]) -> Array:
        script = 2 * (observations[:, ATTACK] if move is None else move) + observations[:, FACING_LEFT]
        free = observations[:, LOCK] == 0
        place[~free | (script != current) | (place == lengths[current])] = 0
        current[:] = script
        actions: Array = table[script, place] * free
        place[free] += 1
        return actions

    return policy


def returns(env_id: str, episodes: int = EPISODES) -> dict[str, Any]:
    envs: Any = gym.make_vec(env_id, episodes)
    expert = _episode_returns(envs, make_agent("expert", envs).act)
    return {
        "expert": expert.mean(),
        "expert at worst": expert.min(),
        "random": _episode_returns(envs, make_agent("random", envs, seed=0).act).mean(),
        "one move": {
            move.name: _episode_returns(envs, _repeating(envs, index)).mean()
            for index, move in enumerate(envs.game.moves)
        },
        "untimed counter": _episode_returns(envs, _repeating(envs, None)).mean(),
    }


def run(data: Path | None = None) -> dict[str, Any]:
    return {env_id: {"returns": returns(env_id)} for env_id in IDS}
