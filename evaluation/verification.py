"""Replays the actions that a benchmark or a study stored, and works out every figure again."""

import math
import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from pocket_arcade.envs.files.reading import read_text
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.benchmark.contest import Contest
from pocket_arcade.evaluation.benchmark.entries import (
    ACTIONS_FILE,
    ACTIONS_FORMAT,
    MAX_MEGABYTES,
    Entry,
    StoredActions,
    StoredPlay,
)
from pocket_arcade.evaluation.benchmark.protocol import read_protocol
from pocket_arcade.evaluation.benchmark.results import RESULTS_FILE, RESULTS_FORMAT, Benchmark
from pocket_arcade.evaluation.episodes import WORLDS_AT_ONCE, Replay
from pocket_arcade.evaluation.study.folder import STUDY_FILE, Design, holds_study, read_result, read_study
from pocket_arcade.evaluation.study.references import Reference, read_references, references_for
from pocket_arcade.evaluation.study.results import Study

TOLERANCE = 1e-9  # another processor may add up in another order
_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


@dataclass
class Verdict:
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    episodes: int = 0  # that were replayed
    figures: int = 0  # that were compared
    unfinished: int = 0


@dataclass(frozen=True)
class _StoredRows:
    protocol: int
    rows: list[dict[str, Any]]


def _replay(episodes: EpisodeSet, stored: StoredPlay, verdict: Verdict) -> None:
    """Raises unless the actions give the stored results."""
    played, game = stored.played(), episodes.game
    if len(played.returns) != episodes.count:
        raise ValueError(f"it has {len(played.returns):,} episodes, and not {episodes.count:,}")
    if played.lengths.max() > game.max_steps or (played.successes is not None) != game.can_be_won:
        raise ValueError("its episodes do not fit the game")
    if not (played.idle_returns <= 0).all():
        raise ValueError("it claims a reward for steps that had no action")
    for first in range(0, episodes.count, WORLDS_AT_ONCE):
        some = slice(first, first + WORLDS_AT_ONCE)
        replay = Replay(episodes.id, episodes.rules, episodes.seeds[some], played.actions[some])
        for _ in replay.steps():
            pass
        state = replay.batch.state.episodes
        columns = {
            "return": (replay.returns + played.idle_returns[some], played.returns[some]),
            "length": (state.steps, played.lengths[some]),
            "success": (state.success, state.success if played.successes is None else played.successes[some]),
        }
        for name, (found, claimed) in columns.items():
            for wrong in np.flatnonzero(~np.isclose(found, claimed, TOLERANCE, TOLERANCE)):
                raise ValueError(
                    f"episode {first + wrong} has the {name} {found[wrong]}, and not {claimed[wrong]}"
                )
        verdict.episodes += len(replay.lengths)
        verdict.unfinished += int(np.count_nonzero(~replay.batch.ended()))


def _check(place: object, episodes: EpisodeSet, stored: StoredPlay, verdict: Verdict) -> None:
    try:
        _replay(episodes, stored, verdict)
    except ValueError as error:
        verdict.differences.append(f"{place}: {error}")


def _replay_benchmark(folder: Path, verdict: Verdict) -> tuple[Benchmark | None, list[dict[str, Any]], str]:
    claimed = RESULTS_FORMAT.read(folder / RESULTS_FILE, _StoredRows, MAX_MEGABYTES)
    if not (folder / ACTIONS_FILE).exists():
        raise ValueError(
            f"{folder} has no stored actions ({ACTIONS_FILE}), so it cannot be verified. "
            "Release 0.2.0 stored none; run the benchmark again"
        )
    stored, protocol = (
        ACTIONS_FORMAT.read(folder / ACTIONS_FILE, StoredActions, MAX_MEGABYTES),
        read_protocol(claimed.protocol),
    )
    tasks = {entry.task.name: entry.task for entry in stored.entries}
    contests = {name: Contest(protocol, task.opened(folder), stored.episodes) for name, task in tasks.items()}
    cells = []
    for entry in stored.entries:
        contest = contests[entry.task.name]
        for number, run in enumerate(entry.runs, 1):
            _check(f"{entry.agent} on {entry.task.name}, run {number}", contest.episodes, run, verdict)
        if not verdict.differences:
            recorded = contest.recorded(entry.agent) if entry.reference and not entry.runs else None
            runs = [recorded] if recorded else [run.played() for run in entry.runs]
            cells.append(contest.cell(Entry(contest.task, entry.agent, runs, entry.errors, entry.reference)))
    return (
        None if verdict.differences else Benchmark(cells, protocol, stored.episodes),
        claimed.rows,
        stored.release,
    )


def _checked_references(folder: Path, design: Design, release: str, verdict: Verdict) -> list[Reference]:
    """They have no actions, so the folder's copy is compared with the package's."""
    stored = read_references(folder)
    if stored == references_for(design):
        verdict.notes += ["The references are those that come with the package."] * bool(stored)
    elif release == version("pocket-arcade"):
        verdict.differences.append("its references are not those that come with the package")
    else:
        verdict.notes.append(f"Its references are not ours, and only release {release} can confirm them.")
    return stored


def _replay_study(folder: Path, verdict: Verdict) -> tuple[Benchmark | None, list[dict[str, Any]], str]:
    stored = read_study(folder)
    if not stored.rows:
        raise ValueError(f"the study in {folder} has not finished; the command that began it goes on with it")
    design, results = replace(stored.design, tasks=[task.opened(folder) for task in stored.design.tasks]), {}
    episodes = {task.name: (design.test(task), design.validation(task)) for task in design.tasks}
    for key, place in design.runs():
        if (run := read_result(folder / place)) is None or bool(run.test and run.curve) == bool(run.error):
            verdict.differences.append(f"{key}: its result in {place} is missing, or not whole")
            continue
        results[key], (test, validation) = run, episodes[key.task]
        if max([run.steps, *(point.steps for point in run.curve)]) > design.steps:
            verdict.differences.append(f"{key}: it took more than the budget of {design.steps:,} steps")
        if run.test:
            _check(key, test, run.test, verdict)
        for point in run.curve:
            _check(f"{key}, after {point.steps:,} steps", validation, point.validation, verdict)
    verdict.notes.append("Training is not replayed, so its steps and seconds are as each run stored them.")
    references = _checked_references(folder, design, stored.release, verdict)
    return None if verdict.differences else Study(design, results, references), stored.rows, stored.release


def _pairs(place: str, found: Any, claimed: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each plain value of two nested ones."""
    if isinstance(found, dict) and isinstance(claimed, dict):
        for key in found | claimed:
            yield from _pairs(f"{place}, {key}", found.get(key, "nothing"), claimed.get(key, "nothing"))
    elif isinstance(found, list) and isinstance(claimed, list) and len(found) == len(claimed):
        for number, pair in enumerate(zip(found, claimed, strict=True)):
            yield from _pairs(f"{place}[{number}]", *pair)
    else:
        yield place, found, claimed


def _compare_rows(rows: list[dict[str, Any]], claimed: list[dict[str, Any]], verdict: Verdict) -> None:
    if len(rows) != len(claimed):
        verdict.differences.append(f"the actions give {len(rows)} rows, and not {len(claimed)}")
        return
    for row, stored in zip(rows, claimed, strict=True):
        for place, found, claim in _pairs(f"{row['agent']} on {row['id']}", row, stored):
            are_numbers = all(isinstance(value, int | float) for value in (found, claim))
            verdict.figures += are_numbers
            if not (math.isclose(found, claim, abs_tol=TOLERANCE) if are_numbers else found == claim):
                verdict.differences.append(
                    f"{place}: it is {reprlib.repr(found)}, and not {reprlib.repr(claim)}"
                )


def _compare_pages(folder: Path, pages: dict[str, str], verdict: Verdict) -> None:
    """By their numbers alone, since words and line ends may change."""
    for name, page in pages.items():
        if (folder / name).exists():
            numbers = zip_longest(
                *map(_NUMBER.findall, (page, read_text(folder / name, MAX_MEGABYTES))), fillvalue="nothing"
            )
            if wrong := next((pair for pair in numbers if pair[0] != pair[1]), None):
                verdict.differences.append(f"{name}: it has {wrong[1]} where the rows give {wrong[0]}")


def verify(folder: Path) -> Verdict:
    """It runs no code that the folder holds or names."""
    kinds = [_replay_study] * holds_study(folder) + [_replay_benchmark] * (folder / RESULTS_FILE).exists()
    if not kinds:
        raise ValueError(
            f"{folder} holds neither {STUDY_FILE} nor {RESULTS_FILE}; name the folder of an --out"
        )
    verdict = Verdict()
    for replay in kinds:
        table, claimed, release = replay(folder, verdict)
        if table is not None:
            _compare_rows(table.rows, claimed, verdict)
        if table is not None and not verdict.differences:
            table.rows = claimed  # so that a figure is rounded as it was
            _compare_pages(folder, table.pages(), verdict)
        if release != version("pocket-arcade"):
            verdict.notes.append(
                f"Release {release} wrote this. Its experts and agents may play otherwise than ours."
            )
    if verdict.unfinished:
        verdict.notes.append(
            f"{verdict.unfinished:,} episodes stop before the game's end, as a wrapper can make them."
        )
    return verdict
