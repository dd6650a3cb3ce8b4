"""Plays a trained network."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from pocket_arcade.agents.base import Agent, AnyEnv, batches_of, first_steps
from pocket_arcade.agents.card import Card
from pocket_arcade.agents.features import Features, features_for
from pocket_arcade.agents.networks import Recurrent, mlp
from pocket_arcade.agents.weights import load_network
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.registry import listings


class NetworkAgent(Agent):
    def __init__(self, env: AnyEnv, card: Card, network: nn.Module, seed: int | None) -> None:
        super().__init__(env)
        self.play, self.memory = card.play, card.memory
        self._card, self._network = card, network
        self._features = features_for(batches_of(env)[0].game)
        self._device = next(network.parameters()).device
        self._rng = np.random.default_rng(seed)
        self.reset()

    def reset(self) -> None:
        self._previous: Array | None = None
        self._lstm_memory: torch.Tensor | None = None

    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array:
        observations = self._own_observations(observations)
        fresh = first_steps(self._env)
        previous = observations
        if self._previous is not None and self._previous.shape == observations.shape:
            previous = np.where(fresh[:, None], observations, self._previous)
        self._previous = observations
        sight = self._features.look(observations, previous, masks)
        scores = self._scores(sight.inputs, fresh)[:, : self._features.choices]
        if sight.allowed is None:
            return self._continuous(scores)
        if self.play == "samples":  # Gumbel noise makes the largest score a draw from the softmax
            scores = scores + self._rng.gumbel(size=scores.shape)
        return sight.actions(np.where(sight.allowed, scores, -np.inf).argmax(axis=1))

    @torch.no_grad()
    def _scores(self, inputs: Array, fresh: Array) -> Array:
        tensor = torch.as_tensor(inputs, device=self._device)
        if isinstance(self._network, Recurrent):
            if self._lstm_memory is None:
                self._lstm_memory = tensor.new_zeros((2, 1, len(inputs), self._network.lstm.hidden_size))
            self._lstm_memory[:, :, torch.as_tensor(fresh)] = 0.0
            outputs, self._lstm_memory = self._network(tensor, self._lstm_memory)
        else:
            outputs = self._network(tensor)
        return np.asarray(outputs.cpu().numpy())

    def _continuous(self, outputs: Array) -> Array:
        space = self._features.game.action_space
        if self._card.network == "squashed":
            outputs = space.low + (np.tanh(outputs) + 1) / 2 * (space.high - space.low)
        return np.asarray(outputs.clip(space.low, space.high), space.dtype)


def _build_network(card: Card, features: Features[Any]) -> nn.Module:
    if card.network == "game":
        return features.network(card.layers)
    if card.network == "lstm":
        units, *layers = card.layers
        return Recurrent(nn.LSTM(features.size, units), mlp(units, layers, features.choices))
    return mlp(features.size, card.layers, features.choices)


def load_agent(card: Card, weights: Path, env: AnyEnv, seed: int | None) -> Agent:
    game = batches_of(env)[0].game
    if listings()[card.id].spec.name != game.name:
        raise ValueError(f"{weights.parent}: this agent plays {card.id}, which is another game")
    features = features_for(game)
    if card.features_version != features.version:
        raise ValueError(f"{weights.parent}: features_version {card.features_version} needs another release")
    if card.network != "cost-to-go":
        return NetworkAgent(env, card, load_network(weights, lambda: _build_network(card, features)), seed)
    searcher = game.spec.load("cost_to_go")
    network = load_network(weights, lambda: searcher.cost_network(game, card.layers))
    agent: Agent = searcher.ValueAgent(env, network)
    return agent
