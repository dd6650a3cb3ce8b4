"""The episodes of one task, and the scores of what agents did on them."""

import math
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.benchmark.aggregates import Runs
from pocket_arcade.evaluation.benchmark.entries import Entry
from pocket_arcade.evaluation.benchmark.protocol import VALIDATION_EPISODES, Protocol, RecordedScale, numbers
from pocket_arcade.evaluation.benchmark.references import expert_play, recorded_play
from pocket_arcade.evaluation.benchmark.results import Cell
from pocket_arcade.evaluation.benchmark.task_spec import TaskSpec, play_task
from pocket_arcade.evaluation.episodes import Played
from pocket_arcade.evaluation.intervals import half_width, half_width_of_runs
from pocket_arcade.evaluation.result import Evaluation
from pocket_arcade.evaluation.scale import Scale, measure_of
from pocket_arcade.evaluation.scoring import score_played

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


def _with_record(episodes: EpisodeSet, recorded: RecordedScale | None) -> EpisodeSet:
    return replace(episodes, expert_record=tuple(numbers(recorded.expert_returns))) if recorded else episodes


class Contest:
    def __init__(self, protocol: Protocol, task: TaskSpec, count: int) -> None:
        self.task, self._protocol, self.episodes = task, protocol, task.episodes(count, protocol.seed)
        question = protocol.question_of(task.name)
        # Other rules and other numbers of episodes are measured against today's expert, as in `eval`.
        recorded = protocol.scales.get(task.name if question or self.episodes.rules else task.id)
        self._scale = recorded.scale() if recorded and count == protocol.episodes else None
        if question:
            self.episodes = _with_record(self.episodes, recorded)

    def validation_scale(self) -> Scale | None:
        """Of the episodes that a study's curves are measured on."""
        recorded = self._protocol.validation_scales.get(self.task.name)
        if recorded and self.episodes.count >= VALIDATION_EPISODES:
            return recorded.scale()
        return scale_of(_with_record(self.task.validation(self.episodes.count), recorded))

    def _luck(self, results: list[Evaluation]) -> float:
        """How far the mean score may be from that over all possible episodes."""
        random, expert = self.episodes.random_returns, self.episodes.expert_returns
        scale = self._scale or scale_of(self.episodes)
        assert expert is not None and scale is not None
        possible = (0, 1) if scale.measure == "moves" else scale.of_returns(np.concatenate([random, expert]))
        return half_width(np.mean(np.array([run.scores for run in results]), axis=0), possible) or math.inf

    def cell(self, entry: Entry, is_trained: bool = False) -> Cell:
        """Failing never helps: it counts as random play, or as the worst run. If all fail, it is missing.

        A reference is one given agent, unless it `is_trained`, with a run for each seed.
        """
        _, agent, runs, errors, reference = entry
        error, failed = (errors[0], {"failed_runs": len(errors)}) if errors else (None, {})
        if not runs:
            return Cell(self.task.name, agent, error=error)
        if errors:
            random = play_task(self.episodes, Policy("random"), {})
            runs = runs + [min([random, *runs], key=lambda run: run.returns.mean())] * len(errors)
        if reference:  # their record has no actions, so none of them is judged by its actions
            runs = [run._replace(actions=[]) for run in runs]
        results = [score_played(agent, self.episodes, run, self._scale) for run in runs]
        scores = [result.score for result in results if result.score is not None]
        summary = _merged(results)
        summary |= {"benchmark_score": summary["score"], "runs": len(runs), "run_scores": scores}
        scored = Runs(np.array(scores), self._luck(results), reference and not is_trained) if scores else None
        return Cell(self.task.name, agent, summary | {"reference": reference} | failed, scored, error)

    def recorded(self, name: str) -> Played | None:
        """What the expert or a shipped agent did, where that is known without its actions."""
        if name == "expert":
            return expert_play(self.episodes)
        return recorded_play(name, self.episodes) if name in self._shipped() else None

    def _shipped(self) -> list[str]:
        """They learned the id itself, and are no reference for any other task."""
        return [] if self.task.options else list(shipped_agents(self.task.id))

    def references(self, taken: Container[str], shipped: bool = True) -> Iterator[Entry]:
        spec = self.episodes.game.spec
        for name in [
            *self._shipped() * shipped,
            *(name for name in ("heuristic", "expert") if getattr(spec, name)),
        ]:
            if name not in taken:
                played = self.recorded(name) or play_task(self.episodes, Policy(name), {})
                yield Entry(self.task, name, [played], reference=True)


def scale_of(episodes: EpisodeSet) -> Scale | None:
    """By today's expert, where the game has one."""
    if (expert := episodes.expert_returns) is None:
        return None
    return Scale(measure_of(episodes.id), float(episodes.random_returns.mean()), expert)
