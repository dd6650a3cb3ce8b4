"""What an agent is, what an expert is, and random play."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.state import Array, StateT

AnyEnv: TypeAlias = gym.Env[Any, Any] | VectorEnv[Any, Any, Any]


def first_steps(env: AnyEnv) -> Array:
    """True for each world whose episode has just begun, which is when an agent's memory must clear."""
    return np.concatenate([batch.state.episodes.steps == 0 for batch in batches_of(env)])


class Agent:
    """Plays one environment, or all the worlds of a vector environment. A subclass needs only `act`."""

    play = "greedy"
    """Either "greedy" or "samples"."""
    memory = "none"
    """What it remembers beyond the observation, in words."""
    # What `make_agent` was given, so that `evaluate` can make the same agent for its own worlds.
    made_from: tuple[Any, Any] | None = None
    # True in our own loops, where an agent that reads the state need not check its observation.
    gets_latest = False

    def __init__(self, env: AnyEnv | None = None) -> None:
        self._env: Any = env
        self._single = not isinstance(env, VectorEnv)

    @property
    def env(self) -> Any:
        """The environment that it was made for, if any."""
        return getattr(self, "_env", None)

    @env.setter
    def env(self, env: Any) -> None:
        Agent.__init__(self, env)

    def reset(self) -> None:
        """Starts a new episode."""

    def act(self, obs: Any, info: dict[str, Any]) -> Any:
        """The action for an observation, or one action per world for a batch of them."""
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

    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array:
        raise NotImplementedError(f"{type(self).__name__} must define act(self, obs, info)")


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
        """One action per world, right in any state whoever played before; any action for an ended world.

        It neither changes the state nor reads its random streams. It may keep plans, but must check
        that a plan still fits the state before following it.
        """

    def state_from(self, observations: Array) -> StateT | None:
        """The state that the id's own observations show, or None where they do not hold all of it.

        With this, the expert answers for any observation that it is given. Each row lies in the game's
        space, and their number is free. It raises `ValueError` for one that the game could never show.
        """
        return None


def expert_for(game: GameT, part: str = "expert") -> Expert[GameT, Any]:
    """The game's "expert" or "heuristic"."""
    expert: Expert[GameT, Any] = game.spec.load(part)(game)
    return expert
