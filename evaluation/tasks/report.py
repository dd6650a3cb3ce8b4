"""Marks by difficulty, as a table with a bar for each row."""

import re
from collections import Counter, defaultdict
from statistics import fmean
from typing import NamedTuple

from pocket_arcade.evaluation.benchmark.tables import Block, text
from pocket_arcade.evaluation.intervals import share_interval
from pocket_arcade.evaluation.tasks.files import NO_REPLY, Marked
from pocket_arcade.evaluation.tasks.sets import task_maker

BAR_WIDTH, MOST_REASONS, LONGEST_REASON = 20, 5, 90


class Row(NamedTuple):
    """Every board counts the same, however many replies it has."""

    boards: int
    replies: int
    solved: float
    score: float
    low: float
    high: float


class Summary(NamedTuple):
    title: str
    unit: str
    by_difficulty: dict[int, Row]
    overall: Row


def summaries(marks: list[Marked]) -> list[Summary]:
    """One for each game, with its options."""
    games = defaultdict[str, list[Marked]](list)
    for mark in marks:
        games[f"{mark.task.env_id} {task_maker(mark.task.env_id, mark.task.options).settings()}"].append(mark)
    return list(map(_summary, games.values()))


def _summary(marks: list[Marked]) -> Summary:
    task = marks[0].task
    maker, usual = task_maker(task.env_id, task.options), task_maker(task.env_id, {}).settings()
    changed = [f"{name}={value}" for name, value in maker.settings().items() if value != usual[name]]
    rows = {
        difficulty: _row([mark for mark in marks if mark.task.difficulty == difficulty])
        for difficulty in sorted({mark.task.difficulty for mark in marks})
    }
    return Summary(", ".join([task.env_id, *changed]), maker.unit, rows, _row(marks))


def _row(marks: list[Marked]) -> Row:
    boards = defaultdict[str, list[Marked]](list)
    for mark in marks:
        boards[str(mark.task.board)].append(mark)
    scores = [fmean(mark.grade.score for mark in own) for own in boards.values()]
    solved = fmean(fmean(mark.grade.solved for mark in own) for own in boards.values())
    replies = sum(mark.grade is not NO_REPLY for mark in marks)
    # Marks from 0 to 1 vary no more than wins and losses do, so a share's interval holds for them too.
    return Row(len(boards), replies, solved, fmean(scores), *share_interval(sum(scores), len(scores)))


def _cells(name: object, row: Row) -> list[str]:
    counts = [str(name), f"{row.boards:,}", f"{row.replies:,}", f"{row.solved:.0%}"]
    bar = f"{'#' * round(row.score * BAR_WIDTH):.<{BAR_WIDTH}}"
    return [*counts, f"{row.score:.3f}", f"{row.low:.2f} to {row.high:.2f}", bar]


def report(marks: list[Marked]) -> str:
    blocks: list[Block] = []
    for summary in summaries(marks):
        heading = [
            f"Difficulty ({summary.unit})",
            "Boards",
            "Replies",
            "Solved",
            "Mark",
            "95% interval",
            f"0{1:>{BAR_WIDTH - 1}}",
        ]
        rows = [_cells(difficulty, row) for difficulty, row in summary.by_difficulty.items()]
        blocks += [summary.title, [heading, *rows, _cells("all", summary.overall)]]
    if reasons := Counter(_kind_of(mark.grade.error) for mark in marks if mark.grade.error):
        lines = [f"{count:>7,}  {reason}" for reason, count in reasons.most_common(MOST_REASONS)]
        blocks.append("\n".join(["The commonest failures:", *lines]))
    if missing := sum(mark.grade is NO_REPLY for mark in marks):
        blocks.append(f"Tasks with no reply, each of which counts as 0: {missing:,}.")
    return text(blocks)


def _kind_of(reason: str) -> str:
    """Without what differs from one reply to the next, and without a model's own words."""
    general = re.sub(r'(?<=what )".*" (?=means)|^".*" (?=may be)', "a word ", reason, flags=re.DOTALL)
    general = re.sub(r"^at move \d+, [^,]*, |;.*", "", general)
    general = re.sub(r".* off the board$", "a move leads off the board", general)
    return re.sub(r"\br\d+c\d+", "a cell", re.sub(r"\b\d[\d,]*\b", "N", general))[:LONGEST_REASON]
