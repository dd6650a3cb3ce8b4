"""Which moves an agent uses in Duel: python benchmarks/duel_moves.py AGENT OPPONENT [ROUNDS]"""

import sys
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.duel.shaping import moves_begun, moves_landed
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import HEALTH


class MoveCounts(NamedTuple):
    """The arrays are indexed [player, move], and are means per round."""

    names: list[str]
    started: Array
    damage: Array
    win_rate: float
    mean_length: float


def count_moves(agent: str, opponent: str, rounds: int, **options: Any) -> MoveCounts:
    envs: Any = gym.make_vec("Duel-v0", rounds, opponent=opponent, **options)
    player, state, names = make_agent(agent, envs, seed=0), envs.batch.state, list(envs.game.data.moves)
    observations, infos = envs.reset(seed=0)
    started, damage = np.zeros((2, 2, len(names)))
    while (playing := ~envs.batch.ended()).any():
        before = state.fighters.copy()
        envs.batch.load_actions(player.act(observations, infos))
        envs.batch.step(state, envs.batch.actions, playing)
        observations, after = envs.batch.observe(), state.fighters
        for side in range(2):
            np.add.at(started[side], moves_begun(before[:, side], after[:, side])[1], 1)
            worlds, moves = moves_landed(before, after, side)
            np.add.at(damage[side], moves, (before - after)[worlds, 1 - side, HEALTH])
    ends = state.episodes
    return MoveCounts(names, started / rounds, damage / rounds, ends.success.mean(), ends.steps.mean())


def describe(counts: MoveCounts) -> str:
    lines = [
        f"Won {counts.win_rate:.1%}, in {counts.mean_length:.0f} steps on average.",
        f"{'Per round':16}{'uses':>8}{'damage':>8}{'its opponent':>16}{'damage':>8}",
    ]
    for name, uses, dealt in zip(counts.names, counts.started.T, counts.damage.T, strict=True):
        lines.append(f"{name:16}{uses[0]:8.1f}{dealt[0]:8.0f}{uses[1]:16.1f}{dealt[1]:8.0f}")
    return "\n".join(lines)


if __name__ == "__main__":
    print(describe(count_moves(sys.argv[1], sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 200)))
