"""Any way to play: an agent's name, a function, an object, a class, a torch module or an SB3 model."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from pocket_arcade.agents.policies import users_code
from pocket_arcade.agents.policies.adapters import CodeAgent, ModuleAgent, RowByRowAgent, accepts
from pocket_arcade.agents.policies.base import Agent, AnyEnv
from pocket_arcade.agents.policies.catalog import agent_names, find_weights, named_agent, trained_options
from pocket_arcade.envs.core.options import flag

_SB3_MODEL = ("stable_baselines3.common.base_class", "BaseAlgorithm")
_KINDS = "an agent's name, a function (obs, info), an object or class with act(obs, info), or an SB3 model"


def _is_instance(value: Any, module: str, name: str) -> bool:
    """Without importing the library: if nobody has, the value cannot come from it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


@dataclass(frozen=True)
class Policy:
    """A policy, with how it is to be called."""

    source: Any
    """A name, function, object, class, torch module or SB3 model."""
    batched: bool = False
    """Whether the policy takes all the worlds at once."""
    wrappers: Sequence[Callable[[Any], Any] | str] = ()
    """What goes around the environment, innermost first."""
    vec_normalize: str | os.PathLike[str] | None = None
    """The file of the `VecNormalize` statistics that an SB3 model was trained with."""

    def __post_init__(self) -> None:
        flag("batched", self.batched)
        if not isinstance(self.wrappers, list | tuple):
            raise ValueError("wrappers must be a list, such as [gymnasium.wrappers.FlattenObservation]")

    @classmethod
    def of(cls, policy: Any, **settings: Any) -> "Policy":
        """Settings that are given replace those of a `Policy`."""
        given = {name: value for name, value in settings.items() if value not in (None, False, (), [])}
        return replace(policy, **given) if isinstance(policy, Policy) else cls(policy, **given)

    @cached_property
    def _target(self) -> Any:
        target = users_code.load(self.source) if users_code.names_code(self.source) else self.source
        target = getattr(target, "made_from", None) or target
        is_code = callable(target) or hasattr(target, "act")
        if not (isinstance(target, str | os.PathLike) or is_code or _is_instance(target, *_SB3_MODEL)):
            raise ValueError(f"a policy is {_KINDS}; this is of the type {type(target).__name__}")
        return target

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self.source, self.batched, self.wrappers, self.vec_normalize)

    @property
    def name(self) -> str:
        source = getattr(self.source, "made_from", None) or self.source
        if isinstance(source, str | os.PathLike):
            return str(source)
        return str(getattr(source, "__name__", type(source).__name__))

    @property
    def is_named(self) -> bool:
        """Whether it is one of the agents that `make_agent` finds by a name or a path."""
        return isinstance(self._target, str | os.PathLike)

    @property
    def is_ours(self) -> bool:
        """Whether it is an expert, a shipped agent or a run, and so no code or model of the user's."""
        return self.is_named and Path(self._target).suffix.lower() != ".zip"

    def require_found(self, ids: Sequence[str]) -> None:
        """Fails now, and not after long play, if the policy or its wrappers cannot be found for any id."""
        self.loaded_wrappers()
        target = self._target
        known = {name for env_id in ids for name in agent_names(env_id)}
        if self.is_named and str(target).lower() not in known and not Path(target).expanduser().exists():
            find_weights(target, ids[0])

    def is_plain(self, word: str) -> bool:
        """Whether it is the agent "expert" or "random", with no wrapper that could change its play."""
        return isinstance(self._target, str) and self._target.lower() == word and not self.wrappers

    @property
    def _is_model(self) -> bool:
        return _is_instance(self._target, *_SB3_MODEL)

    @property
    def _is_module(self) -> bool:
        target = self._target
        is_module = _is_instance(target, "torch.nn", "Module") and not hasattr(target, "act")
        return is_module and not accepts(target.forward, 2)

    @property
    def can_batch(self) -> bool:
        made_for_batches = isinstance(self._target, Agent) and isinstance(self._target.env, VectorEnv)
        return self.batched or made_for_batches or self.is_named or self._is_model or self._is_module

    def loaded_wrappers(self) -> list[Callable[[Any], Any]]:
        wrappers = [users_code.load(entry) if isinstance(entry, str) else entry for entry in self.wrappers]
        if not all(map(callable, wrappers)):
            raise ValueError("each wrapper must be a class or a function that takes an environment")
        return wrappers

    def trained_options(self, env_id: str) -> dict[str, Any]:
        """The game options that a run was trained with."""
        return trained_options(self._target, env_id) if self.is_named else {}

    def agent(self, env: AnyEnv, seed: int | None = None) -> Agent:
        """The policy as an agent for `env`, which already has the wrappers."""
        target = self._target
        if isinstance(self.source, Agent) and self.source.env is not None:
            _require_same_observations(self.source.env, env)
        if self.is_named:
            statistics = self.vec_normalize or getattr(self.source, "statistics_file", None)
            return named_agent(target, env, seed, statistics)
        if self._is_model:
            from pocket_arcade.agents.policies.sb3_zip import model_agent

            return model_agent(target, env, self.vec_normalize)
        if self.vec_normalize is not None:
            raise ValueError(f"VecNormalize statistics belong to an SB3 model, and {self.name} is not one")
        if self._is_module:
            return ModuleAgent(env, target)
        if isinstance(env, VectorEnv) and not self.can_batch:
            if hasattr(target, "act") or hasattr(target, "reset"):
                raise ValueError(f"{self.name} plays one world at a time; only a function can play many")
            return RowByRowAgent(env, target)
        return CodeAgent(env, _construct(target, env) if isinstance(target, type) else target)

    @contextmanager
    def playing(self, env: AnyEnv, seed: int | None = None) -> Iterator[Agent]:
        """An `Agent` that was made for another environment holds `env` in its place meanwhile."""
        target = self._target
        agent = self.agent(env, seed)
        if isinstance(target, Agent) and target.env is not None:
            old = target.env
            swaps = list(_holders(target, {id(old.unwrapped): env.unwrapped, id(old): env}))
        else:
            swaps = []
            if isinstance(getattr(target, "env", None), gym.Env):
                warnings.warn(
                    f"the episodes are not played in the environment that this {self.name} holds; "
                    "pass the class, and its constructor gets the right one",
                    stacklevel=2,
                )
        for fields, name, _, new in swaps:
            fields[name] = new
        try:
            yield agent
        finally:
            for fields, name, before, _ in swaps:
                fields[name] = before


def make_agent(
    name: str | os.PathLike[str],
    env: AnyEnv,
    seed: int | None = None,
    *,
    vec_normalize: str | os.PathLike[str] | None = None,
) -> Agent:
    """The agent "expert", "heuristic" or "random", a shipped one, or a run's folder.

    It also takes an SB3 `.zip`, `FILE.py:NAME` and `MODULE:NAME`, all of which run code. `seed` fixes the
    draws of an agent that samples. `vec_normalize` is the file of a `.zip`'s `VecNormalize` statistics.
    """
    return Policy(name, vec_normalize=vec_normalize).agent(env, seed)


def _holders(agent: Agent, new: dict[int, Any]) -> Iterator[tuple[dict[str, Any], str, Any, Any]]:
    """The attributes, of an agent and of the agents in it, that hold an environment to be replaced."""
    for name, value in vars(agent).items():
        if id(value) in new:
            yield vars(agent), name, value, new[id(value)]
        elif isinstance(value, Agent):
            yield from _holders(value, new)


def _require_same_observations(made_for: Any, env: Any) -> None:
    own, here = (getattr(one, "single_observation_space", one.observation_space) for one in (made_for, env))
    if own != here:
        raise ValueError(
            "this agent was made for an environment with other observations; "
            "give the same id, options and wrappers= here"
        )


def _construct(kind: type, env: AnyEnv) -> Any:
    if not hasattr(kind, "act"):
        raise ValueError(f"the class {kind.__name__} needs a method act(self, obs, info)")
    if not (accepts(kind, 1) or accepts(kind, 0)):
        raise ValueError(f"the constructor of {kind.__name__} must take the environment alone")
    with users_code.marking_errors():
        return kind(env) if accepts(kind, 1) else kind()
