"""A user's function, object or torch module as an agent."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from pocket_arcade.agents.policies import users_code
from pocket_arcade.agents.policies.base import Agent, AnyEnv
from pocket_arcade.envs.core.state import Array

UNKNOWN = "not stated"


def accepts(function: Callable[..., Any], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except TypeError:
        return False
    except ValueError:  # compiled code may have no signature
        pass
    return True


class CodeAgent(Agent):
    """Calls a function `(obs, info)`, or an object's `act` and `reset`."""

    def __init__(self, env: AnyEnv, player: Any) -> None:
        super().__init__(env)
        self._act, self._reset = getattr(player, "act", player), getattr(player, "reset", None)
        if not accepts(self._act, 2):
            name = getattr(self._act, "__qualname__", type(player).__name__)
            raise ValueError(f"{name} must take two arguments, the observation and the info")
        self.play, self.memory = (_stated(player, name) for name in ("play", "memory"))

    def reset(self) -> None:
        if callable(self._reset):
            with users_code.marking_errors():
                self._reset()

    def act(self, obs: Any, info: dict[str, Any]) -> Any:
        try:
            action = self._act(obs, info)
        except Exception as error:
            users_code.mark(error)
            raise
        return action.detach().cpu().numpy() if hasattr(action, "detach") else action


def _stated(player: Any, name: str) -> str:
    """What a user's class says of itself. `Agent`'s defaults are no statement."""
    for holder in (player, *type(player).__mro__):
        if holder is not Agent and isinstance(words := getattr(holder, "__dict__", {}).get(name), str):
            return words
    return UNKNOWN


class RowByRowAgent(Agent):
    """Lets a function for one observation play a vector environment."""

    play = memory = UNKNOWN

    def __init__(self, env: AnyEnv, function: Callable[..., Any]) -> None:
        super().__init__(env)
        self._single_agent = CodeAgent(env, function)

    def act(self, obs: Any, info: dict[str, Any]) -> Array:
        columns = {key: rows for key, rows in info.items() if key[0] != "_" and isinstance(rows, np.ndarray)}
        infos = ({key: rows[world] for key, rows in columns.items()} for world in range(len(obs)))
        return np.array(list(map(self._single_agent.act, obs, infos)))


class ModuleAgent(Agent):
    """Plays a torch module that maps float32 observations to action scores, or to continuous actions."""

    def __init__(self, env: AnyEnv, module: Any) -> None:
        super().__init__(env)
        self._module = module
        self._space: Any = getattr(env, "single_action_space", env.action_space)

    def _outputs(self, observations: Array) -> Any:
        import torch

        weights = next(self._module.parameters(), torch.zeros(0))
        modes = {part: part.training for part in self._module.modules()}
        self._module.eval()
        try:
            with torch.no_grad(), users_code.marking_errors():
                return self._module(torch.as_tensor(observations).to(weights))
        finally:
            for part, training in modes.items():
                part.training = training

    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array:
        outputs, wanted = self._outputs(observations), (len(observations), spaces.flatdim(self._space))
        shape = getattr(outputs, "shape", None)
        if shape != wanted:
            found = type(outputs).__name__ if shape is None else tuple(shape)
            raise ValueError(
                f"the module must return a tensor of shape {wanted}, not {found}; "
                "for any other, write a function (obs, info) that calls it"
            )
        scores: Array = outputs.float().cpu().numpy()
        if np.isnan(scores).any():
            raise ValueError("the module returned NaN")
        if isinstance(self._space, spaces.Box):
            return scores.clip(self._space.low, self._space.high)
        actions: Array = (scores if masks is None else np.where(masks, scores, -np.inf)).argmax(axis=1)
        return actions
