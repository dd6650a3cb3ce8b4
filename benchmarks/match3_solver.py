"""Match-3: the route solver on reference, random and hard boards, and the expert over whole episodes."""

import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from match3_boards import hard_boards

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.match3 import solve
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.boards import read_board

SEED = 2718  # the solver's weights were fitted on boards from other seeds
SECONDS = 10


def _ci95(values: list[Any]) -> float:
    return float(1.96 * np.std(values, ddof=1) / len(values) ** 0.5)


def routes(boards: list[Array], **settings: Any) -> dict[str, Any]:
    """Combos are what the environment pays for each route."""
    env: Any = gym.make("Match3Combo-v0", moves=100, refill=False).unwrapped
    solve(boards[0], beam=1)
    at_maximum, moves, seconds = 0, [], 0.0
    for board in boards:
        started = time.process_time()
        solution = solve(board, **settings)
        seconds += time.process_time() - started
        env.reset(options={"board": board})
        actions = env.game.drag_actions([row * env.game.columns + column for row, column in solution.path])
        combos = sum(env.step(action)[1] for action in actions)
        if combos != solution.combos:
            raise AssertionError(f"the solver claims {solution.combos} combos and earns {combos} on {board}")
        at_maximum += int(combos == (np.bincount(board.ravel()) // 3).sum())
        moves.append(solution.moves)
    return {
        "boards": len(boards),
        "at_maximum": at_maximum,
        "mean_moves": float(np.mean(moves)),
        "moves_ci95": _ci95(moves),
        "seconds_per_board": seconds / len(boards),
    }


def expert_drags(episodes: int) -> dict[str, Any]:
    env: Any = gym.make("Match3-v0").unwrapped
    agent, tiles = make_agent("expert", env), []
    env.step(agent.act(*env.reset(seed=0)))  # loads the kernels
    started = time.process_time()
    for episode in range(episodes):
        (observation, info), ended = env.reset(seed=SEED + episode), False
        while not ended:
            observation, _, ended, _, info = env.step(agent.act(observation, info))
        tiles.append(info["tiles"] / env.game.turns)
    return {
        "episodes": episodes,
        "tiles_per_drag": float(np.mean(tiles)),
        "tiles_ci95": _ci95(tiles),
        "seconds_per_drag": (time.process_time() - started) / episodes / env.game.turns,
    }


def run(data: Path | None, boards: int = 500, hard: int = 10, episodes: int = 20) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    if data is not None:
        lines = (data / "match3_routes.txt").read_text().splitlines()
        rows = [line.split() for line in lines if line and not line.startswith("#")]
        figures["reference"] = routes([read_board(row[0]) for row in rows]) | {
            "their_mean_moves": float(np.mean([int(row[2]) for row in rows])),
            "their_seconds_per_board": float(np.mean([float(row[3]) for row in rows])),
        }
    figures["random"] = routes(list(np.random.default_rng(SEED).integers(0, 6, (boards, 5, 6))))
    figures["hard"] = {
        kind: {"default": routes(some), f"`--seconds {SECONDS}`": routes(some, seconds=SECONDS)}
        for kind, some in hard_boards(SEED, hard).items()
    }
    figures["expert"] = expert_drags(episodes)
    return figures
