"""The agent that `--algo search` trains. It plans with its network, and follows a plan while that holds."""

import copy
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pocket_arcade.agents.aids.features import GeneralFeatures
from pocket_arcade.agents.networks.colors import ColorConvolution
from pocket_arcade.agents.networks.layers import Network
from pocket_arcade.agents.planning.search import MAX_BUDGET, NONE, search
from pocket_arcade.agents.policies.base import AnyEnv
from pocket_arcade.agents.policies.card import Card
from pocket_arcade.agents.policies.learned import NetworkAgent
from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.search_states import States, hash_rows
from pocket_arcade.envs.core.simulator import Simulator
from pocket_arcade.envs.core.state import Array, join_worlds
from pocket_arcade.envs.core.two_player import TwoPlayerGame

INPUTS_PER_PASS, FEWEST_PER_PASS = 2**18, 32  # so that they stay in the processor's cache


class PlayersSimulator(Simulator):
    """A simulator that knows no more than a player does. A script takes the place of an opposing policy."""

    def __init__(self, game: Game[Any]) -> None:
        if isinstance(game, TwoPlayerGame):
            game = copy.copy(game)
            game.opponent = None
        self._simulate(game)

    def present(self, real: Sequence[Any], seeds: Array) -> States:
        """The worlds of real states, with the futures of the seeds, and a guess at what is hidden."""
        return States(self._batch, join_worlds(real)).with_futures(seeds)


def layers_for(features: GeneralFeatures[Any], layers: list[int]) -> Network:
    """All the tiles in a cursor's view change with each move, so a wide view makes a value rough."""
    return features.network(layers, view=((-1, 0), (0, -1), (0, 1), (1, 0)))


class PlanningNetwork(Network):
    """A general network, with the units that turn its scores and its value into rewards."""

    units: Array

    def __init__(self, features: GeneralFeatures[Any], layers: list[int]) -> None:
        self._features, self.layers, self.shapes = features, layers_for(features, layers), {"units": (2,)}

    @property
    def temperature(self) -> float:
        """What a score of 1 stands for."""
        return float(self.units[0])

    @property
    def value_unit(self) -> float:
        return float(self.units[1])

    def __call__(self, inputs: Array) -> Array:
        outputs: Array = self.layers(inputs.astype(np.float32, copy=False))
        return outputs

    def _observations(self, states: States) -> Iterator[tuple[Array, Array]]:
        """With their masks, a few at a time."""
        size = max(INPUTS_PER_PASS // math.prod(self._features.shape), FEWEST_PER_PASS)
        for first in range(0, len(states), size):
            some = states[first : first + size]
            yield some.observation, some.action_mask

    def values(self, states: States) -> Array:
        """The inputs have no mask, so a network that scores each legal action apart skips that work."""
        outputs = [self(self._features.inputs(shown, shown)) for shown, _ in self._observations(states)]
        values: Array = np.concatenate([part[:, -1] for part in outputs]) * self.value_unit
        return values

    def scores_and_values(self, states: States) -> tuple[Array, Array]:
        parts = (self._features.encode(shown, shown, masks) for shown, masks in self._observations(states))
        outputs = np.concatenate([self(part.inputs) for part in parts])
        return outputs[:, :-1] * self.temperature, outputs[:, -1] * self.value_unit

    def judges(self) -> dict[str, Any]:
        """For `search`. Where scores are work of their own, only the states that it expands get them."""
        if isinstance(self.layers, ColorConvolution):
            return {"value": self.values, "policy": lambda states: self.scores_and_values(states)[0]}
        return {"value": self.scores_and_values}


class SearchAgent(NetworkAgent):
    """With no budget it plays its policy. Otherwise it reads the game's state, but not the future in it."""

    network: PlanningNetwork

    def __init__(self, env: AnyEnv, card: Card, seed: int | None) -> None:
        super().__init__(env, card, seed)
        if card.search is None or not isinstance(self._features, GeneralFeatures):
            raise ValueError("an agent that plans needs the general network, and its search on the card")
        self._discounts: dict[str, Any] = {
            "gamma": card.search.gamma,
            "chance_gamma": card.search.chance_gamma,
        }
        self._simulator = PlayersSimulator(self._game)
        self.network = PlanningNetwork(self._features, card.layers)
        self.use_budget(card.search.budget)

    def use_budget(self, budget: int) -> None:
        self._budget = whole_number("budget", budget, 0, MAX_BUDGET)
        self.play = "greedy" if budget else self._card.play
        self.memory = f"the plan from a search with a budget of {budget:,}" if budget else self._card.memory

    def reset(self) -> None:
        super().reset()
        self._plans: list[list[int]] = []  # for each world, the actions to come, last first
        self._expected = np.zeros(0, np.uint64)  # a hash of what it should see next

    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array:
        if not self._budget:
            return super()._act_on_batch(observations, masks)
        real, game = self._latest_states(observations), batches_of(self._env)[0].game
        for name in game.adjustable:
            setattr(self._game, name, getattr(game, name))
        steps = np.concatenate([state.episodes.steps for state in real])
        states = self._simulator.present(real, steps)
        self._mend_plans(states, steps == 0)
        actions = np.array([plan.pop() if plan else 0 for plan in self._plans])
        self._expected = hash_rows([self._simulator.step(states, actions)[0].observation], len(states))
        return actions

    def _mend_plans(self, states: States, fresh: Array) -> None:
        seen = hash_rows([states.observation], len(states))
        if len(self._plans) != len(states):
            self._plans, self._expected = [[] for _ in seen], seen
        holds = np.array(list(map(bool, self._plans))) & (seen == self._expected) & ~fresh
        lost = np.flatnonzero(~(holds | states.terminated | states.truncated))
        if len(lost):
            how = self.network.judges() | self._discounts
            found = search(self._simulator, states[lost], budget=self._budget, **how)
            for world, plan in zip(lost.tolist(), found.plans, strict=True):
                self._plans[world] = plan[plan != NONE][::-1].tolist()
