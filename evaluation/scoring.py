"""Measures a policy on episodes that training never saw, against random and expert play on the same ones."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.catalog import refuse_stored_code
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.options import seed_number, whole_number
from pocket_arcade.envs.registry import known_id
from pocket_arcade.evaluation.baselines import FEW_EXPERT_EPISODES, EpisodeSet
from pocket_arcade.evaluation.episodes import Played
from pocket_arcade.evaluation.intervals import half_width
from pocket_arcade.evaluation.optimality import Judge, Optimum
from pocket_arcade.evaluation.result import Evaluation
from pocket_arcade.evaluation.scale import Scale, mean_score, measure_of

MAX_EPISODES = 100_000
STARTS = "num_starts"


def options_for(
    policy: Policy, env_id: str, given: dict[str, Any], training_starts: bool = False
) -> dict[str, Any]:
    """The options that a run was trained with, less its fixed starts, and then the given ones."""
    trained = policy.trained_options(env_id)
    refuse_stored_code(trained, given, policy.name)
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
    expert_episodes: int = FEW_EXPERT_EPISODES,
) -> Evaluation:
    """`agent` is any policy. The options are all that there are: see `options_for`."""
    policy, chosen = Policy.of(agent), episode_set(env_id, episodes, seed, options, training_starts)
    chosen = replace(
        chosen, expert_episodes=whole_number("expert_episodes", expert_episodes, 1, MAX_EPISODES)
    )
    played = chosen.play(policy, chosen.game.spec.optimum is not None, threads)
    baseline = next((name for name in ("expert", "random") if policy.is_plain(name)), None)
    return score_played(policy.name, chosen, played, baseline=baseline)


def score_played(
    agent: str, chosen: EpisodeSet, played: Played, scale: Scale | None = None, baseline: str | None = None
) -> Evaluation:
    """The scale is that of the episodes which the expert played too, unless a protocol gives one.

    Where `played` is that of a `baseline`, "expert" or "random", it need not play again.
    """
    expert = played.returns if baseline == "expert" else chosen.expert_returns
    shared = chosen if expert is None else chosen.first(len(expert))
    random = played.returns[: shared.count] if baseline == "random" else shared.random_returns
    if scale is None and expert is not None:
        scale = Scale(measure_of(chosen.id), float(random.mean()), expert)
    scores = scale.scores(played) if scale else None
    result = Evaluation(
        id=chosen.id,
        agent=agent,
        episodes=chosen.count,
        seed=chosen.seed,
        **played.summary(),
        ci95=half_width(played.returns, random if expert is None else np.concatenate([random, expert])),
        score=None if scores is None else mean_score(scores),
        random_return=scale.random_return if scale else float(random.mean()),
        expert_return=scale.expert_return if scale else None,
        expert_episodes=len(scale.expert_returns) if scale else 0,
        play=played.play,
        memory=played.memory,
        seeds=chosen.seeds,
        returns=played.returns,
        lengths=played.lengths,
        successes=played.successes,
        scores=scores,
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
