"""A benchmark's rows as tables, in plain text, Markdown and HTML. Agents' names stay text in all three."""

import re
from html import escape
from typing import Any, TypeAlias

Table: TypeAlias = list[list[str]]  # the first row is the heading
Block: TypeAlias = str | Table
_LONGEST_REASON = 200


def _score(row: dict[str, Any] | None) -> str:
    if row is None or "missing" in row:
        return "missing"
    if row["benchmark_score"] is None:
        return f"return {row['mean_return']:.2f}"
    return f"{row['benchmark_score']:.3f}" + (f" ({row['runs']} runs)" if row["runs"] > 1 else "")


def _figure(value: float | None, style: str = "{:.3f}") -> str:
    return "" if value is None else style.format(value)


def _chances(totals: list[dict[str, Any]]) -> Table:
    """Each of the user's agents against every other."""
    table = [["Comparison", "Probability", "95% interval", "Ids"]]
    for total in [total for total in totals if not total["reference"]]:
        for other, chance in total["probability_of_improvement"].items():
            figures = f"{chance['value']:.2f}", f"{chance['low']:.2f} to {chance['high']:.2f}"
            table.append([f"{total['agent']} beats {other}", *figures, str(len(chance["ids"]))])
    return table


def _notes(rows: list[dict[str, Any]], totals: list[dict[str, Any]]) -> list[str]:
    notes = []
    if len({tuple(total["ids"]) for total in totals}) > 1:
        notes.append("An IQM covers the ids that have a score. Compare only IQMs that cover the same ids.")
    if any("episodes" in total["interval_over"] for total in totals):
        notes.append(
            "With one run on an id, the interval covers the luck of the episodes, not that of training."
        )
    for total in totals:
        missing = [row for row in rows if row["agent"] == total["agent"] and "missing" in row]
        if missing:
            others = f" and {len(missing) - 1} more" * (len(missing) > 1)
            reason = missing[0]["missing"][:_LONGEST_REASON]
            notes.append(f"{total['agent']} is missing on {missing[0]['id']} ({reason}){others}.")
    return notes


def report(rows: list[dict[str, Any]], ids: list[str], episodes: int) -> list[Block]:
    cells = {(row["agent"], row["id"]): row for row in rows}
    totals = [row for row in rows if row["id"] == "all"]
    agents = [total["agent"] for total in totals]
    versions = {total["protocol"] for total in totals}
    protocol = "not comparable with the protocol" if None in versions else f"protocol {versions.pop()}"
    scores = [["Id", *agents]]
    scores += [[env_id, *(_score(cells.get((agent, env_id))) for agent in agents)] for env_id in ids]
    scores.append(["IQM", *(_figure(total["iqm"]) for total in totals)])
    scores.append(["95% from", *(_figure(total["iqm_low"]) for total in totals)])
    scores.append(["95% to", *(_figure(total["iqm_high"]) for total in totals)])
    scores.append(["Ids covered", *(f"{len(total['ids'])} of {len(ids)}" for total in totals)])
    title = f"Benchmark scores over {episodes:,} episodes ({protocol}). The protocol's expert scores 1."
    chances = _chances(totals)
    return [title, scores, *[chances] * (len(chances) > 1), *_notes(rows, totals)]


def _aligned(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]) for first, *others in table
    )


def text(blocks: list[Block]) -> str:
    return "\n\n".join(block if isinstance(block, str) else _aligned(block) for block in blocks)


def _plain(words: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(words.split()))


def markdown(blocks: list[Block]) -> str:
    parts = ["# Benchmark"]
    for block in blocks:
        if isinstance(block, str):
            parts.append(_plain(block))
            continue
        heading, *body = ([_plain(entry) for entry in row] for row in block)
        rule = ["---", *["--:"] * (len(heading) - 1)]
        parts.append("\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *body)))
    return "\n\n".join(parts) + "\n"


def html(blocks: list[Block]) -> str:
    def row(entries: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(entry)}</{tag}>" for entry in entries) + "</tr>"

    return "".join(
        f"<p>{escape(block)}</p>"
        if isinstance(block, str)
        else f"<table>{row(block[0], 'th')}{''.join(row(entries, 'td') for entries in block[1:])}</table>"
        for block in blocks
    )
