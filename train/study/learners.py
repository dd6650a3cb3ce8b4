"""The learners that a user names: functions, our trainers, and those of an earlier study."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from pocket_arcade.agents.policies import users_code
from pocket_arcade.agents.policies.adapters import name_of
from pocket_arcade.evaluation.study.folder import holds_study, read_study
from pocket_arcade.train.runs.algorithms import ALGORITHMS
from pocket_arcade.train.study.digest import home_of
from pocket_arcade.train.study.trainers import UNCOUNTED, Trainer


class Earlier(NamedTuple):
    """A learner of an earlier study, whose runs are taken as they are."""

    folder: Path
    name: str


Source = Callable[..., Any] | Earlier


def _source(given: Any) -> Callable[..., Any] | Path:
    if isinstance(given, str) and given.lower() in ALGORITHMS:
        return Trainer(given.lower())
    if isinstance(given, str | os.PathLike) and holds_study(folder := Path(given).expanduser()):
        return folder
    learner = users_code.load(given) if users_code.names_code(given) else given
    if not callable(learner):
        ours = ", ".join(algo for algo in ALGORITHMS if algo not in UNCOUNTED)
        raise ValueError(
            f"a learner is a function of the task, FILE.py:NAME, an earlier study's folder or one of {ours}; "
            f"{given!r} is none of them"
        )
    function: Callable[..., Any] = learner
    return function


def _named(name: str | None, given: Any) -> Iterator[tuple[str, Source]]:
    """With no name, an earlier study brings all its learners."""
    if not isinstance(source := _source(given), Path):
        yield (
            name or (source.algo if isinstance(source, Trainer) else name_of(getattr(given, "func", given))),
            source,
        )
        return
    known = list(read_study(source).design.learners)
    if name is None or name in known:
        yield from ((own, Earlier(source, own)) for own in known if name in (None, own))
    elif len(known) == 1:
        yield name, Earlier(source, known[0])
    else:
        raise ValueError(f"{source} has several learners, so name one of them: {', '.join(known)}")


def read_learners(learners: Any) -> dict[str, Source]:
    """From a dict of names and learners, one learner, or a list of learners and such dicts."""
    found: dict[str, Source] = {}
    for part in learners if isinstance(learners, list | tuple) else [learners]:
        for label, given in part.items() if isinstance(part, Mapping) else [(None, part)]:
            if label is not None and not str(label).strip():
                raise ValueError("a learner's name cannot be empty")
            for name, source in _named(None if label is None else str(label), given):
                if name in found:
                    raise ValueError(f"two learners are named {name}; give each a name of its own")
                found[name] = source
    if not found:
        raise ValueError("a study needs a learner")
    return found


def loader(name: str, learner: Callable[..., Any], here: bool) -> Callable[[], Any]:
    """What gives a worker the learner. Its own module goes along, since a node may not have the file."""
    if here:
        return lambda: learner
    module = None if isinstance(learner, Trainer) else sys.modules.get(home_of(learner))
    if module is not None:
        cloudpickle.register_pickle_by_value(module)
    try:
        return partial(cloudpickle.loads, cloudpickle.dumps(learner))
    except Exception as error:  # pickling runs a user's code
        raise ValueError(f"{name} cannot be sent to a worker ({error}); run it here, with one job") from None
    finally:
        if module is not None:
            cloudpickle.unregister_pickle_by_value(module)
