"""One agent's figures on one level."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.levels.board import MAX_MOVES
from pocket_arcade.envs.levels.level_files import Level
from pocket_arcade.evaluation.episodes import Replay
from pocket_arcade.evaluation.intervals import share_interval
from pocket_arcade.evaluation.scoring import episode_set, options_for

ID = "Match3Levels-v0"
BEST_SHARE = 0.05
FEWEST_EXTRA_MOVES = 30  # the curve goes to three times a level's limit, or this far past it


@dataclass(frozen=True)
class Rating:
    """Its fields are the keys of `difficulty --json`."""

    level: int | str
    name: str
    agent: str
    episodes: int
    seed: int
    moves: int
    pass_rate: float
    ci95: float
    pass_rate_low: float
    pass_rate_high: float
    best_5_percent_moves: int | None
    wanted_pass_rate: float | None
    suggested_moves: int | None
    curve: list[float]  # the pass rate with a limit of 0 moves, 1 move, and so on


def _first_limit(curve: Array, share: float) -> int | None:
    return int((curve >= share).argmax()) if curve[-1] >= share else None


def rate(
    given: int | str,
    level: Level,
    policy: Policy,
    episodes: int,
    seed: int,
    wanted: float | None,
    options: dict[str, Any],
) -> Rating:
    """`level` is what `given` names. The option `moves` replaces its limit."""
    moves = (
        level.moves if options.get("moves") is None else whole_number("moves", options["moves"], 1, MAX_MOVES)
    )
    options = options_for(policy, ID, {"max_steps": 2 * MAX_MOVES} | options | {"level": given})

    longest = min(MAX_MOVES, max(3 * moves, moves + FEWEST_EXTRA_MOVES))
    # These two never read the limit, and never try an illegal swap.
    is_simple = policy.is_plain("heuristic") or policy.is_plain("random")

    @cache
    def curve_under(limit: int) -> Array:
        """The share of games that are won within each number of moves, when the agent is given `limit`."""
        if is_simple and limit < longest:
            return curve_under(longest)[: limit + 1]
        chosen = episode_set(ID, episodes, seed, options | {"moves": limit})
        played = chosen.play(policy, keep_actions=not is_simple)
        used = played.lengths
        if not is_simple:  # an illegal swap is a step and no move, so only the game can count the moves
            replay = Replay(ID, chosen.rules, chosen.seeds, played.actions)
            for _ in replay.steps():
                pass
            used = limit - replay.batch.state.moves_left
        won_within: Array = np.bincount(used[played.successes], minlength=limit + 1).cumsum()
        return won_within / episodes

    def suggest(share: float) -> int | None:
        """An agent may play by the moves that it has left, so the curve's answer is tried and corrected."""
        limit = _first_limit(curve, share) or _first_limit(curve_under(MAX_MOVES), share)
        while limit is not None and curve_under(limit)[-1] < share:
            limit = limit + 1 if limit < MAX_MOVES else None
        while limit is not None and limit > 1 and curve_under(limit - 1)[-1] >= share:
            limit -= 1
        return limit

    pass_rate, curve = float(curve_under(moves)[-1]), curve_under(longest)
    low, high = share_interval(round(pass_rate * episodes), episodes)
    return Rating(
        level=given,
        name=level.name,
        agent=policy.name,
        episodes=episodes,
        seed=seed,
        moves=moves,
        pass_rate=pass_rate,
        ci95=max(pass_rate - low, high - pass_rate),
        pass_rate_low=low,
        pass_rate_high=high,
        best_5_percent_moves=_first_limit(curve, BEST_SHARE),
        wanted_pass_rate=wanted,
        suggested_moves=None if wanted is None else suggest(wanted),
        curve=curve.tolist(),
    )
