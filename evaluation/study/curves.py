"""Learning curves over several runs. Their bands cover the luck of training, as those of `report` do."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.evaluation.benchmark.aggregates import Runs, interquartile_mean
from pocket_arcade.evaluation.intervals import half_width
from pocket_arcade.evaluation.scale import Scale, mean_score
from pocket_arcade.evaluation.study.folder import RunResult

Curve: TypeAlias = list[dict[str, Any]]


class RunCurve(NamedTuple):
    steps: Array
    seconds: Array
    returns: Array
    scores: Array | None  # None where the task has no score

    @classmethod
    def of(cls, run: RunResult, scale: Scale | None) -> "RunCurve":
        plays = [point.validation.played() for point in run.curve]
        scores = [scale.scores(play) for play in plays] if scale else []
        known = [mean_score(score) for score in scores if score is not None]
        return cls(
            np.array([point.steps for point in run.curve]),
            np.array([point.seconds for point in run.curve]),
            np.array([play.returns.mean() for play in plays]),
            np.array(known) if known else None,
        )


def _shared_steps(runs: Sequence[RunCurve], due: Sequence[int]) -> list[int]:
    """From where all the runs have begun, to where all have ended. One that ended sooner keeps its result."""
    first, last = (max(int(run.steps[end]) for run in runs) for end in (0, -1))
    return sorted({first, last, *(steps for steps in due if first < steps < last)})


def _at(steps: int, runs: Sequence[RunCurve], column: str) -> Array:
    return np.array([np.interp(steps, run.steps, getattr(run, column)) for run in runs])


def task_curve(runs: Sequence[RunCurve], due: Sequence[int]) -> Curve:
    """The mean of the runs. The band is of the score or, where there is none, of the return."""
    curve, is_scored = [], all(run.scores is not None for run in runs)
    for steps in _shared_steps(runs, due) if runs else ():
        values = _at(steps, runs, "scores" if is_scored else "returns")
        mean, half = float(values.mean()), half_width(values)
        curve.append(
            {
                "steps": steps,
                "seconds": float(_at(steps, runs, "seconds").mean()),
                "mean_return": float(_at(steps, runs, "returns").mean()),
                "score": mean if is_scored else None,
                "low": None if half is None else mean - half,
                "high": None if half is None else mean + half,
            }
        )
    return curve


def overall_curve(tasks: Sequence[Sequence[RunCurve]], due: Sequence[int]) -> Curve:
    """The interquartile mean over the tasks. It is empty unless each has runs with scores."""
    every = [run for runs in tasks for run in runs]
    if not (tasks and all(tasks)) or any(run.scores is None for run in every):
        return []
    curve = []
    for steps in _shared_steps(every, due):
        value, low, high = interquartile_mean([Runs(_at(steps, runs, "scores"), 0.0) for runs in tasks])
        band = (low, high) if all(len(runs) > 1 for runs in tasks) else (None, None)
        seconds = float(_at(steps, every, "seconds").mean())
        curve.append({"steps": steps, "seconds": seconds, "score": value, "low": band[0], "high": band[1]})
    return curve
