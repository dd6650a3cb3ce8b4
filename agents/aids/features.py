"""What a network sees of a game."""

import math
from typing import Any, Generic, NamedTuple

import numpy as np
from gymnasium import spaces

from pocket_arcade.agents.networks.boards import VIEW, BoardMlp, Offsets, PackedBoards
from pocket_arcade.agents.networks.colors import ColorConvolution
from pocket_arcade.agents.networks.encoders import (
    SMALL_PICTURE,
    Encoder,
    PatchEncoder,
    encoder_for,
    in_patches,
)
from pocket_arcade.agents.networks.entities import DeepSet
from pocket_arcade.agents.networks.layers import Network, Sequential, mlp
from pocket_arcade.agents.networks.sparse_mlp import FlatMlp
from pocket_arcade.envs.core.game import Game, GameT
from pocket_arcade.envs.core.observation import make_observation
from pocket_arcade.envs.core.state import Array

MAX_ONE_HOT_STATES = 1000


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
    dtype: Any = np.float32  # of the inputs

    def __init__(self, game: GameT) -> None:
        self.game = game
        observed, acted = game.observation_space, game.action_space
        self.size = spaces.flatdim(observed)
        self.choices = spaces.flatdim(acted)

    def inputs(self, observations: Array, previous: Array) -> Array:
        """New float32 rows of `size`. By default, a Box as it is and each discrete entry one-hot."""
        space = self.game.observation_space
        if not isinstance(space, spaces.MultiDiscrete):
            return observations.astype(np.float32).reshape(-1, self.size)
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

    def layout(self) -> dict[str, Any]:
        """What must be the same in the game that an agent plays as in the one that it was trained on."""
        return {"actions": self.game.action_space, "inputs": self.size}

    def encoder(self) -> Encoder | None:
        """A new network that comes before any MLP or LSTM, where those cannot read the inputs themselves."""
        return None

    def network(self, layers: list[int]) -> Network:
        """Maps inputs to a score for each choice and, in one more column, the state's value."""
        return self.plain_network(layers, self.choices + 1)

    def plain_network(self, layers: list[int], outputs: int) -> Network:
        """An MLP, after the encoder if there is one."""
        encoder = self.encoder()
        if encoder is None:
            return mlp(self.size, layers, outputs)
        return Sequential(encoder, mlp(encoder.outputs, layers, outputs))

    def raw_network(self, observation: str, layers: list[int]) -> Network | None:
        """The game's own `network` for a plain observation, where a run does not use the general one."""
        return None

    def sparse(self) -> "Features[GameT]":
        """The game's features for `network="sparse"`, whose network runs on the compiled kernels."""
        raise ValueError(f"the game {self.game.name} has no sparse network")

    def encode(self, observations: Array, previous: Array, masks: Array | None) -> PolicyInput:
        inputs = self.inputs(observations, previous)
        if not isinstance(self.game.action_space, spaces.Discrete):
            return PolicyInput(inputs, None, None)
        if masks is None:
            raise ValueError("the agent needs the info that came with the observation, for its action_mask")
        allowed = self.narrow(observations, previous, masks.astype(np.bool_))
        order = self.action_order(observations)
        return PolicyInput(
            inputs, allowed if order is None else np.take_along_axis(allowed, order, axis=1), order
        )


class RawFeatures(Features[GameT]):
    """The observation that `observation=` chose, as it is, with the game's own actions and masks."""

    def __init__(self, game: GameT, observation: str) -> None:
        super().__init__(game)
        space = make_observation(game, observation).space
        self._observation, self.shape, self.dtype = observation, space.shape, space.dtype
        self._one_hot = None
        if isinstance(space, spaces.Discrete):
            if space.n > MAX_ONE_HOT_STATES:
                limit = f"a network takes up to {MAX_ONE_HOT_STATES:,} numbered states"
                raise ValueError(f'{limit}, and not {space.n:,}; use observation="flat"')
            self._one_hot = np.eye(space.n, dtype=np.float32)
            self.shape, self.dtype = (int(space.n),), np.float32
        self.size = math.prod(self.shape)

    def inputs(self, observations: Array, previous: Array) -> Array:
        return observations.reshape(-1, self.size) if self._one_hot is None else self._one_hot[observations]

    def layout(self) -> dict[str, Any]:
        return _designed_features(self.game).layout() | {"inputs": self.shape}

    def encoder(self) -> Encoder | None:
        return encoder_for(self._observation, self.shape)

    def network(self, layers: list[int]) -> Network:
        return _designed_features(self.game).raw_network(self._observation, layers) or super().network(layers)


class GeneralFeatures(RawFeatures[GameT]):
    """A plain observation, for the network that its form calls for. Nothing here depends on the game."""

    def __init__(self, game: GameT, observation: str) -> None:
        super().__init__(game, observation)
        declared = make_observation(game, observation)
        grid, self._ranked = declared.grid, declared.ranked
        self._boards = PackedBoards(grid, self.shape) if grid else None
        self.form = {"pixels": "picture", "planes": "picture", "entities": "entities"}.get(
            observation, "vector"
        )
        self._has_patches = observation == "pixels" and max(self.shape[:2]) <= SMALL_PICTURE
        if self._has_patches:
            self.size = in_patches(np.zeros((1, *self.shape), np.uint8)).size
        if grid and grid.actions and game.action_space != spaces.Discrete(len(grid.actions)):
            raise ValueError(
                f"the grid places {len(grid.actions)} actions, and the game has {game.action_space}"
            )
        if grid and self._boards:
            has_cursor, self.size = grid.cursor is not None, self._boards.size
            self.form = "colors" + " and cursor" * has_cursor if grid.actions else "board"
            self.memory = "where the cursor was a step before" if has_cursor else "none"

    def inputs(self, observations: Array, previous: Array) -> Array:
        if self._boards:
            return self._boards(observations, previous)
        return in_patches(observations) if self._has_patches else super().inputs(observations, previous)

    def encode(self, observations: Array, previous: Array, masks: Array | None) -> PolicyInput:
        seen = super().encode(observations, previous, masks)
        if self._boards and self._boards.grid.actions:
            seen.inputs[:, self._boards.first_action :] = seen.allowed
        return seen

    def network(self, layers: list[int], view: Offsets = VIEW) -> Network:
        outputs = self.choices + 1
        if self._boards:
            return (
                BoardMlp(self._boards, layers, outputs, view)
                if self.form == "board"
                else ColorConvolution(self._boards, layers)
            )
        if self.form == "entities":
            return DeepSet(self.shape, self._ranked, layers, outputs)
        if self.form == "picture":
            return self.plain_network(layers, outputs)
        return FlatMlp(self.size, layers, outputs)

    def encoder(self) -> Encoder | None:
        return PatchEncoder(*self.shape) if self._has_patches else super().encoder()


def _designed_features(game: GameT) -> Features[GameT]:
    kind: type[Features[Any]] = game.spec.load("features") if game.spec.features else Features
    return kind(game)


def features_for(game: GameT, network: str = "game") -> Features[GameT]:
    """Raw features where the game's options choose an observation, and otherwise the designed ones."""
    observation = game.common.observation
    if observation is not None and network == "sparse":
        raise ValueError("the sparse network reads designed features, and not a plain observation")
    if observation is not None:
        return (GeneralFeatures if network == "general" else RawFeatures)(game, observation)
    if network == "general":
        raise ValueError("the general network reads a plain observation; train it with --features raw")
    designed = _designed_features(game)
    return designed.sparse() if network == "sparse" else designed


def raw_observation(game: Game[Any]) -> str:
    """What `--features raw` trains on where no recipe says."""
    return next((kind for kind in ("entities", "planes") if kind in game.spec.observations), "flat")
