"""Measures match-3 levels, for the tables of docs/levels.md.

python benchmarks/levels.py [agents] [speed]
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from measure import batch_steps, single_steps
from page import keep, number, seconds, table, times
from peers import REQUIREMENTS, WORLDS, ask
from run_all import hardware
from timing import one_core, rates

from pocket_arcade.agents.levels import features
from pocket_arcade.agents.levels.heuristic import SPECIAL_WORTH, TILE_WORTH, WIN_WORTH
from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.levels.level_files import read_level, shipped_files
from pocket_arcade.evaluation.difficulty.rating import ID, rate
from pocket_arcade.evaluation.scoring import episode_set, options_for

LEVELS = range(1, len(shipped_files()) + 1)
GAMES_PER_LEVEL, GENERATED_GAMES = 100, 1000
PEER = "tile-match-gym"
PEERS_LEVEL = f"moves = 30\ncolors = 6\nboard = {['.' * 8] * 8}\n[goals]\nred = 999"


class SameInputs:
    """The heuristic's weights on the inputs of the shipped `ppo`."""

    def __init__(self, env: Any) -> None:
        self._features, self._weights = (
            features.LevelsFeatures(env.unwrapped.game),
            np.zeros(features.PER_SWAP),
        )
        goals = [features.TILE_GOALS, features.ICE_LEFT, features.CRATES_LEFT]
        specials = [features.LINE_CLEARERS, features.BOMBS, features.COLOR_BOMBS]
        self._weights[goals] = -features.SCALES[goals]
        self._weights[specials] = SPECIAL_WORTH * features.SCALES[specials]
        self._weights[[features.WINS, features.BLANKS, features.DEPTH]] = (
            WIN_WORTH,
            10 * TILE_WORTH,
            TILE_WORTH / 3,
        )

    def act(self, observations: Any, info: dict[str, Any]) -> Any:
        seen = self._features.encode(observations, observations, info["action_mask"])
        scores = (
            seen.inputs[:, features.OVERALL :].reshape(-1, features.SLOTS, features.PER_SWAP) @ self._weights
        )
        return seen.actions(np.where(seen.allowed, scores, -np.inf).argmax(axis=1))


def pass_rate(policy: Policy, games: int, seed: int, **options: Any) -> float:
    return episode_set(ID, games, seed, options_for(policy, ID, options)).play(policy).successes.mean()


def agents() -> str:
    policies = {f"`{name}`": Policy(name) for name in ("random", "heuristic")}
    policies["`ppo`'s inputs, no learning"] = Policy(SameInputs, batched=True)
    policies |= {f"`{name}`": Policy(name) for name in (*reversed(shipped_agents(ID)), "expert")}
    rows = []
    for name, policy in policies.items():
        shipped = [pass_rate(policy, GAMES_PER_LEVEL, level, level=level) for level in LEVELS]
        generated = pass_rate(policy, GENERATED_GAMES, 0)
        rows.append([name, f"{np.mean(shipped):.1%}", f"{min(shipped):.0%}", f"{generated:.1%}"])
        print(*rows[-1], file=sys.stderr)
    header = "Pass rate of", "All shipped levels", "Its worst shipped level", "Generated levels"
    games = f"{GAMES_PER_LEVEL} games of each shipped level, and {GENERATED_GAMES:,} generated levels"
    return f"{table(header, rows)}\n\n<sub>`python benchmarks/levels.py agents`: {games}.</sub>"


def rating(level: int) -> int:
    rate(level, read_level(level), Policy("heuristic"), 1000, 0, None, {})
    return 1


@one_core()
def speed() -> str:
    with tempfile.TemporaryDirectory() as folder:
        (level := Path(folder, "level.toml")).write_text(PEERS_LEVEL)
        single = single_steps(ID, level=level)
    ours = rates(
        {
            "single": single,
            "batch": batch_steps(ID, WORLDS, 100),
            "pole": batch_steps("CartPole-v1", WORLDS, 1000),
        }
    )
    theirs = ask(PEER, True)["steps"]
    slowest = min(rates({level: lambda level=level: rating(level) for level in LEVELS}, rounds=1).values())
    rivals = [
        (
            "One world: 8x8, 6 colours, all special tiles",
            REQUIREMENTS[PEER][0].replace("==", " "),
            ours["single"],
            theirs,
        ),
        (f"{WORLDS:,} worlds of generated levels", "CartPole's native batch", ours["batch"], ours["pole"]),
    ]
    rows = [
        (task, rival, number(own), number(other), times(own / other)) for task, rival, own, other in rivals
    ]
    return (
        f"{table(('Random legal steps per second', 'Beside', 'Ours', 'Theirs', 'Ratio'), rows, 2)}\n\n"
        f"After start-up, `difficulty` rates any shipped level in {seconds(1 / slowest)} or less, "
        "with 1,000 games of the heuristic.\n\n"
        f"<sub>`python benchmarks/levels.py speed`, in CPU time on one core of {hardware()}.</sub>"
    )


if __name__ == "__main__":
    parts = {"agents": agents, "speed": speed}
    for part in sys.argv[1:] or parts:
        keep("levels", part, parts[part]())
