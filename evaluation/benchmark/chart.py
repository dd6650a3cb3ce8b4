"""A benchmark's chart: interquartile means on the left, and performance profiles on the right."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from pocket_arcade.evaluation.benchmark.aggregates import Runs, interquartile_mean, profile
from pocket_arcade.evaluation.benchmark.figures import COLORS, lettering, tidy

FEWEST_RUNS_FOR_A_BAND = 10  # that of fewer would fill the picture


def draw(methods: Mapping[str, Sequence[Runs]]) -> Figure:
    """All the methods cover the same tasks. One that is empty is left out, and so is its colour."""
    colors = {name: COLORS[place % len(COLORS)] for place, name in enumerate(methods)}
    places = [place for place, method in enumerate(methods.values()) if method]
    methods = {name: method for name, method in methods.items() if method}
    figure = Figure(figsize=(9, max(3.2, 1.2 + 0.4 * len(methods))), layout="constrained")
    means, profiles = figure.subplots(1, 2)
    every = np.concatenate([[0, 1], *(runs.scores for method in methods.values() for runs in method)])
    thresholds = np.linspace(every.min() - 0.05, every.max() + 0.05, 200)
    for place, (name, method) in enumerate(methods.items()):
        color, is_reference, iqm = colors[name], method[0].reference, interquartile_mean(method)
        if iqm.low is not None and iqm.high is not None:
            means.barh(place, iqm.high - iqm.low, 0.35, iqm.low, color=color, alpha=0.45)
        means.plot(iqm.value, place, "D" if is_reference else "o", color=color)
        shares, low, high = profile(method, thresholds)
        profiles.plot(thresholds, shares, "--" if is_reference else "-", color=color, drawstyle="steps-post")
        if not is_reference and sum(len(runs.scores) for runs in method) >= FEWEST_RUNS_FOR_A_BAND:
            profiles.fill_between(thresholds, low, high, color=color, alpha=0.15, linewidth=0, step="post")
    ids = max(map(len, methods.values()), default=0)
    lettered = [lettering(name, f"agent {place + 1}") for name, place in zip(methods, places, strict=True)]
    means.set_yticks(range(len(methods)), [label["text"] for label in lettered])
    for name, label, style in zip(methods, means.get_yticklabels(), lettered, strict=True):
        label.set(color=colors[name], **style)
    means.set(
        xlabel="Score, with a 95% interval", title=f"Interquartile mean of {ids} task{'s' * (ids != 1)}"
    )
    means.update_datalim([(0, 0), (1, 0)])
    means.use_sticky_edges = False
    means.autoscale_view()
    means.set(ylim=(max(len(methods), 1) - 0.4, -0.6))
    profiles.set(xlabel="Score", ylabel="Share of runs above it", ylim=(-0.02, 1.02))
    profiles.set_title("Performance profiles")
    tidy(means)
    tidy(profiles)
    return figure
