"""An expert or a heuristic as an agent: it answers for the observation where it can, or reads the state."""

import warnings
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import vector

from pocket_arcade.agents.policies.base import Agent, AnyEnv, expert_for
from pocket_arcade.envs.core.batch import Batch, batches_of
from pocket_arcade.envs.core.state import Array

# Wrappers of Gymnasium, SB3 and ours that have a `step` of their own, and pass the observation on as it is.
_TRANSPARENT = frozenset(
    """ActionWrapper Autoreset DictInfoToList HumanRendering Monitor NormalizeReward OrderEnforcing
    PassiveEnvChecker RecordEpisodeStatistics RecordVideo RenderCollection RewardWrapper TimeLimit
    VectorActionWrapper VectorRewardWrapper VectorWrapper Wrapper EpisodeLog""".split()  # noqa: SIM905
)


class _Observations(IntEnum):
    """What the wrappers around an environment do to its observations."""

    KEPT = 0
    UNKNOWN = 1
    CHANGED = 2


def _effects(env: Any) -> Iterator[_Observations]:
    while isinstance(env, gym.Wrapper | vector.VectorWrapper):
        if isinstance(env, gym.ObservationWrapper | vector.VectorObservationWrapper) or (
            env.observation_space != env.env.observation_space
        ):
            yield _Observations.CHANGED
        for method in (type(env).step, type(env).reset):
            if method.__qualname__.partition(".")[0] not in _TRANSPARENT:
                yield _Observations.UNKNOWN
        env = env.env
    if isinstance(env, vector.SyncVectorEnv):
        for single in env.envs:
            yield from _effects(single)
    elif isinstance(env, vector.AsyncVectorEnv):  # its wrappers are in other processes
        kept = env.single_observation_space == batches_of(env)[0].observation_space
        yield _Observations.UNKNOWN if kept else _Observations.CHANGED


def _in_space(rows: Array, space: gym.Space[Any]) -> Array | None:
    """`rows` as a batch of the space's own type and shape, if each of them is a member."""
    shape = space.shape or ()
    if rows.dtype.kind not in "iuf" or rows.ndim < 1 or np.prod(rows.shape[1:]) != np.prod(shape):
        return None
    rows = rows.reshape(-1, *shape)
    if isinstance(space, gym.spaces.MultiDiscrete):
        inside = (rows >= space.start) & (rows < space.start + space.nvec) & (rows == rows.round())
    elif isinstance(space, gym.spaces.Box):
        inside = (rows >= space.low) & (rows <= space.high)
    else:
        return None
    return np.array(rows, space.dtype, order="C") if inside.all() else None


class ExpertAgent(Agent):
    memory = "reads the environment's state"

    def __init__(self, env: AnyEnv, part: str = "expert") -> None:
        super().__init__(env)
        self._part = part
        self._experts = [expert_for(batch.game, part) for batch in batches_of(env)]
        self._observations = max(_effects(env), default=_Observations.KEPT)
        self._has_warned = False

    def act(self, obs: Any, info: dict[str, Any] | None = None) -> Any:
        batches = batches_of(self._env)
        actions = None
        if obs is not None and self._observations is not _Observations.CHANGED:
            actions = self._answer_for(np.asarray(obs)[None] if self._single else np.asarray(obs), batches)
        if actions is None:
            for batch in batches:
                batch.require_started()
            pairs = zip(self._experts, batches, strict=True)
            actions = np.concatenate([expert.actions(batch.state) for expert, batch in pairs])
        if not self._single:
            return actions
        return actions[0] if actions[0].ndim else int(actions[0])

    def _answer_for(self, given: Array, batches: list[Batch[Any]]) -> Array | None:
        """The actions for observations other than the environment's present ones, if they hold the state."""
        current = all(batch.started for batch in batches) and np.array_equal(
            given, np.concatenate([batch.observe() for batch in batches])
        )
        if current and not (self._single and batches[0].ended()[0]):
            return None
        expert = self._experts[0]
        if self._observations is _Observations.UNKNOWN:
            reason = "a wrapper may have changed it; for stored observations, give make_agent env.unwrapped"
        elif (own := _in_space(given, expert.game.observation_space)) is None:
            reason = "it is not in the id's own observation space"
        elif (state := expert.state_from(own)) is None:
            reason = "this game's observation does not hold its whole state"
        else:
            return expert.actions(state)
        if not (current or self._has_warned):
            self._has_warned = True
            warnings.warn(
                f"the {self._part} answers for the environment's present state, and not for the "
                f"observation that it was given: {reason}",
                stacklevel=3,
            )
        return None
