"""What a study found: a benchmark of its runs, with their steps, seconds and curves."""

import csv
import io
import json
import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from pocket_arcade.envs.core.options import choice
from pocket_arcade.evaluation.benchmark import tables
from pocket_arcade.evaluation.benchmark.contest import Contest
from pocket_arcade.evaluation.benchmark.entries import Entry
from pocket_arcade.evaluation.benchmark.protocol import read_protocol
from pocket_arcade.evaluation.benchmark.results import Benchmark
from pocket_arcade.evaluation.study.curves import RunCurve, overall_curve, task_curve
from pocket_arcade.evaluation.study.folder import (
    RESULT_FILE,
    RESULT_FORMAT,
    STUDY_FILE,
    STUDY_FORMAT,
    Design,
    RunKey,
    RunResult,
    StoredStudy,
    read_result,
)
from pocket_arcade.evaluation.study.references import Reference, references_for, write_references

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TOTALS = 3  # the table's rows for the IQM


class Study(Benchmark):
    """What `study` returns. It is a benchmark of the learners, beside the references."""

    def __init__(
        self, design: Design, results: Mapping[RunKey, RunResult], trained: list[Reference] | None = None
    ) -> None:
        self.steps, self._design, self._results = design.steps, design, results
        self._trained = references_for(design) if trained is None else trained
        self._learners = list(dict.fromkeys([*design.learners, *(one.learner for one in self._trained)]))
        self._runs: dict[tuple[str, str], list[RunResult]] = defaultdict(list)
        for key in sorted(results):
            self._runs[key.learner, key.task].append(results[key])
        self._curves: dict[tuple[str, str], list[RunCurve]] = {}
        protocol, cells = read_protocol(design.protocol), []
        for task in design.tasks:
            scale = (contest := Contest(protocol, task, design.episodes)).validation_scale()
            for learner in design.learners:
                runs = self._runs[learner, task.name]
                tests, errors = [run.test.played() for run in runs if run.test], [run.error for run in runs]
                cells.append(contest.cell(Entry(task, learner, tests, list(filter(None, errors)))))
                self._curves[learner, task.name] = [RunCurve.of(run, scale) for run in runs if run.test]
            for one in (one for one in self._trained if one.task == task.name):
                entry = Entry(task, one.learner, [run.played() for run in one.runs], reference=True)
                cells.append(contest.cell(entry, is_trained=True))
                self._curves[one.learner, task.name] = [run.run_curve() for run in one.runs]
            # The shipped agents had other budgets, and designed features.
            cells += map(contest.cell, contest.references(design.learners, shipped=False))
        super().__init__(cells, protocol, design.episodes)
        self.machines = list(
            {json.dumps(run.machine): run.machine for run in results.values() if run.machine}.values()
        )

    def _reference_order(self, name: str) -> tuple[Any, ...]:
        """Those with curves come first, so that each has the same colour in all the pictures."""
        return [*self._learners, "heuristic", "expert"].index(name), name

    def _follows_protocol(self) -> bool:
        return super()._follows_protocol() and self.steps in self._protocol.budgets

    def _rows(self) -> list[dict[str, Any]]:
        return [row | self._training(row["agent"], row["id"]) for row in super()._rows()]

    def _training(self, agent: str, task: str) -> dict[str, Any]:
        """What a row gains. The steps and the seconds are those of a mean run that did not fail."""
        tasks = self.ranked_ids if task == "all" else [task]
        curves = [self._curves.get((agent, name), []) for name in tasks]
        whole, due = [run for runs in curves for run in runs], self._design.due_steps()
        added: dict[str, Any] = {
            "steps": round(fmean(run.steps[-1] for run in whole)) if whole else None,
            "seconds": fmean(run.seconds[-1] for run in whole) if whole else None,
            "curve": overall_curve(curves, due) if task == "all" else task_curve(curves[0], due),
        }
        if task != "all" and (scored := self._scored(agent).get(task)):
            added["score_ci95"] = scored.half_width()
        if failed := [run for run in self._runs.get((agent, task), ()) if not run.test]:
            added["traceback"] = failed[0].traceback
        return added

    def curves(self, by: str = "steps") -> "Figure":
        """The learning curves, by "steps" or by "seconds". It needs matplotlib."""
        from pocket_arcade.evaluation.study.chart import AXES, draw

        found = {(row["agent"], row["id"]): row["curve"] for row in self.rows}
        titles = {task: tuple(task.split(" ", 1)) for task in self.ids}
        titles |= {task: (question, titles[task][0]) for task, question in self._questions.items()}
        if len(self.ranked_ids) > 1:
            titles["all"] = (f"Interquartile mean of {len(self.ranked_ids)} tasks",)
        panels = {
            title: [found.get((learner, task), []) for learner in self._learners]
            for task, title in titles.items()
        }
        return draw(self._learners, panels, choice("by", by, AXES))

    def _pictures(self) -> dict[str, "Figure"]:
        return self._question_pictures() | {
            "curves_steps": self.curves(),
            "curves_seconds": self.curves("seconds"),
            "profile": self.chart(),
        }

    def _report(self) -> list[tables.Block]:
        _, scores, *others = super()._report()
        seeds = " or ".join(map(str, sorted(set(self._design.learners.values()))))
        title = (
            f"Scores with a budget of {self.steps:,} steps, over {seeds} seed{'s' * (seeds != '1')} and "
            f"{self.episodes:,} test episode{'s' * (self.episodes != 1)}, with 95% intervals. "
            "The expert scores 1."
        )
        costs = [["Mean run of", "Steps", "Processor seconds"]] + [
            [row["agent"], f"{row['steps']:,}", f"{row['seconds']:,.1f}"]
            for row in self.rows
            if row["id"] == "all" and row["steps"] is not None
        ]
        return [title, scores, *[costs] * (len(costs) > 1), *others, *self._origins()]

    def _origins(self) -> list[str]:
        seeds = defaultdict(list)
        for one in self._trained:
            seeds[one.learner].append(len(one.runs))
        names = ", ".join(f"{name} (seeds: {span(counts)})" for name, counts in seeds.items())
        processors = " and ".join(sorted({one.processor for one in self._trained}))
        return [f"These references were trained beforehand, on {processors}: {names}."] * bool(seeds)

    def pages(self) -> dict[str, str]:
        title, scores, *_ = blocks = self._report()
        assert isinstance(title, str) and not isinstance(scores, str)
        for machine in self.machines:
            blocks.append("Trained with " + ", ".join(" ".join(fact) for fact in machine.items()) + ".")
        page = tables.markdown("Study", blocks)
        for text in dict.fromkeys(row["traceback"] for row in self.rows if row.get("traceback")):
            page += "\n" + textwrap.indent("\n".join(text.splitlines()), "    ") + "\n"
        points = [
            {"id": row["id"], "agent": row["agent"], **point} for row in self.rows for point in row["curve"]
        ]
        return {
            "study.md": page,
            "study.tex": tables.latex(title, scores, _TOTALS),
            "rows.csv": _csv(
                [{key: value for key, value in row.items() if key != "curve"} for row in self.rows]
            ),
            "curves.csv": _csv(points),
        }

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the tables, the rows, the pictures, and each run's actions, which `verify` replays."""
        out = Path(folder).expanduser()
        stored = replace(self._design, tasks=[task.stored(out) for task in self._design.tasks])
        for key, place in self._design.runs():
            if read_result(out / place) != self._results[key]:
                RESULT_FORMAT.write(out / place / RESULT_FILE, self._results[key])
        write_references(out, self._trained)
        STUDY_FORMAT.write(
            out / STUDY_FILE, StoredStudy(version("pocket-arcade"), stored, self.machines, self.rows)
        )
        self._write_pages(out, (".png", ".pdf"))


def span(counts: list[int]) -> str:
    return " to ".join(map(str, sorted({min(counts), max(counts)})))


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    is_formula = isinstance(value, str) and re.match(r"\s*[=+@-]", value)
    return f"'{value}" if is_formula else value


def _csv(rows: list[dict[str, Any]]) -> str:
    """Without the byte order mark, Excel would misread names that are not ASCII."""
    writer = csv.DictWriter(
        text := io.StringIO(), list({key: None for row in [{"id": 0, "agent": 0}, *rows] for key in row})
    )
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return "\N{BYTE ORDER MARK}" + text.getvalue()
