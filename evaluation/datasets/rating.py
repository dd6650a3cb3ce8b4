"""Rates a person's recorded games against the expert's play from the same seeds."""

from typing import Any

import numpy as np

from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.game import make_game
from pocket_arcade.evaluation.datasets.recordings import Games
from pocket_arcade.evaluation.episodes import Played, play_policy
from pocket_arcade.evaluation.optimality import Optimum
from pocket_arcade.evaluation.scale import Scale, mean_score, measure_of

RANDOM_EPISODES = 100


def rate(recording: Games, number: int) -> dict[str, Any]:
    """The JSON keys of `replay` for a game, counted from 1. One that was left unfinished has no score."""
    env_id, options, game = recording.id, recording.options, recording.games[number - 1]
    rules = make_game(env_id, options)

    def mean_return(agent: str, episodes: int) -> float:
        return float(play_policy(env_id, options, [game.seed] * episodes, Policy(agent), 0).returns.mean())

    floor, ceiling = (
        mean_return("random", RANDOM_EPISODES),
        mean_return("expert", 1) if rules.spec.expert else None,
    )
    scores = None
    if game.finished and ceiling is not None:
        played = Played(np.array([game.total]), np.array([len(game.actions)]), np.array([game.success]), [])
        scores = Scale(measure_of(env_id), floor, np.array([ceiling])).scores(played)
    rating = {
        "id": env_id,
        "game": number,
        "seed": game.seed,
        "return": game.total,
        "length": len(game.actions),
        "finished": game.finished,
        "success": game.success,
        "score": None if scores is None else mean_score(scores),
        "random_return": floor,
        "expert_return": ceiling,
    }
    if (optimum := Optimum.of(rules)) is not None:
        regrets = optimum.regrets_along(env_id, options, game.seed, game.actions)
        rating |= {"optimal_share": float(np.mean(regrets == 0)), "regret": int(regrets.sum())}
    return rating


def describe(rating: dict[str, Any]) -> str:
    outcome = "left unfinished" if not rating["finished"] else "won" if rating["success"] else "finished"
    parts = [f"{outcome} after {rating['length']:,} steps", f"return {rating['return']:g}"]
    if rating["expert_return"] is not None:
        parts.append(f"the expert's {rating['expert_return']:g}")
    if rating["score"] is not None:
        parts.append(f"score {rating['score']:.3f}")
    if "optimal_share" in rating:
        parts.append(f"{rating['optimal_share']:.0%} of the moves optimal, {rating['regret']} moves lost")
    return f"Game {rating['game']} (seed {rating['seed']}): {', '.join(parts)}"
