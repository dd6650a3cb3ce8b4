"""Finds the files that a data set's options name, wherever it has been moved, and runs no code of theirs.

Data sets store the names of this module's functions, so those must never change.
"""

import glob
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from pocket_arcade.agents.policies import kept_files

HELD_BACK = "held_back"


def portable(spec: EnvSpec, code: Collection[str] = ()) -> EnvSpec:
    """Minari hands a spec to `gym.make` with no word of where it lies, so an entry point must search.

    The options that are named in `code` are held back, since they would run some.
    """
    blanked = kept_files.with_texts(spec.kwargs, lambda text: "" if kept_files.is_reference(text) else text)
    if blanked == spec.kwargs and not code:
        return spec
    kwargs = {name: value for name, value in spec.kwargs.items() if name not in code} | {"env_id": spec.id}
    if code:
        kwargs[HELD_BACK] = {name: spec.kwargs[name] for name in code}
    return replace(
        spec, entry_point=f"{__name__}:make", vector_entry_point=f"{__name__}:make_vec", kwargs=kwargs
    )


def _located(text: str) -> str:
    """A reference holds a digest of the content, so any data set's copy is the right one."""
    from minari.storage import get_dataset_path

    if not kept_files.is_reference(text):
        return text
    root = get_dataset_path().absolute()
    for path in root.rglob(glob.escape(text)):
        return str(path)
    raise ValueError(f"no data set in {root} has {text}; copy the data set's whole folder there")


def _made(entry_point: Any, options: dict[str, Any]) -> Any:
    for name, value in options.pop(HELD_BACK, {}).items():
        if name not in options:
            advice = f"if you trust it, call recover_environment({name}={value!r})"
            raise ValueError(f"this data set's option {name} would run code; {advice}")
    creator = entry_point if callable(entry_point) else load_env_creator(entry_point)
    return creator(**kept_files.with_texts(options, _located))


def make(env_id: str, **options: Any) -> Any:
    return _made(gym.spec(env_id).entry_point, options)


def make_vec(env_id: str, **options: Any) -> Any:
    return _made(gym.spec(env_id).vector_entry_point, options)
