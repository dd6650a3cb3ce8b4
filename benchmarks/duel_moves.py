"""Which moves an agent uses in Duel: python benchmarks/duel_moves.py AGENT OPPONENT [ROUNDS]"""

import sys
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.duel.shaping import moves_begun
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import ACTION, FIRST_MOVE, HEALTH, SHOT


class MoveCounts(NamedTuple):
    """The arrays are indexed [player, move], and are means per round."""

    names: list[str]
    special: Array  # [move]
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
            old, new = before[:, side], after[:, side]
            np.add.at(started[side], moves_begun(old, new)[1], 1)
            # No move hits within the step that starts it, so the earlier state shows the cause.
            cause = np.where(old[:, SHOT] > new[:, SHOT], old[:, SHOT] - 1, old[:, ACTION] - FIRST_MOVE)
            dealt = before[:, 1 - side, HEALTH] - after[:, 1 - side, HEALTH]
            np.add.at(damage[side], cause[dealt > 0], dealt[dealt > 0])
    special, episodes = envs.game.rules.tables.moves["special"] > 0, state.episodes
    return MoveCounts(
        names, special, started / rounds, damage / rounds, episodes.success.mean(), episodes.steps.mean()
    )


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
