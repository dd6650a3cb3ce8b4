"""Finds the files that a data set's options name, wherever the data set has been moved.

Data sets store the names of this module's functions, so those must never change.
"""

import glob
from dataclasses import replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from pocket_arcade.agents.policies import kept_files


def portable(spec: EnvSpec) -> EnvSpec:
    """Minari hands a spec to `gym.make` with no word of where it lies, so an entry point must search."""
    if (
        kept_files.with_texts(spec.kwargs, lambda text: "" if kept_files.is_reference(text) else text)
        == spec.kwargs
    ):
        return spec
    kwargs = spec.kwargs | {"env_id": spec.id}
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
    creator = entry_point if callable(entry_point) else load_env_creator(entry_point)
    return creator(**kept_files.with_texts(options, _located))


def make(env_id: str, **options: Any) -> Any:
    return _made(gym.spec(env_id).entry_point, options)


def make_vec(env_id: str, **options: Any) -> Any:
    return _made(gym.spec(env_id).vector_entry_point, options)
