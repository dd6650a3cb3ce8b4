"""The settings that every trainer has, and the check of a recipe's values against their `Option`s."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeAlias, get_origin

import msgspec

from pocket_arcade.agents.policies.card import MAX_LAYERS, MAX_UNITS
from pocket_arcade.envs.core.options import Option, checked, declared_options, refuse_unknown

MAX_STEPS = 10**12

# A trainer that has another default for one of these declares it again, with the same type.
Steps: TypeAlias = Annotated[
    int, Option("The run's length, summed over all worlds. A run ends on a whole round.", 1, MAX_STEPS)
]
Worlds: TypeAlias = Annotated[int, Option("How many worlds are played side by side.", 1, 65_536)]
Layers: TypeAlias = Annotated[list[int], Option("The units of each hidden layer.", 1, MAX_UNITS, MAX_LAYERS)]
BatchSize: TypeAlias = Annotated[int, Option("The samples in one gradient step.", 2, 1_000_000)]
Validations: TypeAlias = Annotated[int, Option("The points on the learning curve.", 1, 1000)]
ValidationEpisodes: TypeAlias = Annotated[int, Option("The episodes of each validation.", 1, 100_000)]
EvaluationEpisodes: TypeAlias = Annotated[
    int, Option("The episodes that the best checkpoint plays at the end.", 1, 100_000)
]
GreedyPlay: TypeAlias = Annotated[
    Literal["greedy"], Option("Values are not probabilities, so the agent always takes the best action.")
]


@dataclass(frozen=True)
class CommonSettings:
    """What every trainer has."""

    steps: Steps = 1_000_000
    worlds: Worlds = 256
    layers: Layers = field(default_factory=lambda: [128, 128])
    learning_rate: Annotated[
        float, Option("The first learning rate, which falls to zero over the run.", 0, 1)
    ] = 1e-3
    batch_size: BatchSize = 1024
    play: Annotated[
        Literal["greedy", "samples"], Option("Whether the agent takes its best action, or draws one.")
    ] = "greedy"
    threads: Annotated[
        int, Option("The CPU cores that the run uses. Another count can give other weights.", 1, 256)
    ] = 1
    validations: Validations = 25
    validation_episodes: ValidationEpisodes = 200
    evaluation_episodes: EvaluationEpisodes = 1000
    checkpoint_seconds: Annotated[
        float, Option("The time between checkpoints, which is what a kill can lose.", 0, 86_400)
    ] = 10.0

    def __post_init__(self) -> None:
        if not self.layers:
            raise ValueError(f"layers needs at least one size, up to {MAX_UNITS:,}")


@dataclass(frozen=True)
class RewardSettings(CommonSettings):
    """What every trainer that learns from rewards has."""

    gamma: Annotated[float, Option("The discount factor.", 0, 1)] = 0.99
    reward_scale: Annotated[
        float, Option("Rewards are multiplied by this, since networks learn values near 1 best.", 0, 1000)
    ] = 1.0


class AmbiguousNumber(float):
    """Such as 100.000, which many write for a hundred thousand. It cannot stand for a whole number."""


def read_float(text: str) -> float:
    return AmbiguousNumber(text) if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text) else float(text)


def with_plain_numbers(values: dict[str, Any]) -> dict[str, Any]:
    """For values that no setting checks: each `AmbiguousNumber` becomes the float that it spells."""
    plain: dict[str, Any] = msgspec.to_builtins(values, enc_hook=float)
    return plain


def checked_settings(given: Mapping[str, Any], noun: str, *owners: Callable[..., Any]) -> dict[str, Any]:
    """Values as a recipe gives them, each checked against the `Option` that one of the owners declares."""
    declared = {name: entry for owner in owners for name, entry in declared_options(owner).items()}
    refuse_unknown(noun, given, declared)
    return {
        name: checked(name, _as_meant(name, value, declared[name].kind), *declared[name][:2])
        for name, value in given.items()
    }


def _as_meant(name: str, value: Any, kind: Any) -> Any:
    if isinstance(value, AmbiguousNumber):
        if kind is int:
            raise ValueError(
                f"{name} is {value:.3f}, where the point could mark thousands; write digits alone"
            )
        return float(value)
    if kind is int and isinstance(value, float) and value.is_integer():  # such as 1e6
        return int(value)
    return value.lower() if get_origin(kind) is Literal and isinstance(value, str) else value
