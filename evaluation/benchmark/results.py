"""What a benchmark found: a cell for each id and agent, and the aggregates over them."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.evaluation.benchmark import aggregates, tables
from pocket_arcade.evaluation.benchmark.aggregates import Interval, Runs
from pocket_arcade.evaluation.benchmark.entries import Entry, write_actions
from pocket_arcade.evaluation.benchmark.protocol import Protocol

if TYPE_CHECKING:
    from matplotlib.figure import Figure

THRESHOLDS = np.arange(0, 25) / 20


def _with_one_score(record: dict[str, Any]) -> dict[str, Any]:
    """In version 1, `score` had another definition than `benchmark_score`."""
    rows = [
        row | {"score": row["benchmark_score"], "earlier_score": row["score"]} if "score" in row else row
        for row in record["rows"]
    ]
    return record | {"rows": rows}


RESULTS_FORMAT, RESULTS_FILE = Format("benchmark results", (_with_one_score,)), "benchmark.json"


@dataclass(frozen=True)
class Cell:
    id: str
    agent: str
    summary: dict[str, Any] = field(default_factory=dict)  # its row; empty if no run played
    runs: Runs | None = None  # None where there is no score
    error: str | None = None  # why the first run that failed did so

    def row(self) -> dict[str, Any]:
        names = {"id": self.id, "agent": self.agent}
        if self.error is None:
            return self.summary | names if self.summary else names | {"missing": "it has no run on this id"}
        return self.summary | names | {"error" if self.summary else "missing": self.error}


class Benchmark:
    """What `benchmark` returns. It prints as a table, and a notebook shows the table and the chart."""

    def __init__(
        self, cells: list[Cell], protocol: Protocol, episodes: int, entries: Sequence[Entry] = ()
    ) -> None:
        self._cells, self._protocol = {(cell.agent, cell.id): cell for cell in cells}, protocol
        self.episodes, self._entries = episodes, entries
        self.ids = list(dict.fromkeys(cell.id for cell in cells))
        self._questions = {task: name for task in self.ids if (name := protocol.question_of(task))}
        references = {cell.agent for cell in cells if cell.summary.get("reference")}
        self.references = sorted(references, key=self._reference_order)
        own = list(dict.fromkeys(cell.agent for cell in cells if cell.agent not in references))
        self.agents = own + self.references
        scored = {env_id for agent in own or self.references for env_id in self._scored(agent)}
        self.ranked_ids = [env_id for env_id in self.ids if env_id in scored]

    def _reference_order(self, name: str) -> tuple[Any, ...]:
        return name == "expert", name != "heuristic", name

    def _scored(self, agent: str) -> dict[str, Runs]:
        if agent not in self.agents:
            raise ValueError(f"there is no agent {agent!r} here; choose from: {', '.join(self.agents)}")
        cells = (self._cells.get((agent, env_id)) for env_id in self.ids)
        return {cell.id: cell.runs for cell in cells if cell and cell.runs}

    def _method(self, agent: str, ids: Iterable[str] | None = None) -> list[Runs]:
        """Empty unless the agent has a score on each of the ids, since aggregates must be comparable."""
        scored = self._scored(agent)
        chosen = list(self.ranked_ids if ids is None else [ids] if isinstance(ids, str) else ids)
        tasks = {question: task for task, question in self._questions.items()}
        chosen = [tasks.get(name, name) for name in chosen]
        if unknown := [env_id for env_id in chosen if env_id not in self.ids]:
            raise ValueError(f"there is no id {unknown[0]!r} here; choose from: {', '.join(self.ids)}")
        return [scored[env_id] for env_id in chosen] if scored.keys() >= set(chosen) else []

    def scores(self, agent: str) -> dict[str, Array]:
        """For each id that the agent covers, the score of each of its runs."""
        return {env_id: runs.scores for env_id, runs in self._scored(agent).items()}

    def iqm(self, agent: str, ids: Iterable[str] | None = None) -> Interval | None:
        """The interquartile mean, as `(value, low, high)`. It is None if the agent lacks one of the `ids`.

        By default those are `ranked_ids`, on which at least one of your agents has a score.
        """
        method = self._method(agent, ids)
        return aggregates.interquartile_mean(method) if method else None

    def profile(self, agent: str, thresholds: Array = THRESHOLDS, ids: Iterable[str] | None = None) -> Array:
        """Three rows: the share of the agent's runs that score above each threshold, and its 95% band."""
        method = self._method(agent, ids)
        return aggregates.profile(method, np.asarray(thresholds)) if method else np.zeros((3, 0))

    def probability_of_improvement(self, agent: str, other: str) -> Interval | None:
        """The chance that a run of `agent` beats a run of `other`, on a random id that both cover."""
        if not (shared := self._shared_ids(agent, other)):
            return None
        return aggregates.probability_of_improvement(self._method(agent, shared), self._method(other, shared))

    def _shared_ids(self, agent: str, other: str) -> list[str]:
        theirs = self._scored(other)
        return [env_id for env_id in self.ranked_ids if env_id in self._scored(agent) and env_id in theirs]

    def _follows_protocol(self) -> bool:
        return self.episodes == self._protocol.episodes and self._protocol.scales.keys() >= set(
            self.ranked_ids
        )

    def _aggregate(self, agent: str) -> dict[str, Any]:
        method = self._method(agent)
        iqm, low, high = self.iqm(agent) or (None, None, None)
        drawn = sorted({"runs" if len(runs.scores) > 1 else "episodes" for runs in method})
        beats = {}
        for other in self.agents:
            if other != agent and (chance := self.probability_of_improvement(agent, other)):
                beats[other] = chance._asdict() | {"ids": self._shared_ids(agent, other)}
        return {
            "id": "all",
            "agent": agent,
            "iqm": iqm,
            "iqm_low": low,
            "iqm_high": high,
            "ids": self.ranked_ids if method else [],
            "interval_over": " and ".join(drawn),
            "protocol": self._protocol.version if self._follows_protocol() else None,
            "reference": agent in self.references,
            "probability_of_improvement": beats,
            "profile": dict(zip(map(str, THRESHOLDS), self.profile(agent)[0].tolist(), strict=False)),
        }

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """What `--json` prints: a dict per task and agent, then one per agent with the id "all"."""
        return self._rows()

    def _rows(self) -> list[dict[str, Any]]:
        cells = (self._cells.get((agent, env_id)) for env_id in self.ids for agent in self.agents)
        asked = {task: {"question": question} for task, question in self._questions.items()}
        rows = (cell.row() | asked.get(cell.id, {}) for cell in cells if cell)
        return [*rows, *map(self._aggregate, self.agents)]

    def chart(self) -> "Figure":
        """The interquartile means and the performance profiles. It needs matplotlib."""
        from pocket_arcade.evaluation.benchmark.chart import draw

        return draw({agent: self._method(agent) for agent in self.agents})

    def questions(self) -> "Figure":
        """Each agent's scores on the tasks that are questions of protocol 2. It needs matplotlib."""
        from pocket_arcade.evaluation.benchmark.question_chart import draw

        if not (asked := self._questions):
            raise ValueError("none of these tasks is a question of the protocol; protocol 2 has them")
        scored = {agent: self._scored(agent).items() for agent in self.agents}
        agents = {
            agent: {asked[task]: runs for task, runs in own if task in asked} for agent, own in scored.items()
        }
        rules = [name for name in ("heuristic", "expert") if name in self.references]
        return draw(list(asked.values()), agents, rules)

    def _question_pictures(self) -> dict[str, "Figure"]:
        return {"questions": self.questions()} if len(self._questions) > 1 else {}

    def _pictures(self) -> dict[str, "Figure"]:
        return self._question_pictures() | {"benchmark": self.chart()}

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the table, the JSON, the actions that `verify` replays and, with matplotlib, the chart."""
        out = Path(folder).expanduser()
        write_actions(out, self.episodes, self._entries)
        RESULTS_FORMAT.write(out / RESULTS_FILE, {"protocol": self._protocol.version, "rows": self.rows})
        self._write_pages(out, (".png",))

    def pages(self) -> dict[str, str]:
        """The text of each file that `save` writes for people, by its name."""
        return {"benchmark.md": tables.markdown("Benchmark", self._report())}

    def _write_pages(self, out: Path, suffixes: Sequence[str]) -> None:
        try:
            from pocket_arcade.evaluation.benchmark.figures import write_figure

            pictures = self._pictures()
        except ModuleNotFoundError:
            warnings.warn("the pictures are left out, since they need: pip install matplotlib", stacklevel=3)
            pictures = {}
        for (name, figure), suffix in product(pictures.items(), suffixes):
            write_figure(figure, out / f"{name}{suffix}")
        for name, page in self.pages().items():
            links = "".join(
                f"\n![{picture}]({picture}.png)\n" for picture in pictures if name.endswith(".md")
            )
            with replacing(out / name) as draft:
                draft.write_bytes((page + links).encode())

    def _report(self) -> list[tables.Block]:
        return tables.report(self.rows, self.episodes)

    def __repr__(self) -> str:
        return tables.text(self._report())

    def _repr_html_(self) -> str:
        try:
            from pocket_arcade.evaluation.benchmark.figures import as_html
        except ModuleNotFoundError:
            return tables.html(self._report())
        return tables.html(self._report()) + "".join(map(as_html, self._pictures().values()))
