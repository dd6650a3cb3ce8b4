"""What an agent is, and the two that need no training."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.state import Array, StateT

AnyEnv: TypeAlias = gym.Env[Any, Any] | VectorEnv[Any, Any, Any]


def batches_of(env: AnyEnv) -> list[Batch[Any]]:
    """The worlds behind any of our environments: single, native batch, or Gymnasium's own vector kinds."""
    core: Any = env.unwrapped
    try:
        return [core.batch] if hasattr(core, "batch") else list(core.get_attr("batch"))
    except AttributeError:
        raise ValueError(f"{core} is not a Pocket Arcade environment") from None


def first_steps(env: AnyEnv) -> Array:
    """True for each world whose episode has just begun, which is when an agent's memory must clear."""
    return np.concatenate([batch.state.episodes.steps == 0 for batch in batches_of(env)])


class Agent(ABC):
    """Plays one environment, or all the worlds of a vector environment."""

    play = "greedy"  # or "samples"
    memory = "none"  # what it remembers beyond the observation

    def __init__(self, env: AnyEnv) -> None:
        self._env = env
        self._single = not isinstance(env, VectorEnv)

    def reset(self) -> None:  # noqa: B027 (most agents remember nothing)
        """Starts a new episode."""

    def act(self, obs: Any, info: dict[str, Any]) -> Any:
        """The action for an observation, or one action a world for a batch of them."""
        observations, masks = np.asarray(obs), info.get("action_mask")
        if not self._single:
            return self._act_on_batch(observations, masks)
        action = self._act_on_batch(observations[None], None if masks is None else masks[None])[0]
        return action if action.ndim else int(action)

    def _own_observations(self, observations: Array) -> Array:
        """A checked copy, for an agent whose kernels index by what they observe."""
        space = batches_of(self._env)[0].game.observation_space
        fits = observations.shape[1:] == space.shape
        if fits and isinstance(space, gym.spaces.MultiDiscrete):
            fits = ((observations >= space.start) & (observations < space.start + space.nvec)).all()
        if not fits or not np.isfinite(observations).all():
            raise ValueError("a learned agent needs the game's own observations, unchanged by wrappers")
        return np.array(observations, space.dtype, order="C")

    @abstractmethod
    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array: ...


class RandomAgent(Agent):
    """Uniform over the legal actions."""

    play = "samples"

    def __init__(self, env: AnyEnv, seed: int | None) -> None:
        super().__init__(env)
        self._space = batches_of(env)[0].game.action_space
        self._rng = np.random.default_rng(seed)

    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array:
        space, worlds = self._space, len(observations)
        if isinstance(space, gym.spaces.Box):
            return self._rng.uniform(space.low, space.high, (worlds, *space.shape)).astype(space.dtype)
        lots = self._rng.random((worlds, space.n))
        actions: Array = (lots if masks is None else lots + masks).argmax(axis=1)
        return actions


class Expert(ABC, Generic[GameT, StateT]):
    """A game's best known play."""

    def __init__(self, game: GameT) -> None:
        self.game = game

    @abstractmethod
    def actions(self, state: StateT) -> Array:
        """One action a world, right in any state whoever played before; any action for an ended world.

        It neither changes the state nor reads its random streams. It may keep plans, but must check
        that a plan still fits the state before following it.
        """


class ExpertAgent(Agent):
    memory = "reads the environment's state"

    def __init__(self, env: AnyEnv) -> None:
        super().__init__(env)
        self._experts = [expert_for(batch.game) for batch in batches_of(env)]

    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array:
        actions = []
        for expert, batch in zip(self._experts, batches_of(self._env), strict=True):
            batch.require_started()
            actions.append(expert.actions(batch.state))
        return np.concatenate(actions)


def expert_for(game: GameT) -> Expert[GameT, Any]:
    expert: Expert[GameT, Any] = game.spec.load("expert")(game)
    return expert
