"""Turns what a user asked for into a plan: the id's recipe, under the user's recipe, under the flags."""

from __future__ import annotations

import json
import shlex
from dataclasses import asdict, replace
from numbers import Real
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from pocket_arcade.agents.aids.features import GeneralFeatures, raw_observation
from pocket_arcade.agents.aids.shaping import shaping_class
from pocket_arcade.agents.policies.kept_files import named_paths, reference_to, with_paths
from pocket_arcade.envs.core.game import game_class, make_game
from pocket_arcade.envs.core.options import choice, declared_options, real_number, seed_number
from pocket_arcade.envs.extras import needing_extra
from pocket_arcade.train.runs.algorithms import ALGORITHMS, ALWAYS_RAW, LEARNERS, agent_name
from pocket_arcade.train.runs.general_recipe import STEPS_PER_MINUTE, general_recipe
from pocket_arcade.train.runs.plan import Plan, source
from pocket_arcade.train.runs.recipe import RAW, overridden, own_recipe
from pocket_arcade.train.runs.search_settings import search_recipe
from pocket_arcade.train.runs.settings import MAX_STEPS, checked_settings, with_plain_numbers
from pocket_arcade.train.runs.threads import shorten_spinning, usable_cores
from pocket_arcade.train.runs.training_env import aid_classes

if TYPE_CHECKING:
    from pocket_arcade.train.runs.learner import Learner

MAX_MINUTES = 1_000_000
GENERAL_RECIPES = {f"ppo{RAW}": general_recipe, "search": search_recipe}


class Request(NamedTuple):
    """What a user asked for. Minutes without steps lift the recipe's limit on steps."""

    id: str
    algo: str | None = None
    seed: int | None = None
    steps: int | None = None
    minutes: float | None = None
    options: dict[str, Any] = {}  # noqa: RUF012 (never changed)
    recipe: str | None = None
    tuned: dict[str, Any] = {}  # noqa: RUF012
    features: str | None = None  # "raw" or "designed"


def learner_class(algo: str) -> type[Learner[Any]]:
    shorten_spinning()
    with needing_extra("train"):
        kind: type[Learner[Any]] = resolve_name(LEARNERS[choice("algo", algo, ALGORITHMS)])
    return kind


def make_plan(request: Request, cores: int | None = None) -> Plan:
    """The id's recipe gets no more threads than there are `cores`. The user's own count is taken as it is."""
    request = request._replace(algo=request.algo or "ppo", seed=request.seed or 0)
    table = _recipe_table(request, {})
    recipe = own_recipe(request.id, table)
    if table in GENERAL_RECIPES:
        recipe = _general_recipe(request, table)
    elif recipe.pop("features", None) == "raw" and request.features is None and request.recipe is None:
        shaping = shaping_class(make_game(request.id, {}))  # it stays at hand for `--tune`
        recipe = _general_recipe(request, table) | {"aids": dict.fromkeys(declared_options(shaping), 0.0)}
    threads = min(recipe.get("threads", 1), cores or usable_cores())
    return _planned(request, table, recipe | {"threads": threads}, {}, Path())


def _general_recipe(request: Request, table: str) -> dict[str, Any]:
    asked = overridden({}, table, request.recipe, request.tuned)
    options = _game_options(request._replace(features="raw"), asked)
    features = GeneralFeatures(make_game(request.id, options), options["observation"])
    by_clock = request.minutes and request.minutes * STEPS_PER_MINUTE
    lengths: list[Any] = [
        steps for steps in (request.steps or asked.get("steps"), by_clock) if isinstance(steps, Real)
    ]
    recipe_for = GENERAL_RECIPES.get(table, general_recipe)
    return recipe_for(features, min(lengths, default=None)) | {"options": options}


def _game_options(request: Request, recipe: dict[str, Any]) -> dict[str, Any]:
    options = with_plain_numbers(recipe["options"]) | request.options
    if request.features == "designed" and request.algo in ALWAYS_RAW:
        raise ValueError(f"{request.algo} learns from a plain observation, and has no designed features")
    if (request.features == "raw" or request.algo in ALWAYS_RAW) and not options.get("observation"):
        options["observation"] = raw_observation(make_game(request.id, {}))
    if request.features == "designed" and options.get("observation"):
        raise ValueError("designed features read the id's own observation, but the options choose another")
    return options


def _recipe_table(request: Request, options: dict[str, Any]) -> str:
    observation = (options | request.options).get("observation") or request.tuned.get("options.observation")
    return agent_name(str(request.algo), bool(observation) or request.features == "raw")


def resumed_plan(stored: Plan, request: Request, folder: Path) -> Plan:
    """A stored plan, whose length alone may change. Whatever else is asked for must agree with it."""
    for name in ("id", "algo", "seed"):
        if getattr(request, name) not in (None, getattr(stored, name)):
            raise ValueError(f"the run's {name} is {getattr(stored, name)}, not {getattr(request, name)}")
    request = request._replace(algo=stored.algo, seed=stored.seed)
    if request.steps is None and request.minutes is None:
        request = request._replace(steps=stored.settings["steps"], minutes=stored.minutes)
    base = stored.settings | {"aids": stored.aids, "options": stored.options}
    table = _recipe_table(request, stored.options)
    plan = _planned(request, table, base, stored.files, folder)
    kept = {**stored.settings, **stored.aids, "options": stored.options}
    for name, value in {**plan.settings, **plan.aids, "options": plan.options}.items():
        if name != "steps" and kept.get(name, value) != value:
            raise ValueError(f"a resumed run keeps its settings, and its {name} is {_typed(kept[name])}")
    return replace(plan, command=stored.command)


def _planned(request: Request, table: str, base: dict[str, Any], kept: dict[str, str], folder: Path) -> Plan:
    """`folder` holds the `kept` copies of the files that the options name."""
    env_id, algo, seed, steps, minutes, _, recipe_file, tuned, _ = request
    assert algo is not None
    kind = learner_class(algo)
    recipe = overridden(base, table, recipe_file, tuned)
    game_options, aids = _game_options(request, recipe), recipe.pop("aids")
    del recipe["options"]
    if minutes is not None:
        real_number("minutes", minutes, 0.001, MAX_MINUTES)
    if steps is not None or (minutes is not None and "steps" not in tuned):
        recipe["steps"] = MAX_STEPS if steps is None else steps
    files: dict[str, str] = {}

    def readable(typed: str) -> str:
        files.update({typed: kept[typed]} if typed in kept else {})
        return source(typed, kept, folder)

    game = make_game(env_id, with_paths(game_class(env_id), game_options, readable))
    files |= {
        typed: reference_to(Path(typed))
        for typed in named_paths(type(game), game_options)
        if typed not in files
    }
    if reason := kind.unsupported_reason(game):
        raise ValueError(f"{algo} cannot train {env_id}: {reason}")
    settings = kind.settings_class(**checked_settings(recipe, f"setting of {algo}", kind.settings_class))
    owners = aid_classes(game, base.get("aids", {}))
    defaults = {name: entry.default for owner in owners for name, entry in declared_options(owner).items()}
    aids = checked_settings(defaults | aids, "aid", *owners)
    command = _command(request)
    return Plan(
        env_id, algo, seed_number(seed), minutes, game_options, asdict(settings), aids, command, files
    )


def _command(request: Request) -> str:
    words = ["pocket-arcade", "train", request.id]
    for name in ("algo", "seed", "steps", "minutes", "recipe", "features"):
        if (value := getattr(request, name)) is not None:
            words += [f"--{name}", str(value)]
    for flag, pairs in (("--set", request.options), ("--tune", request.tuned)):
        words += [word for name, value in pairs.items() for word in (flag, f"{name}={_typed(value)}")]
    return shlex.join(words)


def _typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
