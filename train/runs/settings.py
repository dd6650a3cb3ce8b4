"""Settings are dataclasses whose fields carry their limits, so that recipes are checked in one place."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from pocket_arcade.agents.card import MAX_UNITS, PLAY_STYLES, checked_layers
from pocket_arcade.envs.core.options import choice, flag, real_number, refuse_unknown, whole_number

MAX_STEPS = 10**12
Value = TypeVar("Value")
SettingsT = TypeVar("SettingsT")


def setting(default: Value, low: float = 0, high: float = 1, choices: tuple[str, ...] = ()) -> Value:
    """A field that takes its default's type: bool, int or float within limits, a choice, or layer sizes."""
    return field(default_factory=lambda: default, metadata={"limits": (low, high), "choices": choices})


def checked(kind: type[SettingsT], given: dict[str, Any], noun: str = "setting") -> SettingsT:
    described: Any = kind
    known, defaults = {entry.name: entry.metadata for entry in fields(described)}, kind()
    refuse_unknown(noun, given, known)
    return kind(**{name: _check(name, given[name], getattr(defaults, name), known[name]) for name in given})


def _check(name: str, value: Any, default: Any, metadata: Any) -> Any:
    if isinstance(default, bool):
        return flag(name, value)
    if isinstance(default, list):
        layers = checked_layers(name, value)
        if default and not layers:
            raise ValueError(f"{name} needs at least one size, up to {MAX_UNITS}")
        return layers
    if isinstance(default, str):
        return choice(name, value.lower() if isinstance(value, str) else value, metadata["choices"])
    if isinstance(default, int):
        whole = int(value) if isinstance(value, float) and value.is_integer() else value  # such as 1e6
        return whole_number(name, whole, *metadata["limits"])
    return real_number(name, value, *metadata["limits"])


@dataclass(frozen=True)
class CommonSettings:
    """What every trainer has."""

    steps: int = setting(1_000_000, 1, MAX_STEPS)  # over all worlds; a run ends on a whole round
    worlds: int = setting(256, 1, 65_536)  # played side by side
    layers: list[int] = setting([128, 128])  # noqa: RUF009 # units of each hidden layer
    learning_rate: float = setting(1e-3)  # of Adam, falling in a straight line to zero
    batch_size: int = setting(1024, 2, 1_000_000)  # samples in one gradient step
    play: str = setting("greedy", choices=PLAY_STYLES)  # how the trained agent picks among its scores
    threads: int = setting(1, 1, 256)  # of torch; another count can give other weights
    validations: int = setting(25, 1, 1000)  # points on the learning curve
    validation_episodes: int = setting(200, 1, 100_000)  # at each of them
    evaluation_episodes: int = setting(1000, 1, 100_000)  # for the best checkpoint, at the end
    checkpoint_seconds: float = setting(10.0, 0, 86_400)  # the most work that a kill can lose, plus a round
