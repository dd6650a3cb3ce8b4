"""What other libraries expect of an environment beyond Gymnasium's API."""

from dataclasses import replace

from gymnasium.envs.registration import EnvSpec


def name_as_direct_base(cls: type, base: type) -> None:
    """skrl tells what an environment is from the direct bases of its class, and looks no further up."""
    if base not in cls.__bases__:
        cls.__bases__ = (*cls.__bases__, base)


def with_step_limit(spec: EnvSpec | None, max_steps: int) -> EnvSpec | None:
    """Wrappers such as `TimeAwareObservation` read the limit from the spec.

    It cannot be registered, since `gym.make` would then hide the environment behind a `TimeLimit`.
    """
    return spec if spec is None or spec.max_episode_steps else replace(spec, max_episode_steps=max_steps)
