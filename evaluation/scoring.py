"""Measures a policy on episodes that training never saw, against random and expert play on the same ones."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.options import seed_number, whole_number
from pocket_arcade.envs.registry import known_id
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.episodes import Played
from pocket_arcade.evaluation.intervals import half_width
from pocket_arcade.evaluation.optimality import Judge, Optimum
from pocket_arcade.evaluation.result import Evaluation, describe

__all__ = ["describe"]

MAX_EPISODES = 100_000
STARTS = "num_starts"


def options_for(
    policy: Policy, env_id: str, given: dict[str, Any], training_starts: bool = False
) -> dict[str, Any]:
    """The options that a run was trained with, less its fixed starts, and then the given ones."""
    trained = policy.trained_options(env_id)
    return {name: value for name, value in trained.items() if training_starts or name != STARTS} | given


def episode_set(
    env_id: str, episodes: int, seed: int, options: dict[str, Any], training_starts: bool = False
) -> EpisodeSet:
    count, seed = whole_number("episodes", episodes, 1, MAX_EPISODES), seed_number(seed)
    chosen = EpisodeSet(known_id(env_id), options, count, seed)
    fixed = chosen.game.common.num_starts is not None  # this checks all the options
    if training_starts and not fixed:
        raise ValueError(f"there are no training starts to evaluate on, since {STARTS} is not set")
    if training_starts or not fixed:
        return chosen
    return replace(chosen, options={name: value for name, value in options.items() if name != STARTS})


def warn_of_unused_starts(given: dict[str, Any], training_starts: bool) -> None:
    if given.get(STARTS) is not None and not training_starts:
        advice = "training_starts=True, or --training-starts, evaluates on them"
        warnings.warn(f"evaluation leaves out the fixed starts of {STARTS}; {advice}", stacklevel=3)


def play_evaluation(
    env_id: str, agent: Any, episodes: int, seed: int, options: dict[str, Any]
) -> tuple[Played]:
    """The episodes alone, with no baseline."""
    return (episode_set(env_id, episodes, seed, options).play(Policy.of(agent)),)


def evaluate(
    env_id: str,
    agent: Any,
    episodes: int,
    seed: int,
    options: dict[str, Any],
    training_starts: bool = False,
    threads: int = 1,
) -> Evaluation:
    """`agent` is any policy. The options are all that there are: see `options_for`."""
    policy, chosen = Policy.of(agent), episode_set(env_id, episodes, seed, options, training_starts)
    return score_played(policy, chosen, chosen.play(policy, chosen.game.spec.optimum is not None, threads))


def score_played(policy: Policy, chosen: EpisodeSet, played: Played) -> Evaluation:
    random = played.returns if policy.is_plain("random") else chosen.random_returns
    expert = played.returns if policy.is_plain("expert") else chosen.expert_returns
    floor, ceiling = float(random.mean()), None if expert is None else float(expert.mean())
    has_scale = ceiling is not None and ceiling > floor
    figures = played.summary()
    result = Evaluation(
        id=chosen.id,
        agent=policy.name,
        episodes=chosen.count,
        seed=chosen.seed,
        **figures,
        ci95=half_width(played.returns),
        score=(figures["mean_return"] - floor) / (ceiling - floor)
        if ceiling is not None and has_scale
        else None,
        random_return=floor,
        expert_return=ceiling,
        expert_episodes=0 if expert is None else len(expert),
        play=played.play,
        memory=played.memory,
        seeds=chosen.seeds,
        returns=played.returns,
        lengths=played.lengths,
        successes=played.successes,
    )
    optimum = Optimum.of(chosen.game) if played.actions else None
    return result if optimum is None else _with_optimality(result, Judge(optimum, chosen, played))


def _with_optimality(result: Evaluation, judge: Judge) -> Evaluation:
    assert result.successes is not None
    won = np.flatnonzero(result.successes)
    fewest, share = judge.fewest_steps(won), judge.share()
    by_episode = dict(zip(won.tolist(), fewest.tolist(), strict=True))
    return replace(
        result,
        excess_moves=float((result.lengths[won] - fewest).mean()) if len(won) else None,
        optimal_share=share.optimal,
        optimal_share_steps=share.steps,
        optimal_lengths=list(map(by_episode.get, range(result.episodes))),
        _judge=judge,
    )
