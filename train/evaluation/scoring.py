"""Measures an agent on episodes that training never saw, against random and expert play on the same ones."""

from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from pocket_arcade.agents import Agent, make_agent
from pocket_arcade.agents.base import AnyEnv
from pocket_arcade.agents.stored import read_record
from pocket_arcade.envs.core.game import make_game
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.registry import listings
from pocket_arcade.train.evaluation.episodes import Played, play_episodes
from pocket_arcade.train.evaluation.intervals import half_width, plus_minus
from pocket_arcade.train.worlds import Stream, derive_seeds, make_worlds

MAX_EPISODES = 100_000
# Experts take up to seconds an episode. Their returns on seed 0 are on record; elsewhere they play a few.
EXPERT_RECORD = "expert_returns.json"
LIVE_EXPERT_EPISODES = 20


class Evaluation(NamedTuple):
    summary: dict[str, Any]
    rows: list[dict[str, Any]]  # one an episode


def play_evaluation(
    env_id: str, agent: str | Path, episodes: int, seed: int, options: dict[str, Any]
) -> tuple[Played, Agent]:
    made: list[Agent] = []
    parts = count()

    def make(env: AnyEnv) -> Agent:
        made[:] = [make_agent(agent, env, derive_seeds(seed, Stream.AGENT, 1, next(parts))[0])]
        return made[0]

    seeds = derive_seeds(seed, Stream.EVALUATION, episodes)
    return play_episodes(env_id, options, seeds, make, str(agent)), made[0]


def _expert_returns(env_id: str, episodes: int, seed: int, options: dict[str, Any]) -> Array:
    if seed == 0 and not options and (path := listings()[env_id].spec.data_path(EXPERT_RECORD)):
        recorded = read_record(path, {"returns": dict})["returns"]
        if env_id in recorded:
            return np.array(recorded[env_id].split()[:episodes], float)
    return play_evaluation(env_id, "expert", min(episodes, LIVE_EXPERT_EPISODES), seed, options)[0].returns


def _fewest_steps(env_id: str, options: dict[str, Any], seeds: list[int], played: Played) -> Array | None:
    """For each episode that was won, the fewest steps that win it, where the game can prove that."""
    env = make_worlds(env_id, 1, options)
    counter = env.game.spec.load("optimum")(env.game) if env.game.spec.optimum else None
    if counter is None or played.successes is None:
        return None
    fewest = np.zeros(len(seeds), np.int64)
    for episode in tqdm(np.flatnonzero(played.successes), "optimum", delay=1, leave=False, disable=None):
        fewest[episode] = counter(env.reset(seed=[seeds[episode]])[0][0])
    return fewest


def evaluate(env_id: str, agent: str | Path, episodes: int, seed: int, options: dict[str, Any]) -> Evaluation:
    episodes = whole_number("episodes", episodes, 1, MAX_EPISODES)
    make_game(env_id, options)
    seeds = derive_seeds(seed, Stream.EVALUATION, episodes)
    played, player = play_evaluation(env_id, agent, episodes, seed, options)
    name = str(agent).lower()
    random = played if name == "random" else play_evaluation(env_id, "random", episodes, seed, options)[0]
    expert = played.returns if name == "expert" else _expert_returns(env_id, episodes, seed, options)
    floor, ceiling = float(random.returns.mean()), float(expert.mean())
    summary = {"id": env_id, "agent": str(agent), "episodes": episodes, "seed": seed, **played.summary()}
    summary |= {
        "ci95": half_width(played.returns),
        "score": (summary["mean_return"] - floor) / (ceiling - floor) if ceiling > floor else None,
        "random_return": floor,
        "expert_return": ceiling,
        "expert_episodes": len(expert),
        "play": player.play,
        "memory": player.memory,
    }
    columns = {
        "episode": range(episodes),
        "seed": seeds,
        "return": played.returns.tolist(),
        "length": played.lengths.tolist(),
        "success": [None] * episodes if played.successes is None else played.successes.tolist(),
    }
    if (fewest := _fewest_steps(env_id, options, seeds, played)) is not None:
        excess = (played.lengths - fewest)[fewest > 0]
        summary["excess_moves"] = float(excess.mean()) if len(excess) else None
        columns["optimal_length"] = [length or None for length in fewest.tolist()]
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return Evaluation(summary, rows)


def describe(summary: dict[str, Any]) -> str:
    """A summary for people. Solve rate and excess moves lead where they exist: the score flatters there."""
    lines = {}
    if summary["success_rate"] is not None:
        lines["success"] = f"{summary['success_rate']:.1%}"
    if summary.get("excess_moves") is not None:
        lines["excess moves"] = f"{summary['excess_moves']:.2f} over optimal, in the solved episodes"
    lines["return"] = plus_minus(summary["mean_return"], summary["ci95"]) + " (95% interval)" * (
        summary["episodes"] > 1
    )
    lines["length"] = f"{summary['mean_length']:.1f} steps"
    scale = f"random {summary['random_return']:.2f} is 0, expert {summary['expert_return']:.2f} is 1"
    if summary["expert_episodes"] < summary["episodes"]:
        scale += f"; the expert on the first {summary['expert_episodes']} episodes"
    if summary["score"] is not None:
        lines["score"] = f"{summary['score']:.3f} ({scale})"
    lines |= {"play": summary["play"], "memory": summary["memory"]}
    title = f"{summary['agent']} on {summary['id']}, {summary['episodes']:,} episodes"
    return "\n".join([title, *(f"  {name:<13}{text}" for name, text in lines.items())])
