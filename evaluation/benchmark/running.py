"""Plays each method on each task."""

from contextlib import closing
from typing import Any

from pocket_arcade.envs.core.options import refuse_unknown
from pocket_arcade.envs.registry import listings
from pocket_arcade.evaluation.benchmark.contest import Contest
from pocket_arcade.evaluation.benchmark.entries import Entry, reason_of
from pocket_arcade.evaluation.benchmark.methods import Method
from pocket_arcade.evaluation.benchmark.progress import Progress
from pocket_arcade.evaluation.benchmark.protocol import read_protocol
from pocket_arcade.evaluation.benchmark.results import Benchmark
from pocket_arcade.evaluation.benchmark.task_spec import FREE_OPTIONS, play_task, read_tasks


def _enter(contest: Contest, method: Method, options: dict[str, Any], raised: list[Exception]) -> Entry:
    runs, errors = [], []
    for policy in method.policies(contest.task):
        try:
            runs.append(play_task(contest.episodes, policy, options))
        except Exception as error:  # a user's code, model or weights can raise anything
            errors.append(reason_of(error))
            raised.append(error)
    return Entry(contest.task, method.name, runs, errors)


def run_benchmark(
    methods: list[Method],
    tasks: Any,
    episodes: int | None,
    version: int | None,
    references: bool,
    options: dict[str, Any],
) -> Benchmark:
    """With no tasks, it plays the ids of the protocol whose `version` is given, or else every id."""
    protocol = read_protocol(version)
    refuse_unknown("option of a benchmark", options, FREE_OPTIONS)
    if not (methods or references):
        raise ValueError("a benchmark needs an agent")
    chosen = read_tasks(tasks) or read_tasks(list(listings() if version is None else protocol.scales))
    count = protocol.episodes if episodes is None else episodes
    for method in methods:
        method.require_found(chosen)
    contests = {task.name: Contest(protocol, task, count) for task in chosen}
    entries: list[Entry] = []
    raised: list[Exception] = []
    cells = []
    with closing(Progress(len(chosen) * (1 + references))) as progress:
        for name, contest in contests.items():
            progress.begin(f"your agents on {name}" if methods else name)
            entries += (own := [_enter(contest, method, options, raised) for method in methods])
            cells += [contest.cell(entry) for entry in own]
        if methods and not any(
            entry.runs for entry in entries
        ):  # nothing is lost by showing an error in full
            raise (
                raised[0] if raised else ValueError(f"{methods[0].name} has no run on {', '.join(contests)}")
            )
        for name, contest in contests.items() if references else ():
            progress.begin(f"the references on {name}")
            entries += (ours := list(contest.references({method.name for method in methods})))
            cells += [contest.cell(entry) for entry in ours]
    return Benchmark(cells, protocol, count, entries)
