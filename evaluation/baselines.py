"""An evaluation's episodes, and how random play and the expert do on them."""

import inspect
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.budget import Budget
from pocket_arcade.envs.core.game import Game, make_game
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.registry import listings
from pocket_arcade.envs.waiting import waiting
from pocket_arcade.evaluation.cache import cached
from pocket_arcade.evaluation.episodes import Played, play_policy
from pocket_arcade.evaluation.worlds import Stream, derive_seeds

EXPERT_RECORD, RECORD_FORMAT = "expert_returns.json", Format("expert returns")
# An expert is far slower than an agent, so it plays only the first episodes, and those get the score.
EXPERT_EPISODES = 100
FEW_EXPERT_EPISODES = 20  # where the score is a by-product, as at the end of training
_APPEARANCE = ("observation", "observation_size", "render_mode")


@dataclass(frozen=True)
class _Record:
    returns: dict[str, str]


def recorded_returns(env_id: str) -> Array | None:
    """The expert's returns on the first episodes of seed 0, with the id's own options."""
    path = listings()[env_id].spec.data_path(EXPERT_RECORD)
    words = RECORD_FORMAT.read(path, _Record).returns.get(env_id) if path else None
    return np.array(words.split(), float) if words else None


@dataclass(frozen=True)
class EpisodeSet:
    """The episodes that every agent meets. More of them only add to the list."""

    id: str
    options: dict[str, Any]
    count: int
    seed: int
    expert_episodes: int = EXPERT_EPISODES  # the most that the expert plays; its record may hold more
    expert_record: tuple[float, ...] = ()  # a protocol's, in place of the game's own

    @cached_property
    def seeds(self) -> list[int]:
        if Budget.counting():
            raise ValueError("a learner may not play the episodes of an evaluation; call task.report(policy)")
        return derive_seeds(self.seed, Stream.EVALUATION, self.count)

    @cached_property
    def game(self) -> Game[Any]:
        return make_game(
            self.id, {name: value for name, value in self.options.items() if name != "render_mode"}
        )

    @cached_property
    def rules(self) -> dict[str, Any]:
        """The options that make play differ from the id's own."""
        parameters = inspect.signature(type(self.game)).parameters
        usual = {name: parameter.default for name, parameter in parameters.items()} | listings()[
            self.id
        ].options
        return {
            name: value
            for name, value in self.options.items()
            if name not in _APPEARANCE
            and not (type(value) is type(usual.get(name)) and value == usual.get(name))
        }

    def first(self, count: int) -> "EpisodeSet":
        return self if count == self.count else replace(self, count=count)

    def play(
        self, policy: Policy, keep_actions: bool = False, threads: int = 1, quiet: bool = False
    ) -> Played:
        how: dict[str, Any] = {"keep_actions": keep_actions, "threads": threads}
        label = None if quiet else policy.name
        return play_policy(self.id, self.options, self.seeds, policy, self.seed, label=label, **how)

    def _returns(self, name: str, seeds: list[int]) -> Array:
        return play_policy(self.id, self.rules, seeds, Policy(name), self.seed, label=name).returns

    @cached_property
    def random_returns(self) -> Array:
        return self._returns("random", self.seeds)

    @cached_property
    def expert_returns(self) -> Array | None:
        """On the first of the episodes. None for a game that has no expert."""
        if self.game.spec.expert is None:
            return None
        recorded: Array | None = np.array(self.expert_record)
        if not self.expert_record and self.seed == 0 and not self.rules:
            recorded = recorded_returns(self.id)
        known = np.zeros(0) if recorded is None else recorded[: self.count]
        others = np.arange(len(known), min(self.count, self.expert_episodes))
        if not len(others):
            return known
        played = cached(self.game, "expert", self.id, self.rules, self.seed, others, self._play_expert)
        return np.concatenate([known, played])

    def _play_expert(self, episodes: Array) -> Array:
        line = (
            f"The expert is playing {len(episodes):,} of these episodes of {self.id}, to measure the score."
        )
        with waiting(line):
            return self._returns("expert", [self.seeds[episode] for episode in episodes])
