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

from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.evaluation.intervals import half_width, plus_minus
from pocket_arcade.train.runs.folder import FinalEvaluation
from pocket_arcade.train.runs.results import Group, group_runs, read_runs

REPORT_FILE = "report.md"
CURVE_POINTS = 200
MARKERS = "osD^vP*X"
COLUMNS = ("Agent", "Seeds", "Steps", "Minutes", "Return", "Score", "Success", "Length")


def _as_text(text: str) -> str:
    """Escapes what Markdown would read as markup."""
    return re.sub(r"([\\`*_\[\]<>|&$~!#])", r"\\\1", " ".join(text.split()))


def _mean(results: Sequence[Mapping[str, Any]], key: str, form: str) -> str:
    values = [result[key] for result in results if result[key] is not None]
    return format(np.mean(values), form) if values else ""


def _row(group: Group) -> list[str]:
    results = [run.evaluation for run in group.runs if run.evaluation]
    returns = [result["mean_return"] for result in results]
    unfinished = len(group.runs) - len(results)
    seeds = str(len(group.runs)) + (f" ({unfinished} unfinished)" if unfinished else "")
    effort = [{"steps": run.steps[-1], "minutes": run.seconds[-1] / 60} for run in group.runs]
    half = results[0]["ci95"] if len(results) == 1 else half_width(returns)
    return [
        _as_text(group.label),
        seeds,
        _mean(effort, "steps", ",.0f"),
        _mean(effort, "minutes", ".1f"),
        plus_minus(float(np.mean(returns)), half) if returns else "",
        _mean(results, "score", ".3f"),
        _mean(results, "success_rate", ".1%"),
        _mean(results, "mean_length", ".1f"),
    ]


def _table(groups: list[Group], baselines: dict[str, float]) -> str:
    rows = [list(COLUMNS), ["---"] * len(COLUMNS), *map(_row, groups)]
    rows += [
        [name, "", "", "", f"{value:.2f}", str(score), "", ""]
        for score, (name, value) in enumerate(baselines.items())
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _draw_curve(axes: Axes, group: Group, marker: str) -> None:
    """Runs validate at different steps when they go by the clock, so they are interpolated to shared ones."""
    last = min(run.steps[-1] for run in group.runs)
    steps = np.unique(np.concatenate([run.steps[run.steps <= last] for run in group.runs]))
    steps = steps if len(steps) <= CURVE_POINTS else np.linspace(0, last, CURVE_POINTS)
    curves = np.array([np.interp(steps, run.steps, run.returns) for run in group.runs])
    label = group.label.replace("$", r"\$") + (f", {len(curves)} seeds" if len(curves) > 1 else "")
    mean = curves.mean(axis=0)
    (line,) = axes.plot(steps, mean, label=label, marker=marker, markersize=4, markevery=0.1, linewidth=2)
    if len(curves) > 1:
        half = np.array([half_width(column) for column in curves.T])
        limits = axes.dataLim.frozen()  # a wide early interval must not squash the curves
        axes.fill_between(steps, mean - half, mean + half, color=line.get_color(), alpha=0.2, linewidth=0)
        axes.dataLim.set(limits)


def _draw(path: Path, title: str, groups: list[Group], baselines: dict[str, float]) -> None:
    figure = Figure(figsize=(7, 4 + 0.22 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for index, group in enumerate(groups):
        _draw_curve(axes, group, MARKERS[index % len(MARKERS)])
    for (name, value), style in zip(baselines.items(), (":", "--"), strict=False):
        axes.axhline(value, color="0.3", linestyle=style, linewidth=1.2, label=name)
        axes.update_datalim([(0, value)])
    axes.autoscale_view()
    axes.set(xlabel="training steps", ylabel="mean validation return")
    axes.set_title(title, parse_math=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=3 if len(groups) == 1 else 1, frameon=False)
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
    sections.append(
        "Returns are those of each run's best checkpoint in its final evaluation. Intervals are 95%:"
        " across seeds, or across episodes for a single run."
    )
    markdown = "\n\n".join(sections) + "\n"
    with replacing(out / REPORT_FILE) as draft:
        draft.write_text(markdown, encoding="utf-8")
    return markdown
