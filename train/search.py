"""Learning by planning: a position is worth as much as its best child, and the simulator makes the children.

This is fitted value iteration. The policy learns which children are best, so it can tell a search where to
look, or play with none.
"""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("search")

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn
from torch.optim import Optimizer

from pocket_arcade.agents.aids.features import GeneralFeatures
from pocket_arcade.agents.networks.trainable import initialise_orthogonally, trainable
from pocket_arcade.agents.networks.weights import NETWORK, as_arrays, under
from pocket_arcade.agents.planning.agent import PlanningNetwork, PlayersSimulator, SearchAgent, layers_for
from pocket_arcade.agents.planning.selection import best_of_each
from pocket_arcade.agents.policies.base import Agent, AnyEnv
from pocket_arcade.agents.policies.card import Card, Planning
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.observation import make_observation
from pocket_arcade.envs.core.search_states import States, hash_rows
from pocket_arcade.envs.core.state import Array
from pocket_arcade.train.runs.learner import MASKED_SCORE, Learner, cosine_decay, flushing_denormals
from pocket_arcade.train.runs.muon import optimizers_for
from pocket_arcade.train.runs.search_settings import SearchSettings

UNDO_PENALTY = 12.0  # in temperatures. Without it, play goes back and forth wherever the value has a peak.


class Lookahead(NamedTuple):
    """What one step of planning found, with a row for each world."""

    inputs: Array
    tried: Array  # [world, action]
    returns: Array  # [world, action]: the reward, and the child's discounted value
    best: Array  # the return of the best action
    actions: Array  # those that are played
    is_best: Array  # whether that is the best one
    discounts: Array  # of what follows it


class SearchLearner(Learner[SearchSettings]):
    settings_class = SearchSettings
    network_kind = "general"
    keeps_latest = True  # a few episodes with a small budget would choose by luck

    @staticmethod
    def unsupported_reason(game: Game[Any]) -> str | None:
        is_discrete = isinstance(game.action_space, spaces.Discrete)
        return None if is_discrete else "it tries each action in turn, and these are continuous"

    def build(self) -> None:
        settings, game = self.settings, self.env.game
        assert game.common.observation is not None
        self.features = features = GeneralFeatures(game, game.common.observation)
        self.require_room(2 * settings.worlds * settings.rollout_steps, "worlds or rollout_steps")
        self.network = trainable(layers_for(features, settings.layers)).apply(initialise_orthogonally)
        self.network.to(self.device)
        self._simulator, self._judge = PlayersSimulator(game), PlanningNetwork(features, settings.layers)

        self._optimizers = optimizers_for(self.network)
        self._numpy_threads = ThreadpoolController().select(internal_api="openblas")
        self._reward_sizes = torch.zeros(2, dtype=torch.float64)  # how many were not 0, and their summed size
        self._rng = np.random.default_rng(self.seed)
        grid = make_observation(game, game.common.observation).grid
        self._cursor = grid.cursor if grid else None
        self._before: States | None = None
        # The policy alone plays with its memory of the last step, and a search has none. So it learns both.
        self._remembers = (np.arange(settings.worlds) % 2 == 1) & (self._cursor is not None)

    def learn_round(self) -> dict[str, float]:
        with flushing_denormals(), self._numpy_threads.limit(limits=1):  # idle ones would spin
            self._judge.bind(self._playing_arrays())
            return self._improve(*self._play())

    def _play(self) -> tuple[list[Lookahead], Array]:
        """The lookaheads of a rollout, and the values that their positions should have."""
        looks, outcomes, worlds = [], [], np.arange(self.settings.worlds)
        for _ in range(self.settings.rollout_steps):
            looks.append(self._look_ahead())
            outcomes.append(self.env.step(looks[-1].actions))
            self.steps += len(worlds)
        sizes = np.abs([outcome.rewards for outcome in outcomes], dtype=np.float64)
        self._reward_sizes += torch.tensor([np.count_nonzero(sizes), sizes.sum()])

        # Where the best action was played, its return moves toward what followed: Watkins's Q(lambda).
        targets = np.array([look.best for look in looks], np.float32)
        for step in reversed(range(len(looks) - 1)):
            look, outcome = looks[step], outcomes[step]
            surprises = outcome.rewards + look.discounts * targets[step + 1] * ~outcome.ended - look.best
            surprises[outcome.cut] = 0
            targets[step] += self.settings.trace * surprises * look.is_best
        return looks, targets.ravel()

    def _look_ahead(self) -> Lookahead:
        """Tries the actions that the policy draws, each in one sampled future."""
        settings, judge, rng = self.settings, self._judge, self._rng
        states = self._simulator.present([self.env.state], rng.integers(2**63, size=settings.worlds))
        before, self._before = self._before or states, states
        remembers = self._remembers & (self.env.state.episodes.steps > 0)
        previous = states.observation.copy()
        previous[remembers] = before.observation[remembers]
        inputs = self.features.encode(states.observation, previous, states.action_mask).inputs
        outputs = judge(inputs).astype(np.float64)

        worlds, actions = np.nonzero(states.action_mask)
        scores = outputs[worlds, actions]
        scores -= scores[best_of_each(scores, worlds, 1)][worlds]
        drawn = best_of_each(scores + rng.gumbel(size=len(scores)), worlds, settings.children)
        worlds, actions, scores = worlds[drawn], actions[drawn], scores[drawn]
        children, returns = self._simulator.step(states[worlds], actions)
        self.steps += len(children)
        by_chance = self._simulator.by_chance(states, children, worlds)
        discounts = np.where(by_chance, settings.chance_gamma, settings.gamma) * ~children.terminated
        if len(going := np.flatnonzero(discounts)):
            returns[going] += discounts[going] * judge.values(children[going])

        # A lucky sample must not choose its own action, or the value would count on luck.
        expected = outputs[worlds, -1] * judge.value_unit + scores * judge.temperature
        merits = np.where(by_chance, expected, returns)
        penalties = (
            UNDO_PENALTY * judge.temperature * (self._places(children) == self._places(before)[worlds])
        )
        noise = judge.temperature * rng.gumbel(size=len(worlds))
        best, played = best_of_each(merits, worlds, 1), best_of_each(merits - penalties + noise, worlds, 1)

        tried, table = np.zeros_like(states.action_mask), np.zeros(states.action_mask.shape, np.float32)
        tried[worlds, actions], table[worlds, actions] = True, returns - penalties * remembers[worlds]
        return Lookahead(
            inputs, tried, table, returns[best], actions[played], best == played, discounts[played]
        )

    def _places(self, states: States) -> Array:
        """A hash of where the cursor is or, where there is none, of the position."""
        if self._cursor is None:
            return states.key
        return hash_rows([states.observation[:, self._cursor]], len(states))

    def _improve(self, looks: list[Lookahead], targets: Array) -> dict[str, float]:
        inputs, tried, returns, *_ = zip(*looks, strict=True)
        columns = *map(np.concatenate, (inputs, tried, returns)), targets
        samples = [torch.as_tensor(column, device=self.device) for column in columns]
        for drawn in torch.split(torch.randperm(len(targets), device=self.device), self.settings.batch_size):
            value_loss, policy_loss = self._losses(*(column.index_select(0, drawn) for column in samples))
            self.network.zero_grad()
            torch.autograd.backward(value_loss + self.settings.policy_weight * policy_loss)
            for optimizer in self._optimizers.values():
                optimizer.param_groups[0]["lr"] = self.learning_rate
                optimizer.step()
        figures = {"value_loss": value_loss.item(), "policy_loss": policy_loss.item()}
        figures |= {"mean_value": float(targets.mean()), "learning_rate": self.learning_rate}
        return {f"train/{name}": figure for name, figure in figures.items()}

    def _losses(
        self, inputs: Tensor, tried: Tensor, returns: Tensor, targets: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The policy's is least at the softmax of the returns. It is linear in them, so luck averages out."""
        outputs, temperature = self.network(inputs), self._judge.temperature
        errors = (outputs[:, -1] * self._judge.value_unit - targets) / temperature
        logs = outputs[:, :-1].where(tried, MASKED_SCORE).log_softmax(dim=1)
        advantages = (returns - targets[:, None]) / temperature
        return errors.square().mean(), (logs.exp() * (logs - advantages)).sum() / len(inputs)

    @property
    def learning_rate(self) -> float:
        return self.settings.learning_rate * cosine_decay(self.progress)

    def playing_weights(self) -> dict[str, Tensor]:
        count, total = self._reward_sizes.tolist()
        shares, reward = [self.settings.temperature, self.settings.value_scale], total / count if count else 1
        layers = self.network.state_dict(prefix=f"{NETWORK}layers.")
        return layers | {f"{NETWORK}units": torch.tensor(shares, dtype=torch.float32) * reward}

    def _playing_arrays(self) -> dict[str, Array]:
        return as_arrays(under(NETWORK, self.playing_weights()))

    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        return {"model": self.network, **self._optimizers, "reward_sizes": self._reward_sizes}

    def card(self) -> Card:
        settings = self.settings
        return replace(
            super().card(), search=Planning(settings.budget, settings.gamma, settings.chance_gamma)
        )

    def agent(self, card: Card, env: AnyEnv) -> Agent:
        agent = SearchAgent(env, card, self.plan.seed)
        agent.use_budget(self.settings.validation_budget)
        agent.network.bind(self._playing_arrays())
        return agent
