"""A benchmark's rows as tables, in plain text, Markdown, HTML and LaTeX. Agents' names stay text in all."""

import re
from html import escape
from itertools import product
from typing import Any, TypeAlias
from unicodedata import east_asian_width

Row: TypeAlias = dict[str, Any]
Table: TypeAlias = list[list[str]]  # the first row is the heading
Block: TypeAlias = str | Table
Names: TypeAlias = dict[str, str]  # what each task is called: its question, if it has one
_LONGEST_REASON = 200
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after the end of a row, they would belong to it
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
)


def _score(row: Row | None) -> str:
    if row is None or "missing" in row:
        return "failed" if row and "traceback" in row else "missing"
    if row["score"] is None:
        return f"return {row['mean_return']:.2f}"
    failed = f", {row['failed_runs']} failed" if "failed_runs" in row else ""
    if (half := row.get("score_ci95")) is not None:
        return f"{row['score']:z.3f} ± {half:.3f}{failed}"
    return f"{row['score']:.3f}" + (f" ({row['runs']} runs{failed})" if row["runs"] > 1 else "")


def _figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.3f}"


def _some(ids: list[str], every: Names) -> str:
    """Names a choice of ids in the shorter way."""
    others = [name for env_id, name in every.items() if env_id not in ids]
    if len(others) >= len(ids) or len(every) == 1:
        return ", ".join(every[env_id] for env_id in ids)
    return f"all tasks but {', '.join(others)}" if others else "all tasks"


def _chances(totals: list[Row], ids: Names) -> list[Table]:
    """Each of the user's agents against every other, with a table for each choice of ids."""
    found: dict[str, Table] = {}
    for total in [total for total in totals if not total["reference"]]:
        for other, chance in total["probability_of_improvement"].items():
            place = f"On {_some(chance['ids'], ids)}"
            figures = f"{chance['value']:.2f}", f"{chance['low']:.2f} to {chance['high']:.2f}"
            table = found.setdefault(place, [[place, "Probability", "95% interval"]])
            table.append([f"{total['agent']} beats {other}", *figures])
    return list(found.values())


def _notes(rows: list[Row], totals: list[Row], ids: Names) -> list[str]:
    notes, ranked = [], [total for total in totals if total["iqm"] is not None]
    if ranked and (len(ranked) < len(totals) or ranked[0]["ids"] != list(ids)):
        notes.append(
            f"Every IQM covers {_some(ranked[0]['ids'], ids)}. An agent that is missing there has none."
        )
    if any(total["iqm_low"] is None for total in ranked):
        notes.append("One episode gives no interval.")
    elif any("episodes" in total["interval_over"] for total in totals if not total["reference"]):
        notes.append(
            "With one run on a task, the IQM's interval covers the luck of the episodes, not of training."
        )
    kinds = {
        "missing": "{} is missing on {}",
        "error": "{} has a failed run, which counts as random play at best, on {}",
    }
    for total, (key, words) in product(totals, kinds.items()):
        if found := [row for row in rows if row["agent"] == total["agent"] and key in row]:
            others = f" and {len(found) - 1} more" * (len(found) > 1)
            reason = found[0][key][:_LONGEST_REASON]
            notes.append(f"{words.format(total['agent'], ids[found[0]['id']])} ({reason}){others}.")
    return notes


def report(rows: list[Row], episodes: int) -> list[Block]:
    cells = {(row["agent"], row["id"]): row for row in rows}
    totals = [row for row in rows if row["id"] == "all"]
    ids: Names = {row["id"]: row.get("question") or row["id"] for row in rows if row["id"] != "all"}
    agents = [total["agent"] for total in totals]
    versions = {total["protocol"] for total in totals}
    protocol = "not comparable with the protocol" if None in versions else f"protocol {versions.pop()}"
    scores = [["Task", *agents]]
    for env_id, name in ids.items():
        label = env_id if name == env_id else f"{name} ({env_id.split()[0]})"
        scores.append([label, *(_score(cells.get((agent, env_id))) for agent in agents)])
    for name, key in (("IQM", "iqm"), ("95% from", "iqm_low"), ("95% to", "iqm_high")):
        scores.append([name, *(_figure(total[key]) for total in totals)])
    title = f"Scores over {episodes:,} episode{'s' * (episodes != 1)} ({protocol}). The expert scores 1."
    return [title, scores, *_chances(totals, ids), *_notes(rows, totals, ids)]


def _width(words: str) -> int:
    """In a terminal, where a Chinese character takes two places."""
    return sum(1 + (east_asian_width(letter) in ("W", "F")) for letter in words)


def _aligned(table: Table) -> str:
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]

    def line(row: list[str]) -> str:
        gaps = [" " * (width - _width(words)) for words, width in zip(row, widths, strict=True)]
        return "  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])])

    return "\n".join(map(line, table))


def text(blocks: list[Block]) -> str:
    return "\n\n".join(block if isinstance(block, str) else _aligned(block) for block in blocks)


def _plain(words: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(words.split()))
    return re.sub(r"^(\d*)([-+.)] )", r"\1\\\2", escaped)  # a name must not begin a list


def markdown_table(table: Table) -> str:
    heading, *body = ([_plain(entry) for entry in row] for row in table)
    rule = ["---", *["--:"] * (len(heading) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *body))


def markdown(title: str, blocks: list[Block]) -> str:
    parts = (_plain(block) if isinstance(block, str) else markdown_table(block) for block in blocks)
    return "\n\n".join([f"# {title}", *parts]) + "\n"


def html(blocks: list[Block]) -> str:
    def row(entries: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(entry)}</{tag}>" for entry in entries) + "</tr>"

    return "".join(
        f"<p>{escape(block)}</p>"
        if isinstance(block, str)
        else f"<table>{row(block[0], 'th')}{''.join(row(entries, 'td') for entries in block[1:])}</table>"
        for block in blocks
    )


def latex(caption: str, table: Table, totals: int) -> str:
    """A rule sets the last rows apart, which are the `totals`."""

    def escaped(words: str) -> str:
        return re.sub("-(?=-)", r"-\\mbox{}", " ".join(words.split()).translate(_LATEX))

    def figure(words: str) -> str:
        return re.sub(r"-[\d.]+", r"$\g<0>$", escaped(words))  # a minus, and no hyphen

    heading = " & ".join(map(escaped, table[0])) + r" \\"
    body = [" & ".join([escaped(name), *map(figure, cells)]) + r" \\" for name, *cells in table[1:]]
    lines = [
        r"% It needs \usepackage{booktabs,graphicx}. Names that are not Latin need XeLaTeX or LuaLaTeX.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}}}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}",
        *(r"\toprule", heading, r"\midrule", *body[:-totals], r"\midrule", *body[-totals:], r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
