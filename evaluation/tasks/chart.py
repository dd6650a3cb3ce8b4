"""The mark against the difficulty, with one panel per game."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.evaluation.tasks.report import Summary


def save_chart(summaries: list[Summary], path: Path) -> None:
    figure = Figure(figsize=(8, 0.5 + 3.2 * len(summaries)), dpi=100, layout="constrained")
    for place, summary in enumerate(summaries, 1):
        axes, levels = figure.add_subplot(len(summaries), 1, place), list(summary.by_difficulty)
        rows = summary.by_difficulty.values()
        arms = [[row.score - row.low for row in rows], [row.high - row.score for row in rows]]
        axes.bar(
            levels,
            [row.score for row in rows],
            yerr=arms,
            color="C0",
            ecolor="grey",
            label="Mark, with its 95% interval",
        )
        axes.plot(levels, [row.solved for row in rows], "D", color="C1", clip_on=False, label="Share solved")
        axes.set_title(f"{summary.title}: {summary.overall.boards:,} boards", parse_math=False, pad=12)
        axes.set(xlabel=f"Difficulty ({summary.unit})", ylim=(0, 1))
        axes.xaxis.set_major_locator(MaxNLocator(20, integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False
    )
    with replacing(path) as draft:
        figure.savefig(draft)
