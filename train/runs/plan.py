"""A run's plan: everything that decides its result, checked and complete."""

from __future__ import annotations

import json
import shlex
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from pocket_arcade.agents.extras import needing_extra
from pocket_arcade.agents.shaping import aids_class
from pocket_arcade.envs.core.options import choice, real_number, seed_number
from pocket_arcade.train.runs.algorithms import ALGORITHMS
from pocket_arcade.train.runs.recipe import overridden, own_recipe
from pocket_arcade.train.runs.settings import MAX_STEPS, checked
from pocket_arcade.train.worlds import make_game

if TYPE_CHECKING:
    from pocket_arcade.train.runs.learner import Learner

MAX_MINUTES = 1_000_000


class Request(NamedTuple):
    """What a user asked for. Minutes without steps lift the recipe's limit on steps."""

    id: str
    algo: str | None
    seed: int | None
    steps: int | None
    minutes: float | None
    options: dict[str, Any]
    recipe: str | None
    tuned: dict[str, Any]


@dataclass(frozen=True)
class Plan:
    id: str
    algo: str
    seed: int
    minutes: float | None
    options: dict[str, Any]  # of the game
    settings: dict[str, Any]  # of the trainer
    aids: dict[str, Any]
    command: str

    def progress(self, steps: int, seconds: float) -> float:
        """From 0 to 1, by steps or by the clock, whichever is further."""
        by_clock = seconds / (60 * self.minutes) if self.minutes else 0.0
        return float(min(1.0, max(steps / self.settings["steps"], by_clock)))


def learner_class(algo: str) -> type[Learner[Any]]:
    with needing_extra("train"):
        module = import_module(f"pocket_arcade.train.{choice('algo', algo, ALGORITHMS).replace('-', '_')}")
    kind: type[Learner[Any]] = module.LEARNER
    return kind


def make_plan(request: Request) -> Plan:
    algo = request.algo or "ppo"
    return _planned(request._replace(algo=algo, seed=request.seed or 0), own_recipe(request.id, algo))


def resumed_plan(stored: Plan, request: Request) -> Plan:
    """A stored plan, whose length alone may change. Whatever else is asked for must agree with it."""
    for name in ("id", "algo", "seed"):
        if getattr(request, name) not in (None, getattr(stored, name)):
            raise ValueError(f"the run's {name} is {getattr(stored, name)}, not {getattr(request, name)}")
    request = request._replace(algo=stored.algo, seed=stored.seed)
    if request.steps is None and request.minutes is None:
        request = request._replace(steps=stored.settings["steps"], minutes=stored.minutes)
    plan = _planned(request, stored.settings | {"aids": stored.aids, "options": stored.options})
    kept = {**stored.settings, **stored.aids, "options": stored.options}
    for name, value in {**plan.settings, **plan.aids, "options": plan.options}.items():
        if name != "steps" and kept.get(name, value) != value:
            raise ValueError(f"a resumed run keeps its settings, and its {name} is {_typed(kept[name])}")
    return replace(plan, command=stored.command)


def _planned(request: Request, base: dict[str, Any]) -> Plan:
    env_id, algo, seed, steps, minutes, options, recipe_file, tuned = request
    assert algo is not None
    kind = learner_class(algo)
    recipe = overridden(base, algo, recipe_file, tuned)
    game_options, aids = recipe.pop("options") | options, recipe.pop("aids")
    if minutes is not None:
        real_number("minutes", minutes, 0.001, MAX_MINUTES)
    if steps is not None or (minutes is not None and "steps" not in tuned):
        recipe["steps"] = MAX_STEPS if steps is None else steps
    game = make_game(env_id, game_options)
    if reason := kind.unsupported_reason(game):
        raise ValueError(f"{algo} cannot train {env_id}: {reason}")
    settings = asdict(checked(kind.settings_class, recipe, f"setting of {algo}"))
    aids = asdict(checked(aids_class(game).settings_class, aids, "aid"))
    return Plan(env_id, algo, seed_number(seed), minutes, game_options, settings, aids, _command(request))


def _command(request: Request) -> str:
    words = ["pocket-arcade", "train", request.id]
    for name in ("algo", "seed", "steps", "minutes", "recipe"):
        if (value := getattr(request, name)) is not None:
            words += [f"--{name}", str(value)]
    for flag, pairs in (("--set", request.options), ("--tune", request.tuned)):
        words += [word for name, value in pairs.items() for word in (flag, f"{name}={_typed(value)}")]
    return shlex.join(words)


def _typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
