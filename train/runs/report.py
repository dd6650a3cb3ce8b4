"""Learning curves and a table of runs, against random and expert play."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.evaluation.intervals import half_width, half_width_of_runs, plus_minus
from pocket_arcade.train.runs.folder import FinalEvaluation
from pocket_arcade.train.runs.results import FIXED_STARTS, TRAINING_STARTS, Group, group_runs, read_runs

REPORT_FILE = "report.md"
CURVE_POINTS = 200
MARKERS = "osD^vP*X"
LINE_STYLES = {TRAINING_STARTS: "-.", FIXED_STARTS: (0, (4, 1, 1, 1, 1, 1))}
EARLIER_SCORE = "Earlier score"
NOTES = (
    "Returns are those of each run's best checkpoint in its final evaluation, on new starts. A score is of"
    " the episodes that the expert played too. Intervals are 95%, across the episodes and any seeds. A band"
    " is left out where the seeds do not differ."
)
EARLIER_NOTE = (
    "An earlier score was stored by release 0.2.0 or before, under another definition."
    " `pocket-arcade eval ID --agent RUN` gives the present one."
)


def _as_text(text: str) -> str:
    """Escapes what Markdown would read as markup."""
    return re.sub(r"([\\`*_\[\]<>|&$~!#])", r"\\\1", " ".join(text.split()))


def _mean(results: Sequence[Mapping[str, Any]], key: str, form: str) -> str:
    values = [result[key] for result in results if result.get(key) is not None]
    some = f" ({len(values)} of {len(results)})" * (len(values) < len(results))
    return format(np.mean(values), form) + some if values else ""


def _row(group: Group) -> dict[str, str]:
    results = [run.evaluation for run in group.runs if run.evaluation]
    returns = [result["mean_return"] for result in results]
    unfinished = len(group.runs) - len(results)
    effort = [{"steps": run.steps[-1], "minutes": run.seconds[-1] / 60} for run in group.runs]
    halves = [result["ci95"] for result in results]
    return {
        "Agent": _as_text(group.label),
        "Seeds": str(len(group.runs)) + (f" ({unfinished} unfinished)" if unfinished else ""),
        "Steps": _mean(effort, "steps", ",.0f"),
        "Minutes": _mean(effort, "minutes", ".1f"),
        "Return": plus_minus(float(np.mean(returns)), half_width_of_runs(returns, halves)) if returns else "",
        "Score": _mean(results, "score", ".3f"),
        EARLIER_SCORE: _mean(results, "earlier_score", ".3f"),
        "Success": _mean(results, "success_rate", ".1%"),
        "Length": _mean(results, "mean_length", ".1f"),
    }


def _table(groups: list[Group], baselines: dict[str, float]) -> str:
    rows = list(map(_row, groups))
    has_earlier = any(row[EARLIER_SCORE] for row in rows)
    columns = [name for name in rows[0] if name != EARLIER_SCORE or has_earlier]
    rows += [{"Agent": name, "Return": f"{value:.2f}"} for name, value in baselines.items()]
    lines = [columns, ["---"] * len(columns), *([row.get(name, "") for name in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + has_earlier * f"\n\n{EARLIER_NOTE}"


def _shared_curves(group: Group, starts: str) -> tuple[Array, Array]:
    """Runs validate at different steps when they go by the clock, so they are interpolated to shared ones."""
    points = [np.array([run.steps, run.curves[starts]]) for run in group.runs if starts in run.curves]
    points = [run[:, ~np.isnan(run[1])] for run in points]
    steps = np.unique(np.concatenate([run[0] for run in points]))
    first, last = max(run[0, 0] for run in points), min(run[0, -1] for run in points)
    steps = steps[(first <= steps) & (steps <= last)]
    steps = steps if len(steps) <= CURVE_POINTS else np.linspace(first, last, CURVE_POINTS)
    return steps, np.array([np.interp(steps, *run) for run in points])


def _draw_group(axes: Axes, group: Group, number: int) -> None:
    color, marker = f"C{number}", MARKERS[number % len(MARKERS)]
    for starts in dict.fromkeys(name for run in group.runs for name in run.curves):
        steps, curves = _shared_curves(group, starts)
        words = [group.label.replace("$", r"\$"), f"{len(curves)} seeds" * (len(curves) > 1), starts]
        mean, label = curves.mean(axis=0), ", ".join(filter(None, words))
        style: dict[str, Any] = {"linestyle": LINE_STYLES.get(starts, "-"), "linewidth": 2, "markersize": 4}
        axes.plot(steps, mean, label=label, color=color, marker=marker, markevery=0.1, **style)
        half = np.array([half_width(column) or np.nan for column in curves.T])
        limits = axes.dataLim.frozen()  # a wide early interval must not squash the curves
        axes.fill_between(steps, mean - half, mean + half, color=color, alpha=0.15, linewidth=0)
        axes.dataLim.set(limits)


def _draw(path: Path, title: str, groups: list[Group], baselines: dict[str, float]) -> None:
    figure = Figure(figsize=(7, 4 + 0.22 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for number, group in enumerate(groups):
        _draw_group(axes, group, number)
    for (name, value), style in zip(baselines.items(), (":", "--"), strict=False):
        axes.axhline(value, color="0.3", linestyle=style, linewidth=1.2, label=name)
        axes.update_datalim([(0, value)])
    axes.autoscale_view()
    axes.set(xlabel="training steps", ylabel="mean validation return")
    axes.set_title(title, parse_math=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    columns = 3 if len(axes.lines) <= 3 else 1
    figure.legend(loc="outside lower center", ncols=columns, frameon=False, handlelength=4)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)


def _baselines(result: FinalEvaluation) -> dict[str, float]:
    expert = result["expert_return"]
    return {"random": result["random_return"]} | ({} if expert is None else {"expert": expert})


def write_report(folders: list[Path], out: Path) -> str:
    """Writes one picture for each id and set of game options, and the Markdown, which it also returns."""
    sections, pictures = ["# Training report"], defaultdict[str, int](int)
    for (env_id, options), groups in group_runs(read_runs(folders)).items():
        pictures[env_id] += 1
        picture = env_id + (f"-{pictures[env_id]}" if pictures[env_id] > 1 else "") + ".png"
        results = [run.evaluation for group in groups for run in group.runs if run.evaluation]
        baselines = _baselines(results[0]) if results else {}
        title = f"{env_id} {options}".strip()
        _draw(out / picture, title, groups, baselines)
        sections += [f"## {_as_text(title)}", f"![Learning curves]({picture})", _table(groups, baselines)]
    sections.append(NOTES)
    markdown = "\n\n".join(sections) + "\n"
    with replacing(out / REPORT_FILE) as draft:
        draft.write_text(markdown, encoding="utf-8")
    return markdown
