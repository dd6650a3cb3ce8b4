"""The expert and the shipped agents, whose episodes are on record since some take minutes to play."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from pocket_arcade.agents.policies.card import BEST_FILE
from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.agents.policies.expert_agent import ExpertAgent
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.benchmark.protocol import as_text, data_folder, numbers
from pocket_arcade.evaluation.episodes import Played
from pocket_arcade.evaluation.scale import measure_of

REFERENCES_FORMAT = Format("benchmark references")


def weights_digest(folder: Path) -> str:
    """Of the tensors alone. A safetensors file begins with the length of its header."""
    with (folder / BEST_FILE).open("rb") as file:
        file.read(min(int.from_bytes(file.read(8), "little"), MEGABYTE))
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@dataclass(frozen=True)
class RecordedPlay:
    weights: str  # the digest of those that played
    returns: str
    lengths: str
    successes: str | None
    play: str
    memory: str

    @classmethod
    def of(cls, weights: str, played: Played) -> "RecordedPlay":
        won = None if played.successes is None else as_text(played.successes)
        return cls(weights, as_text(played.returns), as_text(played.lengths), won, played.play, played.memory)

    def first(self, count: int) -> Played:
        won = None if self.successes is None else numbers(self.successes)[:count].astype(bool)
        return Played(
            numbers(self.returns)[:count], numbers(self.lengths)[:count], won, [], self.play, self.memory
        )


@dataclass(frozen=True)
class References:
    seed: int
    agents: dict[str, dict[str, RecordedPlay]]  # by id and name


def references_path() -> Path:
    return data_folder() / "shipped_agents.json"


@cache
def read_references() -> References:
    return REFERENCES_FORMAT.read(references_path(), References)


def recorded_play(name: str, episodes: EpisodeSet) -> Played | None:
    """A shipped agent's first episodes, unless the record has too few, or is of other weights."""
    references = read_references()
    record = references.agents.get(episodes.id, {}).get(name) if episodes.seed == references.seed else None
    current = record is not None and record.weights == weights_digest(shipped_agents(episodes.id)[name])
    played = record.first(episodes.count) if record and current else None
    return played if played and len(played.returns) == episodes.count else None


def expert_play(episodes: EpisodeSet) -> Played | None:
    """Only the expert's returns are on record. They give its lengths where a return is minus the moves."""
    returns = episodes.expert_returns
    if returns is None:
        return None
    by_moves = measure_of(episodes.id) == "moves"
    lengths = -returns if by_moves else np.full(len(returns), np.nan)
    successes = lengths < episodes.game.max_steps if by_moves else None
    return Played(returns, lengths, successes, [], ExpertAgent.play, ExpertAgent.memory)
