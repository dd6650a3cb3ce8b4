"""A study's learning curves, with a panel for each task."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from pocket_arcade.evaluation.benchmark.figures import (
    COLORS,
    EXPERT_LINE,
    add_legend,
    legend_rows,
    lettering,
    tidy,
)
from pocket_arcade.evaluation.study.curves import Curve

AXES = {"steps": "Training steps", "seconds": "Processor seconds"}
_MARKERS = "os^DvP*"  # one fewer than the colours, so that a colour comes back with another marker
_PANEL_WIDTH, _PANEL_HEIGHT, _MOST_COLUMNS = 3.2, 2.6, 4


def _style(place: int) -> dict[str, Any]:
    color, marker = COLORS[place % len(COLORS)], _MARKERS[place % len(_MARKERS)]
    return {"color": color, "marker": marker, "markersize": 3.5, "linewidth": 1.6}


def _draw_panel(axes: Axes, curves: list[Curve], by: str) -> None:
    is_scored = all(point["score"] is not None for curve in curves for point in curve)
    bands = []
    for place, curve in enumerate(curves):
        keys = by, "score" if is_scored else "mean_return", "low", "high"
        along, middle, low, high = (np.array([point[key] for point in curve], float) for key in keys)
        axes.plot(along, middle, **_style(place))
        bands.append((along, low, high))
    if is_scored:
        axes.axhline(1, **EXPERT_LINE)
        axes.update_datalim([(0, 0), (0, 1)])
        axes.autoscale_view()
    axes.set(ylim=axes.get_ylim())  # a wide early band must not squash the curves
    for place, band in enumerate(bands):
        axes.fill_between(*band, color=_style(place)["color"], alpha=0.18, linewidth=0)
    axes.set_xlim(left=0)
    axes.set(xlabel=AXES[by], ylabel="Validation score" if is_scored else "Validation return")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=by == "steps"))
    if by == "steps":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    tidy(axes)


def draw(learners: list[str], panels: Mapping[tuple[str, ...], list[Curve]], by: str) -> Figure:
    """Each panel has the lines of its title, and a curve for each learner."""
    rows = math.ceil(len(panels) / _MOST_COLUMNS)
    columns = math.ceil(len(panels) / rows)
    width = max(_PANEL_WIDTH * columns, 4.5)
    names, lines = list(learners), [Line2D([], [], **_style(place)) for place in range(len(learners))]
    if any(point["score"] is not None for curves in panels.values() for curve in curves for point in curve):
        names.append("expert")
        lines.append(Line2D([], [], **EXPERT_LINE))
    height = _PANEL_HEIGHT * rows + 0.1 + 0.25 * legend_rows(names, width)
    figure = Figure(figsize=(width, height), layout="constrained")
    for place, (title, curves) in enumerate(panels.items()):
        _draw_panel(axes := figure.add_subplot(rows, columns, place + 1), curves, by)
        parts = [lettering(part, f"task {place + 1}") for part in title]
        axes.title.set(**parts[-1] | {"text": "\n".join(part["text"] for part in parts)}, fontsize=10)
    add_legend(figure, lines, names)
    return figure
