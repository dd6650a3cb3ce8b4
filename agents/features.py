"""What a network sees of a game."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.state import Array

if TYPE_CHECKING:
    from torch import nn


class PolicyInput(NamedTuple):
    """A batch of observations as a network meets them. A choice is an action in the network's numbering."""

    inputs: Array
    allowed: Array | None  # [world, choice], bool; None where actions are continuous
    order: Array | None  # [world, choice]: the action; None where choices are actions

    def actions(self, choices: Array) -> Array:
        return choices if self.order is None else self.order[np.arange(len(choices)), choices]


class Features(Generic[GameT]):
    """Pure functions of the observations and of the `previous` ones, which equal them on a first step."""

    version = 1  # stored weights depend on it: new features need a new version, and the old must stay
    memory = "none"  # what is taken from `previous`, in words for the agent's card

    def __init__(self, game: GameT) -> None:
        self.game = game
        observed, acted = game.observation_space, game.action_space
        self.size = spaces.flatdim(observed)
        self.choices = spaces.flatdim(acted)

    def encode(self, observations: Array, previous: Array) -> Array:
        """New float32 rows of `size`. By default, a Box as it is and each discrete entry one-hot."""
        space = self.game.observation_space
        if not isinstance(space, spaces.MultiDiscrete):
            return observations.astype(np.float32)
        inputs = np.zeros((len(observations), self.size), np.float32)
        offsets = np.cumsum(space.nvec) - space.nvec - space.start
        np.put_along_axis(inputs, observations + offsets, 1.0, axis=1)
        return inputs

    def narrow(self, observations: Array, previous: Array, masks: Array) -> Array:
        """The legal actions (bool, in the game's numbering), less any that the agent rules out."""
        return masks

    def action_order(self, observations: Array) -> Array | None:
        """[world, choice]: the action, for features that turn or mirror the scene. Discrete actions only."""
        return None

    def network(self, layers: list[int]) -> nn.Module:
        """Maps inputs to a score for each choice and, in one more column, the state's value."""
        from pocket_arcade.agents.networks import mlp

        return mlp(self.size, layers, self.choices + 1)

    def look(self, observations: Array, previous: Array, masks: Array | None) -> PolicyInput:
        inputs = self.encode(observations, previous)
        if not isinstance(self.game.action_space, spaces.Discrete):
            return PolicyInput(inputs, None, None)
        if masks is None:
            raise ValueError("the agent needs the info that came with the observation, for its action_mask")
        allowed = self.narrow(observations, previous, masks.astype(np.bool_))
        order = self.action_order(observations)
        return PolicyInput(
            inputs, allowed if order is None else np.take_along_axis(allowed, order, axis=1), order
        )


def features_for(game: GameT) -> Features[GameT]:
    kind: type[Features[Any]] = game.spec.load("features") if game.spec.features else Features
    return kind(game)
