"""Calls that Gymnasium and Stable-Baselines3 apply to a wrapper, and so never pass on to the environment.

Neither has a hook for them. So this file, and no other, looks at its callers' frames. The contract's checks
and the tests of `tests/contract/test_gymnasium_calls.py` fail if a new version moves what it reads.
"""

import sys
from dataclasses import fields
from functools import cache
from types import FrameType
from typing import Any

from gymnasium.envs.registration import EnvSpec


def _is_gymnasiums_make(frame: FrameType) -> bool:
    in_module = frame.f_globals.get("__name__") == EnvSpec.__module__
    return in_module and frame.f_code.co_name in ("make", "make_vec")


def limit_given_to_make(env: object) -> int | None:
    """The `max_episode_steps` of the `gym.make` that is constructing `env`, if one is."""
    frame = sys._getframe(1)
    while frame.f_locals.get("self") is env and frame.f_back is not None:
        frame = frame.f_back
    if not _is_gymnasiums_make(frame):
        return None
    limit = frame.f_locals.get("max_episode_steps")
    if limit is None:
        limit = vars(frame.f_locals["env_spec"]).get("max_episode_steps")
    return limit if isinstance(limit, int) else None  # `TimeLimit` refuses the rest


class LimitedSpec(EnvSpec):
    """A spec whose `max_episode_steps` is the real limit, which wrappers and libraries read.

    `gym.make` alone sees only a caller's limit, since it would turn the game's own into a `TimeLimit`.
    """

    own_limit: int | None = None

    @classmethod
    def of(cls, spec: EnvSpec, own_limit: int) -> "LimitedSpec":
        limited = object.__new__(cls)
        vars(limited).update(vars(spec), own_limit=own_limit)
        return limited

    @property
    def max_episode_steps(self) -> int | None:
        callers: int | None = vars(self)["max_episode_steps"]
        if _is_gymnasiums_make(sys._getframe(1)):
            return callers
        return min(filter(None, (callers, self.own_limit)), default=None)

    @max_episode_steps.setter
    def max_episode_steps(self, limit: int | None) -> None:
        vars(self)["max_episode_steps"] = limit

    def __eq__(self, other: object) -> bool:
        names = [field.name for field in fields(self)]
        return isinstance(other, EnvSpec) and all(
            getattr(self, name) == getattr(other, name) for name in names
        )


def take_options_from_sb3(env: Any) -> None:
    """SB3's `set_attr` writes to the outermost wrapper. During a reset, this hands the game its options."""
    frame: FrameType | None = sys._getframe(1)
    outermost = None
    while frame is not None and "stable_baselines3.common.vec_env" not in frame.f_globals.get("__name__", ""):
        if frame.f_code.co_name != "reset":
            return
        outermost, frame = frame, frame.f_back
    wrapper = outermost.f_locals.get("self") if frame and outermost else None
    if wrapper is not None and wrapper is not env and wrapper.unwrapped is env:
        for name in (vars(wrapper).keys() & env.options) - _names_used_by(type(wrapper)):  # type: ignore[arg-type]
            setattr(env, name, vars(wrapper).pop(name))


@cache
def _names_used_by(wrapper: type) -> set[str]:
    """An attribute that the wrapper's own code mentions is the wrapper's, whatever the game's options are."""
    members = (member for base in wrapper.__mro__ for member in vars(base).values())
    return {name for member in members if hasattr(member, "__code__") for name in member.__code__.co_names}
