"""The charts of docs/benchmarks.md. Each function draws one part's figures into the media folder."""

from pathlib import Path
from typing import Any

from benchmark_tables import contests
from page import Figures, number, times

OURS, BEHIND, THEIRS = "#e8820c", "#f3c58f", "#8a8fa3"


def _figure(height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(9, height), dpi=110, layout="constrained")


def _tidy(axes: Any) -> None:
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(which="both", left=False)
    axes.minorticks_off()


def steps(figures: Figures, media: Path) -> None:
    figure = _figure(3.9)
    figure.suptitle("Speed as a multiple of CartPole-v1's, on one core (further right is better)")
    panels = {"single": "Steps, one environment", "batch": "Steps, 4,096 worlds", "rgb_array": "Frames"}
    for axes, (kind, title) in zip(
        figure.subplots(1, 3, sharex=True, sharey=True), panels.items(), strict=True
    ):
        ratios = [row["times_cartpole"] for row in figures[kind].values()]
        colors = [OURS if ratio >= 1 else BEHIND for ratio in ratios]
        bars = axes.barh(list(figures[kind]), [ratio - 1 for ratio in ratios], 0.65, left=1, color=colors)
        axes.bar_label(bars, [times(ratio) for ratio in ratios], padding=3, fontsize=9)
        axes.axvline(1, color=THEIRS)
        axes.set(xscale="log", xmargin=0.3)
        axes.set_title(title, fontsize=10)
        axes.xaxis.set_major_formatter(lambda ratio, _: times(ratio))
        axes.use_sticky_edges = False
        _tidy(axes)
    axes.invert_yaxis()
    figure.savefig(media / "benchmark-steps.png")


def peers(figures: Figures, media: Path) -> None:
    shown = [contest for contest in contests(figures) if contest.charted]
    figure = _figure(0.85 * len(shown) + 0.4)
    figure.suptitle("Beside the peers, on one core (each pair has its own scale)")
    for axes, contest in zip(figure.subplots(len(shown)), shown, strict=True):
        speeds = [contest.theirs, contest.ours]
        bars = axes.barh([contest.peer, "Pocket Arcade"], speeds, 0.8, color=[THEIRS, OURS])
        labels = [number(contest.theirs), f"{number(contest.ours)}  ({times(contest.ours / contest.theirs)})"]
        axes.bar_label(bars, labels, padding=4, fontsize=9)
        axes.set_title(contest.task, loc="left", fontsize=10, pad=3)
        axes.set(xticks=[], xlim=(0, 1.2 * max(speeds)))
        axes.spines["bottom"].set_visible(False)
        _tidy(axes)
    figure.savefig(media / "benchmark-peers.png")


def physics(figures: Figures, media: Path) -> None:
    figure = _figure(4.4)
    axes = figure.subplots()
    rows = {int(case): row for case, row in figures["microseconds_per_frame"].items() if case.isdigit()}
    for name, title, color, marker in (
        ("all pairs", "all pairs in NumPy", THEIRS, "x"),
        ("pymunk", "pymunk, best setting", "#b0489c", "^"),
        ("numpy", 'engine="numpy"', "#2f7fc1", "s"),
        ("compiled", 'engine="compiled"', OURS, "o"),
    ):
        milliseconds = [row[name] / 1000 for row in rows.values()]
        axes.loglog(list(rows), milliseconds, color=color, marker=marker, label=title)
    axes.axhline(1000 / 60, color="#555555", linestyle=":", linewidth=1)
    axes.annotate(
        "60 frames per second", (min(rows), 1000 / 60), (0, 4), textcoords="offset points", fontsize=9
    )
    axes.set(xlabel="balls, at the scene's density", ylabel="milliseconds per frame")
    axes.set_title("Colliding balls on one core (lower is better)")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(media / "balls-physics.png")
