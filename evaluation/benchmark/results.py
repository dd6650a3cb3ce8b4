"""What a benchmark found: a cell for each id and agent, and the aggregates over them."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pocket_arcade.agents.policies.users_code import is_marked
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.evaluation.benchmark import aggregates, tables
from pocket_arcade.evaluation.benchmark.aggregates import Interval, Runs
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


RESULTS_FORMAT = Format("benchmark results", (_with_one_score,))


@dataclass(frozen=True)
class Cell:
    id: str
    agent: str
    summary: dict[str, Any] = field(default_factory=dict)  # its row; empty if no run played
    runs: Runs | None = None  # None where there is no score
    error: Exception | None = None  # the first that a run failed with

    def row(self) -> dict[str, Any]:
        names = {"id": self.id, "agent": self.agent}
        if self.error is None:
            return self.summary | names if self.summary else names | {"missing": "it has no run on this id"}
        is_ours = isinstance(self.error, ValueError) and not is_marked(self.error)
        reason = " ".join(f"{type(self.error).__name__}: {self.error}".split()[is_ours:])
        return self.summary | names | {"error" if self.summary else "missing": reason}


class Benchmark:
    """What `benchmark` returns. It prints as a table, and a notebook shows the table and the chart."""

    def __init__(self, cells: list[Cell], protocol: Protocol, episodes: int) -> None:
        self._cells, self._protocol = {(cell.agent, cell.id): cell for cell in cells}, protocol
        self.episodes = episodes
        self.ids = list(dict.fromkeys(cell.id for cell in cells))
        references = {cell.agent for cell in cells if cell.summary.get("reference")}
        self.references = sorted(references, key=_reference_order)
        own = list(dict.fromkeys(cell.agent for cell in cells if cell.agent not in references))
        self.agents = own + self.references
        scored = {env_id for agent in own or self.references for env_id in self._scored(agent)}
        self.ranked_ids = [env_id for env_id in self.ids if env_id in scored]

    def _scored(self, agent: str) -> dict[str, Runs]:
        if agent not in self.agents:
            raise ValueError(f"there is no agent {agent!r} here; choose from: {', '.join(self.agents)}")
        cells = (self._cells.get((agent, env_id)) for env_id in self.ids)
        return {cell.id: cell.runs for cell in cells if cell and cell.runs}

    def _method(self, agent: str, ids: Iterable[str] | None = None) -> list[Runs]:
        """Empty unless the agent has a score on each of the ids, since aggregates must be comparable."""
        scored = self._scored(agent)
        chosen = list(self.ranked_ids if ids is None else [ids] if isinstance(ids, str) else ids)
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

    def _aggregate(self, agent: str) -> dict[str, Any]:
        method = self._method(agent)
        iqm, low, high = self.iqm(agent) or (None, None, None)
        drawn = sorted({"runs" if len(runs.scores) > 1 else "episodes" for runs in method})
        beats = {}
        for other in self.agents:
            if other != agent and (chance := self.probability_of_improvement(agent, other)):
                beats[other] = chance._asdict() | {"ids": self._shared_ids(agent, other)}
        protocol = self._protocol
        follows = self.episodes == protocol.episodes and protocol.scales.keys() >= set(self.ranked_ids)
        return {
            "id": "all",
            "agent": agent,
            "iqm": iqm,
            "iqm_low": low,
            "iqm_high": high,
            "ids": self.ranked_ids if method else [],
            "interval_over": " and ".join(drawn),
            "protocol": protocol.version if follows else None,
            "reference": agent in self.references,
            "probability_of_improvement": beats,
            "profile": dict(zip(map(str, THRESHOLDS), self.profile(agent)[0].tolist(), strict=False)),
        }

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """What `benchmark --json` prints: a dict per id and agent, then one per agent with the id "all"."""
        cells = (self._cells.get((agent, env_id)) for env_id in self.ids for agent in self.agents)
        return [*(cell.row() for cell in cells if cell), *map(self._aggregate, self.agents)]

    def chart(self) -> "Figure":
        """The interquartile means and the performance profiles. It needs matplotlib."""
        from pocket_arcade.evaluation.benchmark.chart import draw

        return draw({agent: method for agent in self.agents if (method := self._method(agent))})

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes `benchmark.md`, `benchmark.json` and, where matplotlib is installed, `benchmark.png`."""
        out, page = Path(folder).expanduser(), tables.markdown(self._report())
        RESULTS_FORMAT.write(out / "benchmark.json", {"protocol": self._protocol.version, "rows": self.rows})
        try:
            figure = self.chart()
        except ModuleNotFoundError:
            warnings.warn("the chart is left out, since it needs: pip install matplotlib", stacklevel=2)
        else:
            with replacing(out / "benchmark.png") as draft:
                figure.savefig(draft)
            page += "\n![Interquartile means and performance profiles](benchmark.png)\n"
        with replacing(out / "benchmark.md") as draft:
            draft.write_text(page, encoding="utf-8")

    def _report(self) -> list[tables.Block]:
        return tables.report(self.rows, self.episodes)

    def __repr__(self) -> str:
        return tables.text(self._report())

    def _repr_html_(self) -> str:
        try:
            from pocket_arcade.evaluation.benchmark.chart import as_html
        except ModuleNotFoundError:
            return tables.html(self._report())
        return tables.html(self._report()) + as_html(self.chart())


def _reference_order(name: str) -> tuple[bool, bool, str]:
    return name == "expert", name != "heuristic", name
