"""A benchmark's chart: interquartile means on the left, and performance profiles on the right."""

import base64
import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from pocket_arcade.evaluation.benchmark.aggregates import Runs, interquartile_mean, profile

_LONGEST_NAME = 28


def draw(methods: Mapping[str, Sequence[Runs]]) -> Figure:
    """All the methods cover the same ids."""
    figure = Figure(figsize=(11, max(3.6, 1.2 + 0.4 * len(methods))), dpi=110, layout="constrained")
    means, profiles = figure.subplots(1, 2)
    every = np.concatenate([[0, 1], *(runs.scores for method in methods.values() for runs in method)])
    thresholds = np.linspace(every.min() - 0.05, every.max() + 0.05, 200)
    for place, method in enumerate(methods.values()):
        color, is_reference, iqm = f"C{place}", method[0].reference, interquartile_mean(method)
        if iqm.low is not None and iqm.high is not None:
            means.barh(place, iqm.high - iqm.low, 0.35, iqm.low, color=color, alpha=0.45)
        means.plot(iqm.value, place, "D" if is_reference else "o", color=color)
        shares, low, high = profile(method, thresholds)
        profiles.plot(thresholds, shares, "--" if is_reference else "-", color=color)
        if all(len(runs.scores) > 1 for runs in method):  # a lone run's band would fill the picture
            profiles.fill_between(thresholds, low, high, color=color, alpha=0.15, linewidth=0)
    labels = [name if len(name) <= _LONGEST_NAME else "…" + name[-_LONGEST_NAME:] for name in methods]
    ids = max(map(len, methods.values()), default=0)
    means.set_yticks(range(len(methods)), labels, parse_math=False)
    for place, label in enumerate(means.get_yticklabels()):
        label.set_color(f"C{place}")
    means.set(xlabel="Score", title=f"Interquartile mean of {ids} id{'s' * (ids != 1)}, with a 95% interval")
    means.set(xlim=(thresholds[0], thresholds[-1]), ylim=(max(len(methods), 1) - 0.4, -0.6))
    profiles.set(xlabel="Score", ylabel="Share of runs above it", ylim=(-0.02, 1.02))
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
