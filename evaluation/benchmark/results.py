"""What a benchmark found: a cell for each id and agent, and the aggregates over them."""

import json
import os
import warnings
import zlib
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
from pocket_arcade.evaluation.benchmark.aggregates import Interval, estimate
from pocket_arcade.evaluation.benchmark.protocol import Protocol

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESULTS_FORMAT = Format("benchmark results")
THRESHOLDS = np.arange(0, 25) / 20


@dataclass(frozen=True)
class Cell:
    id: str
    agent: str
    reference: bool = False
    summary: dict[str, Any] = field(default_factory=dict)  # `eval`'s keys
    runs: int = 0
    episode_scores: list[Array] = field(default_factory=list)  # of each run; none where there is no expert
    error: Exception | None = None  # why the agent, or one of its runs, does not fit

    @property
    def run_scores(self) -> Array:
        # Rounding lets equal play tie, in whatever order its scores were added up.
        return np.array([run.mean() for run in self.episode_scores]).round(12)

    @cached_property
    def samples(self) -> Array:
        """Each cell has draws of its own, so no interval depends on who else takes part."""
        chance = np.random.default_rng(zlib.crc32(f"{self.id} {self.agent}".encode()))
        return aggregates.resampled(self.episode_scores, chance).round(12)

    @property
    def reason(self) -> str:
        if self.error is None:
            return "it has no run on this id"
        return " ".join(f"{type(self.error).__name__}: {self.error}".split()[not is_marked(self.error) :])

    def row(self) -> dict[str, Any]:
        if not self.runs:
            return {"id": self.id, "agent": self.agent, "missing": self.reason}
        scores = self.run_scores
        return self.summary | {
            "benchmark_score": float(scores.mean()) if len(scores) else None,
            "runs": self.runs,
            "run_scores": scores.tolist(),
            "reference": self.reference,
        }


class Benchmark:
    """What `benchmark` returns. It prints as a table, and a notebook shows the table and the chart."""

    def __init__(self, cells: list[Cell], protocol: Protocol, episodes: int) -> None:
        self._cells, self._protocol = {(cell.agent, cell.id): cell for cell in cells}, protocol
        self.episodes = episodes
        self.ids = list(dict.fromkeys(cell.id for cell in cells))
        names = dict.fromkeys(cell.agent for cell in cells)
        self.references = sorted({cell.agent for cell in cells if cell.reference}, key=_reference_order)
        self.agents = [name for name in names if name not in self.references] + self.references

    def _scored(self, agent: str) -> dict[str, Cell]:
        if agent not in self.agents:
            raise ValueError(f"there is no agent {agent!r} here; choose from: {', '.join(self.agents)}")
        cells = (self._cells.get((agent, env_id)) for env_id in self.ids)
        return {cell.id: cell for cell in cells if cell and cell.episode_scores}

    def scores(self, agent: str) -> dict[str, Array]:
        """For each id that the agent covers, the benchmark score of each of its runs."""
        return {env_id: cell.run_scores for env_id, cell in self._scored(agent).items()}

    def iqm(self, agent: str) -> Interval | None:
        """The interquartile mean of the agent's scores, as `(value, low, high)` with a 95% interval."""
        cells = self._scored(agent).values()
        if not cells:
            return None
        value = aggregates.interquartile_mean([cell.run_scores for cell in cells])
        return estimate(value, aggregates.interquartile_mean([cell.samples for cell in cells]))

    def profile(self, agent: str, thresholds: Array = THRESHOLDS) -> Array:
        """Three rows: the share of the agent's runs that score above each threshold, and its 95% band."""
        cells, thresholds = self._scored(agent).values(), np.asarray(thresholds)
        if not cells:
            return np.zeros((3, 0))
        band = np.percentile(aggregates.profile([cell.samples for cell in cells], thresholds), [2.5, 97.5], 0)
        return np.vstack([aggregates.profile([cell.run_scores for cell in cells], thresholds), band])

    def probability_of_improvement(self, agent: str, other: str) -> Interval | None:
        """The chance that a run of `agent` beats a run of `other`, on a random id that both cover."""
        shared = self._shared_ids(agent, other)
        if not shared:
            return None
        sides = [[self._cells[name, env_id] for env_id in shared] for name in (agent, other)]
        value = aggregates.probability_of_improvement(*([cell.run_scores for cell in side] for side in sides))
        samples = aggregates.probability_of_improvement(*([cell.samples for cell in side] for side in sides))
        return estimate(value, samples)

    def _shared_ids(self, agent: str, other: str) -> list[str]:
        return [env_id for env_id in self._scored(agent) if env_id in self._scored(other)]

    def _aggregate(self, agent: str) -> dict[str, Any]:
        cells = self._scored(agent)
        iqm, low, high = self.iqm(agent) or (None, None, None)
        drawn = sorted({"runs" if cell.runs > 1 else "episodes" for cell in cells.values()})
        beats = {}
        for other in self.agents:
            if other != agent and (chance := self.probability_of_improvement(agent, other)):
                beats[other] = chance._asdict() | {"ids": self._shared_ids(agent, other)}
        follows = self.episodes == self._protocol.episodes and cells.keys() <= self._protocol.scales.keys()
        return {
            "id": "all",
            "agent": agent,
            "iqm": iqm,
            "iqm_low": low,
            "iqm_high": high,
            "ids": list(cells),
            "interval_over": " and ".join(drawn),
            "protocol": self._protocol.version if follows else None,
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

        return draw(self)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes `benchmark.md`, `benchmark.json` and, where matplotlib is installed, `benchmark.png`."""
        out, page = Path(folder).expanduser(), tables.markdown(self._report())
        with replacing(out / "benchmark.json") as draft:
            record = RESULTS_FORMAT.stamped({"protocol": self._protocol.version, "rows": self.rows})
            draft.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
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
        partial = [cell for cell in self._cells.values() if cell.runs and cell.error]
        notes = [f"Some runs of {cell.agent} are left out on {cell.id}: {cell.reason}" for cell in partial]
        return [*tables.report(self.rows, self.ids, self.episodes), *notes]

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
