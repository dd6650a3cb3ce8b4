"""What the pictures of benchmarks and studies share."""

import base64
import io
import math
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pocket_arcade.envs.files.writing import replacing

# They differ for colour-blind readers too (Okabe and Ito, 2008).
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777")
EXPERT_LINE: dict[str, Any] = {"color": "0.35", "linestyle": "--", "linewidth": 1, "zorder": 1}
_LONGEST_NAME, _LETTERS_AN_INCH = 36, 11
_PRINT_DPI, _SCREEN_DPI = 200, 100


def tidy(axes: Axes) -> None:
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


@cache
def _family_with(letter: str) -> str | None:
    """The usual font if it has the letter, or else any upright one that is installed."""
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    if usual.get_char_index(ord(letter)):
        return usual.family_name
    for font in sorted(
        font_manager.fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)
    ):
        if font.style == "normal" and not font.name.replace(" ", "").lstrip(".").startswith("LastResort"):
            try:
                if font_manager.get_font(font.fname).get_char_index(ord(letter)):
                    return font.name
            except (OSError, RuntimeError):  # it has been removed, or is no font that can be drawn
                continue
    return None


def lettering(name: str, substitute: str) -> dict[str, Any]:
    """The properties of a `Text` that shows a user's name as it is, or the substitute if no font can."""
    text = " ".join(name.split())
    if len(text) > _LONGEST_NAME:
        text = f"{text[: _LONGEST_NAME // 2]}…{text[-_LONGEST_NAME // 2 :]}"
    families = list(dict.fromkeys(map(_family_with, f"a{text}")))
    if None in families:
        warnings.warn(
            f"no installed font can draw {name}, so the pictures call it {substitute}", stacklevel=1
        )
        text, families = substitute, families[:1]
    return {"text": text, "fontfamily": families, "parse_math": False, "usetex": False}


def _legend_columns(names: Sequence[str], inches: float) -> int:
    longest = min(max(map(len, names), default=0), _LONGEST_NAME)
    return max(int(inches * _LETTERS_AN_INCH / (longest + 6)), 1)


def legend_rows(names: Sequence[str], inches: float) -> int:
    return math.ceil(len(names) / _legend_columns(names, inches))


def add_legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    columns = _legend_columns(names, figure.get_figwidth())
    legend = figure.legend(
        handles, ["name"] * len(names), loc="outside lower center", ncols=columns, frameon=False
    )
    for place, (text, name) in enumerate(zip(legend.get_texts(), names, strict=True)):
        text.set(**lettering(name, f"agent {place + 1}"))


def write_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as draft, matplotlib.rc_context({"pdf.fonttype": 42}):  # journals refuse Type 3
        figure.savefig(draft, dpi=_PRINT_DPI)


def as_html(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=_SCREEN_DPI)
    return f'<img src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}" alt="A chart">'
