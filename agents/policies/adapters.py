"""Turns each form of policy into an `Agent`. No other module asks what form a policy has."""

import inspect
import os
import re
import sys
import warnings
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from pocket_arcade.agents.policies import users_code
from pocket_arcade.agents.policies.base import Agent, AnyEnv
from pocket_arcade.agents.policies.catalog import is_sb3_file, named_agent
from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.extras import needing_extra

UNKNOWN = "not stated"
FilePath: TypeAlias = str | os.PathLike[str]
_NO_SEARCH = "has no search budget; only an agent that was trained with search or value has one"
_FORMS = "an agent's name, a function (obs, info), an object or class with act(obs, info), or an SB3 model"


class Adapted(NamedTuple):
    """All that the rest of the package knows about a policy."""

    make: Callable[[AnyEnv, Any], Agent]  # from an environment and a seed, which a user's code never gets
    takes_batches: bool
    holds_env: bool = False  # whether a user's code gets the environment
    one_per_world: bool = False  # whether each `make` has a memory of its own, for one world
    ours: FilePath | None = None  # the name of a game's agent, or the path of a run


def name_of(source: Any) -> str:
    if isinstance(source, Agent) and source.made_from:
        source = source.made_from[0]
    is_named = isinstance(source, str | os.PathLike)
    return str(source if is_named else getattr(source, "__name__", type(source).__name__))


def adapt(source: Any, batched: bool, vec_normalize: FilePath | None) -> Adapted:
    if users_code.names_code(source):
        source = users_code.load(source)
    if isinstance(source, Agent) and source.made_from:  # it is made again, for other worlds
        again = adapt(source.made_from[0], batched, vec_normalize or source.made_from[1])
        return again._replace(make=lambda env, seed: again.make(_like(source.env, env), seed))
    if is_sb3_file(source) or _is_instance(source, "stable_baselines3.common.base_class", "BaseAlgorithm"):
        return _adapt_model(source, vec_normalize)
    if vec_normalize is not None:
        raise ValueError(f"VecNormalize statistics belong to an SB3 model, and {name_of(source)} is not one")
    if isinstance(source, str | os.PathLike):
        name, budget = _name_and_budget(source)
        return Adapted(lambda env, seed: _budgeted(name, budget, env, seed), True, ours=name)
    if isinstance(source, type):
        return _adapt_class(source, batched)
    if hasattr(source, "act") and isinstance(own := getattr(source, "env", None), gym.Env | VectorEnv):
        batched = batched or (isinstance(source, Agent) and isinstance(own, VectorEnv))
        return Adapted(lambda env, _: CodeAgent(env, _moved(source, env), batched), batched, holds_env=True)
    is_module = _is_instance(source, "torch.nn", "Module") and not hasattr(source, "act")
    if is_module and not _accepts(source.forward, 2):
        return Adapted(lambda env, _: ModuleAgent(env, source), True)
    if callable(source) or hasattr(source, "act"):
        return Adapted(lambda env, _: CodeAgent(env, source, batched), batched)
    raise ValueError(f"a policy is {_FORMS}; this is of the type {type(source).__name__}")


def with_budget(name: Any, budget: int | None) -> Any:
    """The name of one of our agents, with its search budget in it, as in "search@100"."""
    if budget is None:
        return name
    if isinstance(name, Agent) and name.made_from:
        name = name.made_from[0]
    if not isinstance(name, str | os.PathLike) or users_code.names_code(name) or is_sb3_file(name):
        raise ValueError(f"{name_of(name)} {_NO_SEARCH}")
    return f"{_name_and_budget(name)[0]}@{whole_number('budget', budget, 0, sys.maxsize)}"


def _name_and_budget(source: FilePath) -> tuple[FilePath, int | None]:
    parts = re.fullmatch(r"(.+)@([0-9]{1,20})", str(source))
    is_path = os.path.exists(os.path.expanduser(source))  # noqa: PTH110, PTH111
    return (source, None) if parts is None or is_path else (parts[1], int(parts[2]))


def _budgeted(name: FilePath, budget: int | None, env: AnyEnv, seed: Any) -> Agent:
    agent = named_agent(name, env, seed)
    if budget is not None:
        if not hasattr(agent, "use_budget"):
            raise ValueError(f"{name} {_NO_SEARCH}")
        agent.use_budget(budget)
    return agent


def _is_instance(value: Any, module: str, name: str) -> bool:
    """Without importing the library: if nobody has, the value cannot come from it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _accepts(function: Callable[..., Any], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except TypeError:
        return False
    except ValueError:  # compiled code may have no signature
        pass
    return True


def _adapt_model(source: Any, vec_normalize: FilePath | None) -> Adapted:
    with needing_extra("train"):
        from pocket_arcade.agents.policies.sb3_models import Sb3Agent, load_model

    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    model = source if path is None else load_model(path)
    return Adapted(lambda env, _: Sb3Agent(model, env, vec_normalize, path), True)


def _adapt_class(kind: type, batched: bool) -> Adapted:
    if not hasattr(kind, "act"):
        raise ValueError(f"the class {kind.__name__} needs a method act(self, obs, info)")
    if not ((takes_env := _accepts(kind, 1)) or _accepts(kind, 0)):
        raise ValueError(f"the constructor of {kind.__name__} must take the environment alone")

    def make(env: AnyEnv, _: Any) -> Agent:
        with users_code.marking_errors():
            player = kind(env) if takes_env else kind()
        return CodeAgent(env, player, batched)

    return Adapted(make, batched, holds_env=takes_env, one_per_world=not batched)


def _like(own: Any, env: AnyEnv) -> AnyEnv:
    """`env`, if an agent that was made for `own` can play it."""
    first, second = (getattr(one, "single_observation_space", one.observation_space) for one in (own, env))
    if first != second:
        raise ValueError(
            "this agent was made for an environment with other observations; "
            "give the same id, options and wrappers= here"
        )
    return env


def _moved(player: Any, env: AnyEnv) -> Any:
    """A shallow copy of an object, and of the agents in it, that holds `env` in place of its own."""
    own, core = player.env, env.unwrapped
    if isinstance(player, Agent):
        _like(own, env)
    elif not (
        type(own.unwrapped) is type(core)
        and own.unwrapped.observation_space == core.observation_space
        and batches_of(own)[0].has_rules_of(batches_of(env)[0])
    ):
        warnings.warn(
            f"this {name_of(player)} holds another game than the one that is played; "
            "if it needs that one, pass the class, and its constructor gets it",
            stacklevel=2,
        )
        return player
    replaced = {id(own): env, id(own.unwrapped): core}

    def move(holder: Any) -> Any:
        moved = replaced[id(holder)] = copy(holder)
        for name, value in inspect.getmembers_static(holder):
            if id(value) in replaced:
                setattr(moved, name, replaced[id(value)])
            elif isinstance(value, Agent):
                setattr(moved, name, move(value))
        return moved

    return move(player)


class CodeAgent(Agent):
    """Calls a function `(obs, info)`, or an object's `act` and `reset`."""

    def __init__(self, env: AnyEnv, player: Any, batched: bool) -> None:
        super().__init__(env)
        self._act, self._reset = getattr(player, "act", player), getattr(player, "reset", None)
        self._row_by_row = not (self._single or batched)
        if self._row_by_row and (hasattr(player, "act") or self._reset):
            raise ValueError(f"{name_of(player)} plays one world at a time; only a function can play many")
        if not _accepts(self._act, 2):
            name = getattr(self._act, "__qualname__", type(player).__name__)
            raise ValueError(f"{name} must take two arguments, the observation and the info")
        self.play, self.memory = (_stated(player, name) for name in ("play", "memory"))

    def reset(self) -> None:
        if callable(self._reset):
            with users_code.marking_errors():
                self._reset()

    def act(self, obs: Any, info: dict[str, Any]) -> Any:
        if not self._row_by_row:
            return self._call(obs, info)
        columns = {key: rows for key, rows in info.items() if key[0] != "_" and isinstance(rows, np.ndarray)}
        infos = ({key: rows[world] for key, rows in columns.items()} for world in range(len(obs)))
        return np.array(list(map(self._call, obs, infos)))

    def _call(self, obs: Any, info: dict[str, Any]) -> Any:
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
