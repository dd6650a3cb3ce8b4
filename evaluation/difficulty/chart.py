"""Pass rate against the move limit, with one panel per level."""

import math
from pathlib import Path

from click import format_filename
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.evaluation.difficulty.rating import Rating
from pocket_arcade.evaluation.difficulty.report import CAUTION

_LONGEST_NAME = 30


def _short(name: str) -> str:
    name = format_filename(name)  # a file's name may hold bytes that are no text
    return name if len(name) <= _LONGEST_NAME else "…" + name[-_LONGEST_NAME:]


def save_chart(levels: list[list[Rating]], path: Path) -> None:
    columns = math.ceil(math.sqrt(len(levels)))
    rows = math.ceil(len(levels) / columns)
    figure = Figure(
        figsize=(max(8, 2.6 * columns), max(4.5, 0.9 + 1.8 * rows)), dpi=100, layout="constrained"
    )
    for place, ratings in enumerate(levels, 1):
        axes, first, lines = figure.add_subplot(rows, columns, place), ratings[0], []
        axes.axvline(first.moves, color="grey", linestyle="--", linewidth=1)
        if first.wanted_pass_rate:
            axes.axhline(first.wanted_pass_rate, color="grey", linestyle=":", linewidth=1)
        for number, rating in enumerate(ratings):
            arms = [[rating.pass_rate - rating.pass_rate_low], [rating.pass_rate_high - rating.pass_rate]]
            lines += axes.plot(rating.curve, color=f"C{number}")
            axes.errorbar(rating.moves, rating.pass_rate, arms, fmt="o", markersize=4, color=f"C{number}")
        title = f"{first.level} {first.name}" if isinstance(first.level, int) else first.level
        axes.set_title(_short(title), parse_math=False, fontsize=10)
        axes.set(xlim=(0, len(first.curve) - 1), ylim=(-0.03, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    names = [_short(rating.agent) for rating in levels[0]]
    for label in figure.legend(lines, names, loc="outside upper center", ncols=4, frameon=False).get_texts():
        label.set_parse_math(False)
    figure.supxlabel(f"Limit on moves (the level's own is dashed). {CAUTION}", fontsize=11)
    figure.supylabel("Pass rate", fontsize=11)
    with replacing(path) as draft:
        figure.savefig(draft)
