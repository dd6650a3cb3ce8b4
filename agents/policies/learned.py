"""Plays a trained network, with NumPy alone."""

import copy
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from gymnasium import spaces

from pocket_arcade.agents.aids.features import Features, features_for
from pocket_arcade.agents.networks.layers import Lstm, Network, Recurrent, Sequential
from pocket_arcade.agents.networks.weights import load_weights
from pocket_arcade.agents.policies.base import Agent, AnyEnv, first_steps
from pocket_arcade.agents.policies.card import Card
from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.game import CommonOptions, Game
from pocket_arcade.envs.core.observation import make_observation
from pocket_arcade.envs.core.options import checked_options
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.registry import listings

WORLDS_PER_PASS = 256  # keeps a convolution's windows small


def _as_trained(game: Game[Any], card: Card) -> Game[Any]:
    """The game, with the observation that the agent was trained on."""
    names = "observation", "observation_size"
    chosen = checked_options(
        CommonOptions, {name: card.options[name] for name in names if name in card.options}
    )
    game = copy.copy(game)
    game.common = CommonOptions(**chosen, num_starts=game.common.num_starts)
    return game


def _network_for(card: Card, features: Features[Any]) -> Network:
    if card.network in ("game", "general", "sparse"):
        return features.network(card.layers)
    if card.network != "lstm":
        return features.plain_network(card.layers, features.choices)
    encoder, (units, *layers) = features.encoder(), card.layers
    recurrent = Recurrent(encoder.outputs if encoder else features.size, units, layers, features.choices)
    return Sequential(encoder, recurrent) if encoder else recurrent


def _lstms_in(network: Network) -> list[Lstm]:
    inner = [lstm for part in network.parts().values() for lstm in _lstms_in(part)]
    return [network] if isinstance(network, Lstm) else inner


class LearnedAgent(Agent):
    """Its `network` must be given weights before it acts.

    In an environment with another `observation=` than it was trained on, it works its own out from the state.
    """

    network: Network

    def __init__(self, env: AnyEnv, card: Card) -> None:
        super().__init__(env)
        self.play, self.memory, self._card = card.play, card.memory, card
        game = batches_of(env)[0].game
        self._game = _as_trained(game, card)
        self._reads_state = self._game.common != game.common
        kind = self._game.common.observation
        self._observation = make_observation(self._game, kind) if kind and self._reads_state else None

    def _latest_states(self, given: Array) -> list[Any]:
        """The worlds' states, which may be read only if `given` is what they show."""
        batches = batches_of(self._env)
        if not np.array_equal(given, np.concatenate([batch.observe() for batch in batches])):
            raise ValueError(
                f"this agent was trained with observation={self._game.common.observation!r}, and here it "
                "reads the game's state; give it the latest observation, unchanged by wrappers"
            )
        return [batch.state for batch in batches]

    def _trained_observations(self, given: Array) -> Array:
        if self._reads_state:
            observe = self._observation or (lambda state: state.observation)
            return np.concatenate([observe(state) for state in self._latest_states(given)])
        if self._game.common.observation is None:
            return self._own_observations(given)
        space: Any = batches_of(self._env)[0].observation_space
        scaled = space.dtype == np.uint8 and given.dtype.kind == "f"
        low, high = (0, space.n - 1) if isinstance(space, spaces.Discrete) else (space.low, space.high)
        if given.shape[1:] != space.shape or scaled or not ((low <= given) & (given <= high)).all():
            raise ValueError("a learned agent needs the game's own observations, unchanged by wrappers")
        return np.array(given, space.dtype, order="C")


class NetworkAgent(LearnedAgent):
    def __init__(self, env: AnyEnv, card: Card, seed: int | None) -> None:
        super().__init__(env, card)
        self._features = features_for(self._game, card.network)
        self.network = _network_for(card, self._features)
        self._lstms = _lstms_in(self.network)
        self._rng = np.random.default_rng(seed)
        self.reset()

    def reset(self) -> None:
        self._previous: Array | None = None

    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array:
        observations = self._trained_observations(observations)
        fresh, previous = first_steps(self._env), self._previous
        if previous is None or previous.shape != observations.shape or len(fresh) != len(observations):
            fresh, previous = np.ones(len(observations), np.bool_), observations
        elif fresh.any():
            previous[fresh] = observations[fresh]
        self._previous = observations
        seen = self._features.encode(observations, previous, masks)
        scores = self._outputs(seen.inputs, fresh)[:, : self._features.choices]
        if seen.allowed is None:
            return self._continuous(scores)
        if self.play == "samples":  # Gumbel noise makes the largest score a draw from the softmax
            scores = scores + self._rng.gumbel(size=scores.shape)
        return seen.actions(np.where(seen.allowed, scores, -np.inf).argmax(axis=1))

    def _outputs(self, inputs: Array, fresh: Array) -> Array:
        for lstm in self._lstms:
            lstm.forget(fresh)
        step = len(inputs) if self._lstms else WORLDS_PER_PASS
        parts = (inputs[first : first + step] for first in range(0, len(inputs), step))
        return np.concatenate([self.network(part.astype(np.float32, copy=False)) for part in parts])

    def _continuous(self, outputs: Array) -> Array:
        space = self._features.game.action_space
        assert isinstance(space, spaces.Box)
        if self._card.network == "squashed":
            outputs = space.low + (np.tanh(outputs) + 1) / 2 * (space.high - space.low)
        return np.asarray(outputs.clip(space.low, space.high), space.dtype)


def require_fit(card: Card, game: Game[Any]) -> None:
    """Weights of the right shapes can still belong to other actions, or to a board of another shape."""
    listing = listings()[card.id]
    if listing.spec.name != game.name:
        raise ValueError(f"this agent plays {card.id}, which is another game")
    features = features_for(_as_trained(game, card), card.network)
    if card.features_version != features.version:
        raise ValueError(f"features_version {card.features_version} needs another release")
    trained = game
    with suppress(OSError, ValueError):  # its options may name a file that has since moved
        trained = type(game).from_options(listing.options | card.options)
    here, there = features.layout(), features_for(_as_trained(trained, card), card.network).layout()
    for name in here:
        if here[name] != there[name]:
            raise ValueError(
                f"the weights do not fit this game's options: they were trained with {name} {there[name]}, "
                f"and this game has {here[name]}"
            )


def load_agent(card: Card, weights: Path, env: AnyEnv, seed: int | None) -> Agent:
    game = batches_of(env)[0].game
    agent: LearnedAgent
    try:
        require_fit(card, game)
        if card.search is not None:
            agent = resolve_name("pocket_arcade.agents.planning.agent:SearchAgent")(env, card, seed)
        elif card.searches:
            agent = game.spec.load("cost_to_go").ValueAgent(env, card)
        else:
            agent = NetworkAgent(env, card, seed)
    except ValueError as error:
        raise ValueError(f"{weights.parent}: {error}") from None
    load_weights(agent.network, weights)
    return agent
