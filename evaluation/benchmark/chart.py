"""A benchmark's chart: interquartile means on the left, and performance profiles on the right."""

import base64
import io
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from pocket_arcade.evaluation.benchmark.results import Benchmark

_LONGEST_NAME = 28


def draw(benchmark: "Benchmark") -> Figure:
    ranked = [(agent, iqm) for agent in benchmark.agents if (iqm := benchmark.iqm(agent))]
    figure = Figure(figsize=(11, max(3.6, 1.2 + 0.4 * len(ranked))), dpi=110, layout="constrained")
    means, profiles = figure.subplots(1, 2)
    every = np.concatenate(
        [[0, 1], *(runs for agent, _ in ranked for runs in benchmark.scores(agent).values())]
    )
    thresholds = np.linspace(every.min() - 0.02, every.max() + 0.05, 200)
    labels = []
    for place, (agent, iqm) in enumerate(ranked):
        color, is_reference = f"C{place}", agent in benchmark.references
        means.plot(
            [iqm.low, iqm.high], [place] * 2, color=color, linewidth=9, alpha=0.45, solid_capstyle="butt"
        )
        means.plot(iqm.value, place, "D" if is_reference else "o", color=color)
        shares, low, high = benchmark.profile(agent, thresholds)
        profiles.plot(thresholds, shares, "--" if is_reference else "-", color=color)
        profiles.fill_between(thresholds, low, high, color=color, alpha=0.15, linewidth=0)
        name = agent if len(agent) <= _LONGEST_NAME else "…" + agent[-_LONGEST_NAME:]
        labels.append(f"{name} ({len(benchmark.scores(agent))} of {len(benchmark.ids)} ids)")
    means.set_yticks(range(len(ranked)), labels, parse_math=False)
    for place, label in enumerate(means.get_yticklabels()):
        label.set_color(f"C{place}")
    means.set(xlabel="Benchmark score", title="Interquartile mean, with a 95% interval")
    means.set(xlim=(thresholds[0], thresholds[-1]), ylim=(len(ranked) - 0.4, -0.6))
    profiles.set(xlabel="Benchmark score", ylabel="Share of runs above it", ylim=(-0.02, 1.02))
    profiles.set_title("Profiles (references are dashed)")
    for axes in (means, profiles):
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def as_html(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return (
        f'<img src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}" alt="The chart">'
    )
