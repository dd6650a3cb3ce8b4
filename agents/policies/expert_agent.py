"""An expert or a heuristic as an agent. It answers for the observation that it is given, or raises."""

from typing import Any

import gymnasium as gym
import numpy as np

from pocket_arcade.agents.policies.base import Agent, AnyEnv, expert_for
from pocket_arcade.agents.policies.shown import is_latest, is_same, is_traceable, shown
from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.state import Array


def _as_own(rows: Array, space: gym.Space[Any]) -> Array | None:
    """`rows` as members of the id's own space, which they may be already, or in their one-hot form."""
    if rows.dtype.kind not in "iuf" or rows.ndim < 1 or not space.shape:
        return None
    width = np.prod(rows.shape[1:])
    if isinstance(space, gym.spaces.MultiDiscrete) and width == space.nvec.sum() != space.nvec.size:
        parts = np.split(rows.reshape(-1, width), np.cumsum(space.nvec)[:-1], axis=1)
        rows = np.stack([part.argmax(axis=1) for part in parts], axis=1) + space.start.ravel()
    elif width != np.prod(space.shape):
        return None
    rows = rows.reshape(-1, *space.shape)
    if isinstance(space, gym.spaces.MultiDiscrete):
        inside = (rows >= space.start) & (rows < space.start + space.nvec) & (rows == rows.round())
    elif isinstance(space, gym.spaces.Box):
        inside = (rows >= space.low) & (rows <= space.high)
    else:
        return None
    return np.array(rows, space.dtype, order="C") if inside.all() else None


def not_latest(who: str, reason: str) -> ValueError:
    return ValueError(
        f"{who} cannot answer for this observation: it does not match the environment's present state, and "
        f"{reason}. For the present state, call act(None, info)"
    )


class ExpertAgent(Agent):
    memory = "reads the environment's state"

    def __init__(self, env: AnyEnv, part: str = "expert") -> None:
        super().__init__(env)
        self._part = part
        self._experts = [expert_for(batch.game, part) for batch in batches_of(env)]

    def act(self, obs: Any, info: dict[str, Any] | None = None) -> Any:
        batches = batches_of(self._env)
        is_present = obs is None or self.gets_latest or is_latest(self._env, obs)
        state = None
        # A board on which the step limit fell still has a best move.
        if not is_present or (obs is not None and self._single and batches[0].ended()[0]):
            state = self._state_in(obs)
        if state is not None and not isinstance(state, str):
            actions = self._experts[0].actions(state)
        elif is_present:
            for batch in batches:
                batch.require_started()
            pairs = zip(self._experts, batches, strict=True)
            actions = np.concatenate([expert.actions(batch.state) for expert, batch in pairs])
        else:
            raise not_latest(f"the {self._part}", str(state))
        if not self._single:
            return actions
        return actions[0] if actions[0].ndim else int(actions[0])

    def _state_in(self, obs: Any) -> Any:
        """The state that gives this observation, or in words why it is not known."""
        env, expert, batch = self._env, self._experts[0], batches_of(self._env)[0]
        advice = "to label stored observations, give make_agent env.unwrapped, and store the id's own"
        if not is_traceable(env):
            return f"a wrapper may have changed it; {advice}"
        own = _as_own(
            np.asarray(obs)[None] if self._single else np.asarray(obs), expert.game.observation_space
        )
        if own is None:
            return f"it is not in the id's own observation space; {advice}"
        if (state := expert.state_from(own)) is None:
            return "this game's observation does not hold its whole state"
        if not is_same(np.ravel(obs), np.ravel(shown(env, batch.observation_of(state)))):
            return f"a wrapper or observation= has changed it; {advice}"
        return state
