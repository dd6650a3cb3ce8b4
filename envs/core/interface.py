"""What the single environment and the native batch share: options, the step limit, the spec and seeds."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, Generic

import numpy as np
from gymnasium.envs.registration import EnvSpec

from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.compatibility import LimitedSpec
from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.options import MAX_STEPS, checked_options
from pocket_arcade.envs.core.renderer import Renderer, render_metadata

NO_LIMIT = UNKNOWN_SEED = -1  # as in Gymnasium
_SEED_BITS = 62  # so that a batch's last seed is an int64 too


class _Fixed:
    """An option as an attribute, which `get_wrapper_attr` reads and `set_wrapper_attr` cannot miss."""

    def __init__(self, name: str = "") -> None:
        self._name = name

    def __get__(self, env: Any, owner: type) -> Any:
        return self if env is None else env.options[self._name]

    def __set__(self, env: Any, value: Any) -> None:
        free = [name for name in env.options if isinstance(getattr(type(env), name, None), Adjustable)]
        raise ValueError(
            f"{self._name} is fixed once an environment is made, so make a new one with {self._name}=...; "
            f"the options that can change are: {', '.join(free) or 'none'}"
        )


class Adjustable(_Fixed):
    """On an environment class, does for one option what naming it in `Game.adjustable` does."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: Any, owner: type) -> Any:
        return self if env is None else getattr(env.game, self._name)

    def __set__(self, env: Any, value: Any) -> None:
        value = checked_options(type(env.game), {self._name: value})[self._name]
        setattr(env.game, self._name, value)
        env.options[self._name] = value
        env.batch.notice_new_options()
        if env.spec is not None:
            env.spec.kwargs = env.spec.kwargs | {self._name: value}


def seed_from(generator: np.random.Generator) -> int:
    """The seed of a generator that is still new, so that both play the same. Any other gives a draw."""
    if not isinstance(generator, np.random.Generator):
        raise ValueError(f"np_random must be a numpy.random.Generator, not {type(generator).__name__}")
    seed, state = getattr(generator.bit_generator.seed_seq, "entropy", None), generator.bit_generator.state
    drawn = int(generator.integers(2**_SEED_BITS))  # also from a new one, which may be given to others next
    return seed if isinstance(seed, int) and state == np.random.PCG64(seed).state else drawn


class Interface(Generic[GameT]):
    game_class: type[GameT]
    metadata = render_metadata()
    game: GameT
    options: dict[str, Any]
    batch: Batch[GameT]
    renderer: Renderer
    loop: Any
    _max_episode_steps = _Fixed("max_steps")  # programs read and set it, since `TimeLimit` has it
    _spec: EnvSpec | None = None
    _seeds: Sequence[int] | None = None  # of each world; drawn late, so that unused copies play differently
    _np_random: np.random.Generator | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in cls.game_class.default_options() if "game_class" in vars(cls) else ():
            if not hasattr(cls, name) and name not in Interface.__annotations__:
                setattr(cls, name, (Adjustable if name in cls.game_class.adjustable else _Fixed)(name))

    def _open(self, worlds: int, options: Mapping[str, Any], max_episode_steps: int | None) -> None:
        """The caller cuts episodes at `max_episode_steps`, so the game must last at least that long."""
        self.game = self.game_class.from_options(options)
        asked = MAX_STEPS if max_episode_steps == NO_LIMIT else min(max_episode_steps or 0, MAX_STEPS)
        self._lengthened = asked > self.game.max_steps and options.get("max_steps") is None
        if self._lengthened:
            self.game = self.game_class.from_options({**options, "max_steps": asked})
        self._limit = min(self.game.max_steps, max(asked, 0) or MAX_STEPS)
        self.options = {**self.game_class.default_options(), **options, "max_steps": self.game.max_steps}
        self.batch, self.renderer = Batch(self.game, worlds), Renderer(self.game)

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and LimitedSpec.of(spec, self._limit)
        if self._spec and self._lengthened:
            self._spec.max_episode_steps = self._limit

    @property
    def np_random(self) -> np.random.Generator:
        """A generator for wrappers. Assigning one seeds the game, at once."""
        self._seed_unless_seeded()
        assert self._np_random is not None
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        first = seed_from(generator)
        self._seed_from_generator(generator, range(first, first + self.batch.worlds))

    def _seed_from_generator(self, generator: np.random.Generator, seeds: Sequence[int]) -> None:
        self.batch.seed(seeds)
        self._np_random, self._seeds = generator, [UNKNOWN_SEED] * self.batch.worlds

    @property
    def np_random_seed(self) -> Any:
        """The seed with which `reset` replays the episodes since the last seeding, or -1 if there is none."""
        seeds = self._seed_unless_seeded()
        return seeds[0] if isinstance(seeds, range) or max(seeds) == UNKNOWN_SEED else tuple(seeds)

    def _seed_unless_seeded(self) -> Sequence[int]:
        if self._seeds is None:
            first = secrets.randbits(_SEED_BITS)
            self._np_random = np.random.default_rng(first)
            if self.batch.started:  # by `set_state`, whose future must stay
                self._seeds = [UNKNOWN_SEED] * self.batch.worlds
            else:
                self._seeds = range(first, first + self.batch.worlds)
                self.batch.seed(self._seeds)
        return self._seeds

    def get_action_meanings(self) -> list[str]:
        """A short name for each action."""
        return self.game.action_meanings()
