"""Plays each method on each id."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.options import refuse_unknown
from pocket_arcade.envs.registry import listings, load_id
from pocket_arcade.evaluation.benchmark.aggregates import Runs
from pocket_arcade.evaluation.benchmark.methods import Method
from pocket_arcade.evaluation.benchmark.progress import Progress
from pocket_arcade.evaluation.benchmark.protocol import Protocol, read_protocol
from pocket_arcade.evaluation.benchmark.references import expert_play, recorded_play
from pocket_arcade.evaluation.benchmark.results import Benchmark, Cell
from pocket_arcade.evaluation.episodes import Played
from pocket_arcade.evaluation.intervals import half_width, half_width_of_runs
from pocket_arcade.evaluation.result import Evaluation
from pocket_arcade.evaluation.scale import Scale, measure_of
from pocket_arcade.evaluation.scoring import episode_set, score_played

# The other options change the game, and with it the meaning of a score.
FREE_OPTIONS = ("observation", "observation_size", "render_mode")
_MEANS_OVER_RUNS = ("mean_return", "mean_length", "success_rate", "score", "excess_moves", "optimal_share")


def _merged(results: list[Evaluation]) -> dict[str, Any]:
    """Several runs as one line: their means, with an interval across the runs and the episodes."""
    summaries = [result.summary for result in results]
    half = half_width_of_runs([run.mean_return for run in results], [run.ci95 for run in results])
    merged: dict[str, Any] = summaries[0] | {"ci95": half}
    for key in merged.keys() & _MEANS_OVER_RUNS:
        known = [summary[key] for summary in summaries if summary[key] is not None]
        merged[key] = float(np.mean(known)) if known else None
    if math.isnan(merged["mean_length"]):  # the expert's record lacks it
        merged["mean_length"] = None
    if "optimal_share_steps" in merged:
        merged["optimal_share_steps"] = sum(summary["optimal_share_steps"] for summary in summaries)
    return merged


class _Contest:
    """The episodes of one id."""

    def __init__(self, protocol: Protocol, env_id: str, count: int, options: dict[str, Any]) -> None:
        self.id, self._options = env_id, options
        self.episodes = replace(episode_set(env_id, count, protocol.seed, {}), expert_episodes=count)
        # Other ids and other numbers of episodes are measured against today's expert, as in `eval`.
        recorded = protocol.scales.get(env_id) if count == protocol.episodes else None
        self._scale = recorded.scale() if recorded else None

    def _luck(self, results: list[Evaluation]) -> float:
        """How far the mean score may be from that over all possible episodes."""
        random, expert = self.episodes.random_returns, self.episodes.expert_returns
        assert expert is not None
        scale = self._scale or Scale(measure_of(self.id), float(random.mean()), expert)
        possible = (0, 1) if scale.measure == "moves" else scale.of_returns(np.concatenate([random, expert]))
        return half_width(np.mean(np.array([run.scores for run in results]), axis=0), possible) or math.inf

    def _cell(self, name: str, runs: Sequence[tuple[Policy, Played]], reference: bool = False) -> Cell:
        results = [score_played(policy, self.episodes, played, self._scale) for policy, played in runs]
        scores = [result.score for result in results if result.score is not None]
        summary = _merged(results)
        summary |= {"benchmark_score": summary["score"], "runs": len(runs), "run_scores": scores}
        scored = Runs(np.array(scores), self._luck(results), reference) if scores else None
        return Cell(self.id, name, summary | {"reference": reference}, scored)

    def _play(self, policy: Policy) -> Played:
        own = policy.trained_options(self.id) if policy.is_ours else self._options
        episodes = replace(self.episodes, options={name: own[name] for name in FREE_OPTIONS if name in own})
        return episodes.play(policy, keep_actions=episodes.game.spec.optimum is not None)

    def enter(self, method: Method) -> Cell:
        """Failing never helps: it counts as random play, or as the worst run. If all fail, it is missing."""
        runs, errors = [], []
        for policy in method.policies(self.id):
            try:
                runs.append((policy, self._play(policy)))
            except Exception as error:  # a user's code, model or weights can raise anything
                errors.append(error)
        if not runs:
            return Cell(self.id, method.name, error=errors[0] if errors else None)
        if not errors:
            return self._cell(method.name, runs)
        random = Policy("random")
        worst = min([(random, self._play(random)), *runs], key=lambda run: run[1].returns.mean())
        cell = self._cell(method.name, runs + [worst] * len(errors))
        return replace(cell, summary=cell.summary | {"failed_runs": len(errors)}, error=errors[0])

    def references(self, taken: set[str]) -> Iterator[Cell]:
        spec = self.episodes.game.spec
        for name in [*shipped_agents(self.id), *["heuristic"] * bool(spec.heuristic)]:
            if name not in taken:
                policy = Policy(name)
                played = recorded_play(name, self.episodes) or self._play(policy)
                yield self._cell(name, [(policy, played._replace(actions=[]))], reference=True)
        if "expert" not in taken and (expert := expert_play(self.episodes)):
            yield self._cell("expert", [(Policy("expert"), expert)], reference=True)


def _require_a_result(cells: list[Cell], ids: list[str]) -> None:
    """If none of the user's agents played, nothing is lost by showing the first error in full."""
    if cells and not any(cell.summary for cell in cells):
        absent = ValueError(f"{cells[0].agent} has no run on {', '.join(ids)}")
        raise next((cell.error for cell in cells if cell.error), absent)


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
    chosen = list(dict.fromkeys(map(load_id, ids))) or list(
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
        _require_a_result(cells, chosen)
        for contest in contests if references else ():
            progress.begin(f"the references on {contest.id}")
            cells += contest.references({method.name for method in methods})
    return Benchmark(cells, protocol, count)
