"""A task of a benchmark or a study: an id with options."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pocket_arcade.agents.policies import kept_files
from pocket_arcade.agents.policies.catalog import code_options
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.game import game_class, make_game
from pocket_arcade.envs.core.options import read_value
from pocket_arcade.envs.registry import known_id, load_id
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.benchmark.protocol import (
    LATEST,
    VALIDATION_EPISODES,
    VALIDATION_SEED,
    read_protocol,
)
from pocket_arcade.evaluation.episodes import Played
from pocket_arcade.evaluation.scoring import episode_set

# The other options change the game, and with it the meaning of a score.
FREE_OPTIONS = ("observation", "observation_size", "render_mode")
_BEFORE_AN_OPTION = re.compile(r"[\s,;]+(?=[\w-]+\s*=)")


@dataclass(frozen=True)
class TaskSpec:
    name: str
    id: str
    options: dict[str, Any]

    def episodes(self, count: int, seed: int) -> EpisodeSet:
        """The expert plays them all."""
        return replace(episode_set(self.id, count, seed, self.options), expert_episodes=count)

    def validation(self, most: int) -> EpisodeSet:
        """The episodes of a study's curves."""
        return self.episodes(min(most, VALIDATION_EPISODES), VALIDATION_SEED)

    def stored(self, folder: Path | None = None) -> "TaskSpec":
        """Each path becomes a reference to its content, of which `folder` gets a copy."""

        def keep(text: str) -> str:
            reference = kept_files.reference_to(Path(text))
            if folder is not None:
                kept_files.keep_copy(Path(text), folder / reference)
            return reference

        return replace(self, options=kept_files.with_paths(game_class(self.id), self.options, keep))

    def within(self, folder: Path) -> "TaskSpec":
        """A stored task, with options that read the folder's copies."""
        return TaskSpec(self.name, known_id(self.id), kept_files.located(self.options, folder))

    def opened(self, folder: Path) -> "TaskSpec":
        """As `within`, for a folder that someone else may have written."""
        for value in code_options((task := self.within(folder)).options).values():
            raise ValueError(f"the task {self.name} cannot be replayed, since {value} would run code")
        words = (
            re.escape(f"{name}=") + (re.escape(_spelled(value)) if value == task.options[name] else ".+")
            for name, value in self.options.items()  # the name has a file's path, and not its copy's
        )
        if not re.fullmatch(" ".join([re.escape(task.id), *words]), self.name):
            raise ValueError(f"the task that is called {self.name} is really {self.id} with {self.options}")
        return task


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise ValueError(f"a task is stored, so its options must be numbers, texts or lists, and not {value!r}")


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _split(text: str) -> tuple[str, dict[str, Any]]:
    env_id, *pairs = _BEFORE_AN_OPTION.split(text.strip())
    options = {}
    for name, _, value in (pair.partition("=") for pair in pairs):
        if (key := name.strip().lower().replace("-", "_")) in options:
            raise ValueError(f"the task {text} gives {key} twice")
        options[key] = read_value(value.strip())
    return env_id, options


def _looked_up(typed: str) -> tuple[str, dict[str, Any]]:
    """An id, or the id and the options behind a question's name."""
    questions = read_protocol(LATEST).questions
    if question := questions.get(re.sub(r"[\s_]+", "-", typed.strip().lower())):
        return _split(question.task)
    try:
        return load_id(typed), {}
    except ValueError as error:
        if re.search(r"\d|[.:]", typed):
            raise
        raise ValueError(f"{error}. A task may also be a question: {', '.join(questions)}") from None


def read_task(given: Any) -> TaskSpec:
    """From "ID", "ID name=value name=value" or (id, options). A question's name may stand for the id."""
    match given:
        case str():
            typed, options = _split(given)
        case (str() as typed, Mapping() as named):
            options = json.loads(json.dumps(dict(named), default=_plain))
        case _:
            raise ValueError(f'a task is an id, "ID name=value" or (id, options), not {given!r}')
    env_id, own = _looked_up(typed)
    options = dict(sorted((own | options).items()))
    if options:
        Batch(make_game(env_id, options), 1)  # this checks them
    words = (f"{name}={_spelled(value)}" for name, value in options.items())
    return TaskSpec(" ".join([env_id, *words]), env_id, options)


def read_tasks(given: Any) -> list[TaskSpec]:
    """From one task, or a list of them."""
    is_pair = isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[1], Mapping)
    if isinstance(given, Mapping):
        raise ValueError("give the tasks as a list, such as [(id, options)], and not as a dict")
    tasks = map(read_task, [given] if isinstance(given, str) or is_pair else given)
    return list({task.name: task for task in tasks}.values())


def _require_observed(episodes: EpisodeSet, policy: Policy, own: Mapping[str, Any]) -> None:
    """Where a task fixes the observation, no other may show a policy the game. Scripts read the state."""
    fixed = episodes.options
    if "observation" not in fixed or any(map(policy.is_plain, ("random", "heuristic", "expert"))):
        return
    for name in FREE_OPTIONS:
        if own.get(name) != fixed.get(name) and (name in fixed or name == "render_mode"):
            raise ValueError(
                f"this task is played from observation={fixed['observation']} alone, "
                f"and {policy.name} takes {name}={own.get(name)}"
            )


def play_task(episodes: EpisodeSet, policy: Policy, observed: Mapping[str, Any]) -> Played:
    """Our agents observe as they were trained. Any other gets `observed`, unless the task has its own.

    It is quiet, since a benchmark and a study show their own progress.
    """
    own = policy.trained_options(episodes.id) if policy.is_ours else {**observed, **episodes.options}
    _require_observed(episodes, policy, own)
    options = {name: value for name, value in episodes.options.items() if name not in FREE_OPTIONS}
    options |= {name: own[name] for name in FREE_OPTIONS if name in own}
    return replace(episodes, options=options).play(policy, keep_actions=True, quiet=True)
