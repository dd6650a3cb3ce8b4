"""Plays each method on each id."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.agents.policies.users_code import is_marked
from pocket_arcade.envs.core.options import refuse_unknown
from pocket_arcade.envs.registry import known_id, listings
from pocket_arcade.evaluation.benchmark.methods import Method
from pocket_arcade.evaluation.benchmark.progress import Progress
from pocket_arcade.evaluation.benchmark.protocol import Protocol, Scale, as_text, read_protocol
from pocket_arcade.evaluation.benchmark.references import expert_play, recorded_play
from pocket_arcade.evaluation.benchmark.results import Benchmark, Cell
from pocket_arcade.evaluation.episodes import Played
from pocket_arcade.evaluation.intervals import half_width
from pocket_arcade.evaluation.scoring import episode_set, score_played

# The other options change the game, and with it the meaning of a score.
FREE_OPTIONS = ("observation", "observation_size", "render_mode")
_MEANS_OVER_RUNS = ("mean_return", "mean_length", "success_rate", "score", "excess_moves", "optimal_share")


def _merged(summaries: list[dict[str, Any]]) -> dict[str, Any]:
    """Several runs as one line: their means, with an interval across the runs."""
    if len(summaries) == 1:
        return summaries[0]
    merged = summaries[0] | {"ci95": half_width([summary["mean_return"] for summary in summaries])}
    for key in merged.keys() & _MEANS_OVER_RUNS:
        known = [summary[key] for summary in summaries if summary[key] is not None]
        merged[key] = float(np.mean(known)) if known else None
    if "optimal_share_steps" in merged:
        merged["optimal_share_steps"] = sum(summary["optimal_share_steps"] for summary in summaries)
    return merged


class _Contest:
    """The episodes of one id."""

    def __init__(self, protocol: Protocol, env_id: str, count: int, options: dict[str, Any]) -> None:
        self._protocol, self.id, self._options = protocol, env_id, options
        # An expert that is not on record sets the scale, so it must meet all the agents' episodes.
        self.episodes = replace(episode_set(env_id, count, protocol.seed, {}), live_expert_episodes=count)

    @cached_property
    def _scale(self) -> Scale | None:
        """An id that the protocol lacks, such as a plug-in's, is measured against its expert of today."""
        if self.id in self._protocol.scales:
            return self._protocol.scales[self.id]
        expert, floor = self.episodes.expert_returns, float(self.episodes.random_returns.mean())
        return None if expert is None or expert.mean() <= floor else Scale("return", floor, as_text(expert))

    def _cell(self, name: str, runs: Sequence[tuple[Policy, Played]], reference: bool = False) -> Cell:
        summaries = [
            score_played(policy, self.episodes.first(len(played.returns)), played).summary
            for policy, played in runs
        ]
        summary: dict[str, Any] = _merged(summaries) | {"agent": name}
        if math.isnan(summary["mean_length"]):
            summary["mean_length"] = None
        scores = [self._scale.scores(played) for _, played in runs] if self._scale else []
        return Cell(self.id, name, reference, summary, len(runs), scores)

    def _play(self, policy: Policy) -> Played:
        own = policy.trained_options(self.id) if policy.is_ours else self._options
        episodes = replace(self.episodes, options={name: own[name] for name in FREE_OPTIONS if name in own})
        return episodes.play(policy, keep_actions=episodes.game.spec.optimum is not None)

    def enter(self, method: Method) -> Cell:
        """A policy that fails on the id does not fit it."""
        runs, errors = [], []
        for policy in method.policies(self.id):
            try:
                runs.append((policy, self._play(policy)))
            except Exception as error:
                if not (is_marked(error) or isinstance(error, ValueError)):
                    raise
                errors.append(error)
        if runs:
            cell = self._cell(method.name, runs)
            return replace(cell, error=errors[0]) if errors else cell
        return Cell(self.id, method.name, error=errors[0] if errors else None)

    def references(self, taken: set[str]) -> Iterator[Cell]:
        spec = self.episodes.game.spec
        for name in [*shipped_agents(self.id), *["heuristic"] * bool(spec.heuristic)]:
            if name not in taken:
                policy = Policy(name)
                played = recorded_play(name, self.episodes) or self._play(policy)
                yield self._cell(name, [(policy, played._replace(actions=[]))], reference=True)
        if "expert" not in taken and self._scale and (expert := expert_play(self.episodes, self._scale)):
            yield self._cell("expert", [(Policy("expert"), expert)], reference=True)


def _require_a_run(method: Method, cells: list[Cell], ids: list[str]) -> None:
    own = [cell for cell in cells if cell.agent == method.name]
    if not any(cell.runs for cell in own):
        absent = ValueError(f"{method.name} has no run on {', '.join(ids)}")
        raise next((cell.error for cell in own if cell.error), absent)


def run_benchmark(
    methods: list[Method],
    ids: Sequence[str],
    episodes: int | None,
    version: int | None,
    references: bool,
    options: dict[str, Any],
) -> Benchmark:
    """With no ids, it plays those of the protocol whose `version` is given, or else every id."""
    protocol = read_protocol(version)
    refuse_unknown("option of a benchmark", options, FREE_OPTIONS)
    if not (methods or references):
        raise ValueError("a benchmark needs an agent")
    chosen = list(dict.fromkeys(map(known_id, ids))) or list(
        listings() if version is None else protocol.scales
    )
    count = protocol.episodes if episodes is None else episodes
    for method in methods:
        for policy in method.anywhere:
            policy.require_found(chosen)
    contests: list[_Contest] = []
    cells: list[Cell] = []
    with closing(Progress(len(chosen) * (1 + references))) as progress:
        for env_id in chosen:
            progress.begin(f"your agents on {env_id}" if methods else env_id)
            contests.append(_Contest(protocol, env_id, count, options))
            cells += map(contests[-1].enter, methods)
        for method in methods:
            _require_a_run(method, cells, chosen)
        for contest in contests if references else ():
            progress.begin(f"the references on {contest.id}")
            cells += contest.references({method.name for method in methods})
    return Benchmark(cells, protocol, count)
