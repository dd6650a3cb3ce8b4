"""What an evaluation found, as attributes, JSON keys, rows, text and HTML."""

import math
from dataclasses import dataclass, field, fields
from html import escape
from typing import Any

from pocket_arcade.agents.policies.adapters import UNKNOWN
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.evaluation.intervals import plus_minus, rare_outcome
from pocket_arcade.evaluation.optimality import Judge
from pocket_arcade.evaluation.scale import measure_of

_PER_EPISODE = ("seeds", "returns", "lengths", "successes", "scores", "optimal_lengths")
_NEEDS_OPTIMUM = ("excess_moves", "optimal_share", "optimal_share_steps")


def _with_one_score(record: dict[str, Any]) -> dict[str, Any]:
    """Version 1 scored games with a goal by their return, and all episodes by a few of the expert's.

    Such a score cannot be converted, so it moves to a key of its own. The interval was Student's t alone.
    """
    try:
        count, mean, half = record["episodes"], record["mean_return"], record["ci95"]
        if half is not None:
            known = [record[key] for key in ("random_return", "expert_return") if record[key] is not None]
            record["ci95"] = math.hypot(half * (1 + 3 / count), rare_outcome(mean, known, count)) or None
        if measure_of(record["id"]) == "moves" or record["expert_episodes"] < count:
            record["score"], record["earlier_score"] = None, record["score"]
    except (KeyError, TypeError, ZeroDivisionError) as error:
        raise ValueError(f"a stored evaluation is damaged: {error!r}") from None
    return record


EVALUATION_FORMAT = Format("evaluations", (_with_one_score,))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Evaluation:
    """What `evaluate` returns. It has the JSON keys of `eval`, and lists with one entry per episode."""

    id: str
    agent: str
    episodes: int
    seed: int
    mean_return: float
    mean_length: float
    success_rate: float | None
    """None where the game cannot be won."""
    ci95: float | None
    """The true mean lies in `mean_return ± ci95`, with 95% confidence. None where that cannot be said."""
    score: float | None
    """0 at `random_return` and 1 at `expert_return`. Where moves count, the expert's over the agent's."""
    random_return: float
    expert_return: float | None
    expert_episodes: int
    """The score, `random_return` and `expert_return` are of this many episodes, the first ones."""
    play: str
    memory: str
    excess_moves: float | None = None
    """The mean number of steps over the fewest possible, in the episodes that were won."""
    optimal_share: float | None = None
    """The share of all steps that were optimal."""
    optimal_share_steps: int | None = None
    """How many steps that share was worked out from."""

    seeds: list[int]
    """`env.reset(seed=seeds[i])` starts episode i."""
    returns: Array
    lengths: Array
    successes: Array | None
    scores: Array | None
    """Of each episode that the expert played too."""
    optimal_lengths: list[int | None] | None = None
    """The fewest steps that win each episode that was won."""
    _judge: Judge | None = field(default=None)

    def regrets(self, episode: int = 0) -> Array:
        """For each step of an episode, how many steps longer it made the shortest way to win."""
        if self._judge is None:
            raise ValueError(f"the best play of {self.id} is not known, so a step has no regret")
        return self._judge.regrets(whole_number("episode", episode, 0, self.episodes - 1))

    @property
    def summary(self) -> dict[str, Any]:
        """What `eval --json` prints."""
        left_out = ("_judge", *_PER_EPISODE, *(_NEEDS_OPTIMUM if self.optimal_lengths is None else ()))
        return {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.name not in left_out}

    @property
    def rows(self) -> list[dict[str, Any]]:
        """One dict per episode, as `eval --rows` writes them and `pandas.DataFrame` takes them."""
        columns = {
            "episode": range(self.episodes),
            "seed": self.seeds,
            "return": self.returns.tolist(),
            "length": self.lengths.tolist(),
            "success": [None] * self.episodes if self.successes is None else self.successes.tolist(),
        }
        if self.optimal_lengths is not None:
            columns["optimal_length"] = self.optimal_lengths
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def __repr__(self) -> str:
        return describe(self.summary)

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th>{name}</th><td style="text-align:left">{escape(text)}</td></tr>'
            for name, text in _readings(self.summary).items()
        )
        return f"<table><caption>{escape(_title(self.summary))}</caption>{rows}</table>"


def _title(summary: dict[str, Any]) -> str:
    episodes = summary["episodes"]
    return f"{summary['agent']} on {summary['id']}, {episodes:,} episode{'s' * (episodes != 1)}"


def _readings(summary: dict[str, Any]) -> dict[str, str]:
    lines = {}
    if summary["success_rate"] is not None:
        lines["success"] = f"{summary['success_rate']:.1%}"
    if summary.get("excess_moves") is not None:
        lines["excess moves"] = f"{summary['excess_moves']:.2f} over optimal, in the solved episodes"
    if summary.get("optimal_share") is not None:
        steps = summary["optimal_share_steps"]
        sampled = steps < round(summary["mean_length"] * summary["episodes"])
        lines["optimal"] = (
            f"{summary['optimal_share']:.1%} of the moves" + sampled * f", from a sample of {steps:,}"
        )
    interval = "" if summary["ci95"] is None else " (95% interval)"
    lines["return"] = plus_minus(summary["mean_return"], summary["ci95"]) + interval
    lines["length"] = f"{summary['mean_length']:.1f} steps"
    if summary["score"] is not None:
        scale = f"random {summary['random_return']:.2f} is 0, expert {summary['expert_return']:.2f} is 1"
        if measure_of(summary["id"]) == "moves":
            scale = "the expert's moves over the agent's; an unsolved board is 0"
        if summary["expert_episodes"] < summary["episodes"]:
            scale += f"; on the first {summary['expert_episodes']:,} episodes, which the expert played too"
        lines["score"] = f"{summary['score']:.3f} ({scale})"
    else:
        lines["random"] = f"{summary['random_return']:.2f} is the mean return of random play"
        if (expert := summary["expert_return"]) is not None:
            lines["expert"] = f"{expert:.2f} is no better, so there is no score"
    return lines | {name: summary[name] for name in ("play", "memory") if summary[name] != UNKNOWN}


def describe(summary: dict[str, Any]) -> str:
    """A summary for people."""
    return "\n".join([_title(summary), *(f"  {name:<13}{text}" for name, text in _readings(summary).items())])
