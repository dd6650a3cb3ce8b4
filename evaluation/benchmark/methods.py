"""A method of a benchmark is a policy, a list of them, a folder of runs, or a dict of those by task."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from pocket_arcade.agents.policies import users_code
from pocket_arcade.agents.policies.card import BEST_FILE, CARD_FILE, PLAN_FILE, RUN_FORMAT, read_card
from pocket_arcade.agents.policies.catalog import agent_names
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.registry import listings
from pocket_arcade.evaluation.benchmark.references import weights_digest
from pocket_arcade.evaluation.benchmark.task_spec import TaskSpec, read_task


@dataclass(frozen=True)
class Method:
    name: str
    anywhere: list[Policy] = field(default_factory=list)  # tried on every task
    by_task: dict[str, list[Policy]] = field(default_factory=dict)  # an id stands for its other tasks too

    def policies(self, task: TaskSpec) -> list[Policy]:
        return [*self.anywhere, *self.by_task.get(task.name, self.by_task.get(task.id, ()))]

    def require_found(self, tasks: list[TaskSpec]) -> None:
        for policy in chain(self.anywhere, *(self.by_task.get(task.name, ()) for task in tasks)):
            policy.require_found([task.id for task in tasks])


def _is_folder_of_runs(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    if isinstance(source, str) and any(source.lower() in agent_names(env_id) for env_id in listings()):
        return False
    path = Path(source).expanduser()
    return path.is_dir() and not (path / CARD_FILE).exists()


def _design(run: Path) -> Any:
    """What two seeds of one method have in common."""
    card = read_card(run)
    settings = RUN_FORMAT.read(run / PLAN_FILE, dict).get("settings") if (run / PLAN_FILE).exists() else None
    return card.algo, card.options, card.layers, settings


def _runs_in(folder: Path) -> dict[str, list[Policy]]:
    found: dict[str, dict[str, Path]] = {}
    for run in sorted(card.parent for card in folder.rglob(CARD_FILE)):
        if not (run / BEST_FILE).exists():
            warnings.warn(f"{run} has no checkpoint yet, and is left out", stacklevel=2)
            continue
        runs = found.setdefault(read_card(run).id, {})
        if (twin := runs.setdefault(weights_digest(run), run)) != run:
            warnings.warn(f"{run} is a copy of {twin}, and counts once", stacklevel=2)
        if _design(first := next(iter(runs.values()))) != _design(run):
            raise ValueError(
                f"{first} and {run} differ in more than their seed, so they are not one method; "
                "give each method a folder of its own"
            )
    if not found:
        raise ValueError(f"{folder} holds no runs")
    return {env_id: list(map(Policy, runs.values())) for env_id, runs in found.items()}


def _policy(source: Any, how: Mapping[str, Any]) -> Policy:
    """How to call a policy applies to the user's own. Our agents and runs know how they play."""
    policy = Policy.of(source)
    return Policy(policy.source) if policy.is_ours else Policy.of(policy, **how)


def _method(name: str, entry: Any, how: Mapping[str, Any]) -> Method:
    if isinstance(entry, list | tuple):
        if not entry:
            raise ValueError(f"the list of {name} is empty")
        return Method(name, [_policy(source, how) for source in entry])
    source = entry.source if isinstance(entry, Policy) else entry
    if isinstance(each := users_code.load(source) if users_code.names_code(source) else source, Mapping):
        if isinstance(entry, Policy):
            how = {"batched": entry.batched, "wrappers": entry.wrappers}
        tasks = [(read_task(task), own) for task, own in each.items()]
        return Method(
            name, by_task={task.name: _method(name, own, how).policies(task) for task, own in tasks}
        )
    if _is_folder_of_runs(source):
        return Method(name, by_task=_runs_in(Path(source).expanduser()))
    return Method(name, [_policy(entry, how)])


def read_methods(agents: Any, how: Mapping[str, Any]) -> list[Method]:
    """From a dict of names and entries, or from entries that bring their own names."""
    if isinstance(agents, Mapping):
        named = [(str(name), entry) for name, entry in agents.items()]
    else:
        entries = agents if isinstance(agents, list | tuple) else [agents]
        named = [(Policy.of(entry).name, entry) for entry in entries]
    names = [name for name, _ in named]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two agents are named {name}")
    return [_method(name, entry, how) for name, entry in named]
