"""A round robin of a two-player game."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.game import make_game
from pocket_arcade.envs.core.options import seed_number, whole_number
from pocket_arcade.envs.waiting import progress_bar
from pocket_arcade.evaluation.elo import ratings
from pocket_arcade.evaluation.episodes import play_policy
from pocket_arcade.evaluation.intervals import share_interval
from pocket_arcade.evaluation.worlds import Stream, derive_seeds, make_worlds

MAX_AGENTS, MAX_ROUNDS = 64, 100_000


@dataclass(frozen=True, repr=False)
class Tournament:
    """The result of a round robin. Printing it gives a table."""

    rows: list[dict[str, Any]]
    """One per agent, the best first, with the keys of `pocket-arcade tournament --json`."""

    def __repr__(self) -> str:
        names = [row["agent"] for row in self.rows]
        table = [["", "Elo", "95% interval", *(f"v {place}" for place in range(1, len(names) + 1))]]
        for place, row in enumerate(self.rows, 1):
            rates = [f"{row['win_rates'][name]:.0%}" if name in row["win_rates"] else "-" for name in names]
            interval = f"{row['elo_low']:.0f} to {row['elo_high']:.0f}"
            table.append([f"{place} {row['agent']}", f"{row['elo']:.0f}", interval, *rates])
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table]
        rounds = self.rows[0]["rounds"]
        low, high = share_interval(rounds // 2, rounds)
        note = f"Each row shows that agent's wins, of {rounds:,} rounds per pair."
        return "\n".join([*lines, f"{note} A 95% interval is at most {100 * (high - low):.0f} points wide."])


def named_policies(agents: Any, batched: bool) -> dict[str, Policy]:
    if isinstance(agents, Mapping):
        return {str(name): Policy.of(agent, batched=batched) for name, agent in agents.items()}
    if not isinstance(agents, list | tuple):
        raise ValueError("agents must be a list of policies, or a dict from names to policies")
    named = {}
    for policy in (Policy.of(agent, batched=batched) for agent in agents):
        if policy.name in named:
            raise ValueError(f"two agents are named {policy.name}")
        named[policy.name] = policy
    return named


def _play_pair(
    env_id: str, options: dict[str, Any], first: Policy, second: Policy, seeds: list[int]
) -> tuple[int, int]:
    """The wins of each. The game is fair, so it does not matter who is player 0."""
    # Player 0 decides how many worlds play at once.
    if first.adapted.takes_batches and not second.adapted.takes_batches:
        return _play_pair(env_id, options, second, first, seeds)[::-1]
    played = play_policy(env_id, options | {"opponent": second}, seeds, first, seeds[0])
    assert played.successes is not None
    return int(played.successes.sum()), int(np.count_nonzero(played.returns < 0))


def require_plain_rounds(env_id: str, options: dict[str, Any]) -> None:
    if "opponent" in options:
        raise ValueError("the agents are each other's opponents, so there is no option opponent")
    make_game(env_id, options)
    if options.get("damage_reward"):
        raise ValueError("wins alone count here, so leave out damage_reward")


def round_robin(
    env_id: str, policies: dict[str, Policy], rounds: int, seed: int, options: dict[str, Any]
) -> Tournament:
    rounds, seed = whole_number("rounds", rounds, 1, MAX_ROUNDS), seed_number(seed)
    if not 2 <= len(policies) <= MAX_AGENTS:
        raise ValueError(f"a tournament needs 2 to {MAX_AGENTS} agents, not {len(policies)}")
    require_plain_rounds(env_id, options)
    for policy in policies.values():  # what cannot play is refused before the first round
        policy.require_found([env_id])
        if policy.adapted.takes_batches and not policy.adapted.holds_env:
            policy.agent(make_worlds(env_id, 1, options))

    names, players = list(policies), list(policies.values())
    wins = np.zeros((len(names), len(names)), np.int64)
    pairs = list(combinations(range(len(names)), 2))
    with progress_bar("Playing the tournament", len(pairs), "pairs") as bar:
        for number, (one, other) in enumerate(pairs):
            seeds = derive_seeds(seed, Stream.EVALUATION, rounds, number)
            wins[one, other], wins[other, one] = _play_pair(
                env_id, options, players[one], players[other], seeds
            )
            bar.update()

    draws = rounds - wins - wins.T
    elo, low, high = ratings(wins, draws, seed)
    rows = []
    for own in np.argsort(-elo, kind="stable"):
        others = {name: index for index, name in enumerate(names) if index != own}
        won, drawn = wins[own].tolist(), draws[own].tolist()
        rows.append(
            {
                "agent": names[own],
                "elo": float(elo[own]),
                "elo_low": float(low[own]),
                "elo_high": float(high[own]),
                "rounds": rounds,
                "win_rates": {name: won[index] / rounds for name, index in others.items()},
                "win_intervals": {
                    name: list(share_interval(won[index], rounds)) for name, index in others.items()
                },
                "draw_rates": {name: drawn[index] / rounds for name, index in others.items()},
            }
        )
    return Tournament(rows)
