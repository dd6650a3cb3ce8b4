"""Each agent's profile over a protocol's questions, as a group of bars for each question."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pocket_arcade.evaluation.benchmark.aggregates import Runs
from pocket_arcade.evaluation.benchmark.figures import COLORS, EXPERT_LINE, add_legend, legend_rows, tidy

_GROUP_WIDTH, _INCHES_A_QUESTION, _HEIGHT = 0.8, 0.8, 2.9
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\")  # so that bars differ in print too


def draw(questions: Sequence[str], agents: Mapping[str, Mapping[str, Runs]], rules: Sequence[str]) -> Figure:
    """`rules` names the heuristic and the expert where they are references, which get lines."""
    width = max(1 + _INCHES_A_QUESTION * len(questions), 4.5)
    figure = Figure(figsize=(width, _HEIGHT + 0.25 * legend_rows(list(agents), width)), layout="constrained")
    axes, barred = figure.subplots(), [name for name in agents if name not in rules]
    handles: list[Any] = []
    for place, (name, scored) in enumerate(agents.items()):
        along = np.array([questions.index(question) for question in scored], float)
        means, half = [runs.scores.mean() for runs in scored.values()], _GROUP_WIDTH / 2
        if name in barred:
            number, thickness = barred.index(name), _GROUP_WIDTH / len(barred)
            along += (number + 0.5) * thickness - half
            color, hatch = COLORS[place % len(COLORS)], _HATCHES[number % len(_HATCHES)]
            style: dict[str, Any] = {
                "facecolor": color,
                "hatch": hatch,
                "edgecolor": "white",
                "linewidth": 0.5,
            }
            axes.bar(along, means, thickness, **style)
            handles.append(Patch(**style))
            halves = [runs.half_width() or 0.0 for runs in scored.values()]
            axes.errorbar(along, means, halves, fmt="none", color="0.3", linewidth=0.8)
        elif name == "expert":
            handles.append(axes.axhline(1, **EXPERT_LINE))
        else:
            handles.append(axes.hlines(means, along - half, along + half, "black", linewidth=1.4))
    every = [0.0, 1.0, *(runs.scores.mean() for scored in agents.values() for runs in scored.values())]
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xlim=(-0.55, len(questions) - 0.45), ylim=(min(every) - 0.08, max(every) + 0.05))
    axes.set_xticks(
        range(len(questions)), [question.replace("-", "\n") for question in questions], fontsize=9
    )
    axes.set_ylabel("Test score, with a 95% interval")
    tidy(axes)
    axes.set_axisbelow(True)
    axes.xaxis.grid(False)
    add_legend(figure, handles, list(agents))
    return figure
