"""A policy of any form, with how it is to be called."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pocket_arcade.agents.policies import users_code
from pocket_arcade.agents.policies.adapters import Adapted, adapt, name_of, with_budget
from pocket_arcade.agents.policies.base import Agent, AnyEnv
from pocket_arcade.agents.policies.catalog import agent_names, find_weights, trained_options
from pocket_arcade.envs.core.options import flag


@dataclass(frozen=True)
class Policy:
    """It loads its source when that is first needed."""

    source: Any
    """A name, function, object, class, torch module or SB3 model."""
    batched: bool = False
    """Whether the user says that it takes all the worlds at once."""
    wrappers: Sequence[Callable[[Any], Any] | str] = ()
    """What goes around the environment, innermost first."""
    vec_normalize: str | os.PathLike[str] | None = None
    """The file of the `VecNormalize` statistics that an SB3 model was trained with, or "none"."""

    def __post_init__(self) -> None:
        flag("batched", self.batched)
        if not isinstance(self.wrappers, list | tuple):
            raise ValueError("wrappers must be a list, such as [gymnasium.wrappers.FlattenObservation]")

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self.source, self.batched, self.wrappers, self.vec_normalize)

    @classmethod
    def of(cls, policy: Any, **settings: Any) -> "Policy":
        """Settings that are given replace those of a `Policy`."""
        given = {name: value for name, value in settings.items() if value not in (None, False, (), [])}
        return replace(policy, **given) if isinstance(policy, Policy) else cls(policy, **given)

    @cached_property
    def adapted(self) -> Adapted:
        return adapt(self.source, self.batched, self.vec_normalize)

    @property
    def name(self) -> str:
        return name_of(self.source)

    @property
    def is_ours(self) -> bool:
        """Whether it is an expert, a shipped agent or a run, and so no code or model of the user's."""
        return self.adapted.ours is not None

    def is_plain(self, word: str) -> bool:
        """Whether it is the agent of this name, with no wrapper that could change its play."""
        return isinstance(name := self.adapted.ours, str) and name.lower() == word and not self.wrappers

    def require_found(self, ids: Sequence[str]) -> None:
        """Fails now, and not after long play, if the policy or its wrappers cannot be found for any id."""
        self.loaded_wrappers()
        name, known = self.adapted.ours, {name for env_id in ids for name in agent_names(env_id)}
        if name is not None and str(name).lower() not in known and not Path(name).expanduser().exists():
            find_weights(name, ids[0])

    def loaded_wrappers(self) -> list[Callable[[Any], Any]]:
        wrappers = [users_code.load(entry) if isinstance(entry, str) else entry for entry in self.wrappers]
        if not all(map(callable, wrappers)):
            raise ValueError("each wrapper must be a class or a function that takes an environment")
        return wrappers

    def trained_options(self, env_id: str) -> dict[str, Any]:
        """The game options that a run was trained with."""
        return {} if self.adapted.ours is None else trained_options(self.adapted.ours, env_id)

    def agent(self, env: AnyEnv, seed: int | None = None) -> Agent:
        """For a loop of ours. `env` has the wrappers, and the agent always gets its latest observation."""
        agent = self.adapted.make(env, seed)
        agent.gets_latest = True
        return agent


def make_agent(
    name: str | os.PathLike[str],
    env: AnyEnv,
    seed: int | None = None,
    *,
    vec_normalize: str | os.PathLike[str] | None = None,
    budget: int | None = None,
) -> Agent:
    """The agent "expert", "heuristic" or "random", a shipped one, or a run's folder.

    It also takes a saved SB3 model, `FILE.py:NAME` and `MODULE:NAME`, all of which run code. `seed` fixes the
    draws of an agent that samples. `vec_normalize` is the file of an SB3 model's `VecNormalize` statistics.
    `budget` replaces the search budget of an agent that plans, as the name "search@100" does anywhere.
    """
    name = with_budget(name, budget)
    agent = adapt(name, False, vec_normalize).make(env, seed)
    agent.made_from = name, vec_normalize
    return agent
