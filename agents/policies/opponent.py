"""Any policy as player 1 of a two-player game, and its memory in snapshots and copies."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from inspect import isfunction, ismethod
from types import ModuleType
from typing import Any, NamedTuple, Self, TypeAlias, cast
from uuid import UUID, uuid4

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from pocket_arcade.agents.policies import users_code
from pocket_arcade.agents.policies.expert_agent import ExpertAgent
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.rng import mix, random_unit
from pocket_arcade.envs.core.state import Array, Episodes, world_range
from pocket_arcade.envs.core.two_player import TwoPlayerGame, show_to_seat
from pocket_arcade.envs.jit.kernel import kernel

SIZES_KEPT = 4  # a Simulator steps batches of many sizes
Place: TypeAlias = tuple[int, int]  # the first of some worlds, and their number


@kernel
def _draw(streams: Array, steps: Array, out: Array) -> None:
    for world in range(len(out)):
        streams[world] = mix(streams[world] ^ mix(np.uint64(steps[world])))
        for column in range(out.shape[1]):
            out[world, column] = random_unit(streams, world)


class _WorldDraws(np.random.Generator):
    """A row of draws per world, fixed by that world's stream and step.

    So our agents that sample play the same round in any batch, in a copy and in a replay.
    """

    episodes: Episodes

    def random(self, size: Any) -> Array:  # type: ignore[override]
        draws = np.empty(size)
        _draw(self.episodes.rng.copy(), self.episodes.steps, draws)
        return draws

    def gumbel(self, size: Any) -> Array:  # type: ignore[override]
        draws: Array = -np.log(-np.log(self.random(size)))
        return draws


def _weights_in(value: Any, depth: int = 4) -> Iterator[Any]:
    """An agent's torch parameters and SB3 models. They are large and no memory, so its copies share them."""
    if isinstance(value, getattr(sys.modules.get("torch.nn"), "Module", ())):
        yield from cast(Any, value).parameters()
    elif isinstance(
        value, getattr(sys.modules.get("stable_baselines3.common.base_class"), "BaseAlgorithm", ())
    ):
        yield value
    elif depth and ismethod(value):
        yield from _weights_in(value.__self__, depth - 1)
    elif depth and not isinstance(value, gym.Env | VectorEnv | type | ModuleType):
        for part in getattr(value, "__dict__", {}).values():
            yield from _weights_in(part, depth - 1)


class _Sitting(NamedTuple):
    """An agent at one moment, and the things of its seat that it may hold."""

    agent: Any
    has_played: bool
    surroundings: tuple[Any, ...]

    def copy_for(self, surroundings: tuple[Any, ...]) -> "_Sitting":
        memo = {id(weights): weights for weights in _weights_in(self.agent)}
        memo |= zip(map(id, self.surroundings), surroundings, strict=True)
        return _Sitting(deepcopy(self.agent, memo), self.has_played, surroundings)


class _Seat:
    """A policy at an environment of its own."""

    def __init__(self, env: Any, policy: Policy) -> None:
        self._env, self._policy = env, policy
        self._draws: Any = _WorldDraws(np.random.PCG64(0))  # `default_rng` takes a generator as its seed
        self.agent: Any = None
        self._has_played, self._surroundings = False, (env, env.game, env.batch, self._draws)

    def show(self, state: Any) -> tuple[Array, dict[str, Array]]:
        shown = show_to_seat(state, self._env)
        self._draws.episodes = state.episodes
        if self._policy.adapted.holds_env:  # it gets a future of its own, and no more than it has seen
            self._env.set_state(self._env.get_state(), seed=int(state.episodes.steps.sum()))
            self._env.game.hide(self._env.batch.state)
        if self.agent is None:
            self.agent = self._policy.agent(self._env, self._draws)
        return shown

    def actions(self, state: Any) -> Array:
        observations, infos = self.show(state)
        if not (self._has_played and state.episodes.steps.any()):
            self.agent.reset()
        self._has_played = True
        if isinstance(self._env, gym.Env):
            info = {name: values[0] if values.ndim > 1 else values.item() for name, values in infos.items()}
            answer = [self.agent.act(observations[0], info)]
        else:
            answer = self.agent.act(observations, infos)
        try:
            self._env.batch.load_actions(answer)
        except ValueError as error:
            raise ValueError(f"the opponent {self._policy.name}: {error}") from None
        actions: Array = self._env.batch.actions
        return actions

    def remember(self) -> _Sitting:
        return _Sitting(self.agent, self._has_played, self._surroundings).copy_for(self._surroundings)

    def recall(self, sitting: _Sitting) -> None:
        self.agent, self._has_played, _ = sitting.copy_for(self._surroundings)


@dataclass(frozen=True)
class _Memory:
    """An opponent's part of a snapshot. Snapshots are equal if their games are."""

    source: Any = field(compare=False)
    lineage: UUID = field(compare=False)
    observation: Any = field(compare=False)
    seats: dict[Place, list[_Sitting]] = field(compare=False)


def _place(state: Any) -> Place:
    """Each thread gets a view of some of a batch's worlds."""
    rows = state.observation
    offset = rows.ctypes.data - rows.base.ctypes.data if isinstance(rows.base, np.ndarray) else 0
    return offset // rows.strides[0], len(rows)


def _parts(seats: list[_Seat], state: Any) -> Iterator[tuple[_Seat, Any]]:
    if len(seats) == 1:
        return iter([(seats[0], state)])
    return ((seat, world_range(state, world, world + 1)) for world, seat in enumerate(seats))


class PolicyOpponent:
    """It gets the same kind of observation as player 0. A class gets one instance for each world."""

    def __init__(self, game: TwoPlayerGame[Any], options: Mapping[str, Any], policy: Any) -> None:
        self._open(next(iter(game.spec.ids)), dict(options), Policy.of(policy), uuid4())
        if self._policy.wrappers:
            raise ValueError("an opponent takes no wrappers")
        try:
            self._policy.trained_options(self._id)  # a wrong name is refused now, and not in the first step
        except ValueError as error:
            raise ValueError(
                f"opponent must be {', '.join(game.scripts)}, person or a policy: {error}"
            ) from None

    def _open(self, env_id: str, options: dict[str, Any], policy: Policy, lineage: UUID) -> None:
        self._id, self._options, self._policy, self.name = env_id, options, policy, policy.name
        self._lineage = lineage  # which its copies share
        self._seats: dict[Place, list[_Seat]] = {}
        self._lock = threading.Lock()

    @classmethod
    def _reopen(cls, env_id: str, options: dict[str, Any], policy: Policy, lineage: UUID) -> Self:
        opponent = cls.__new__(cls)
        opponent._open(env_id, options, policy, lineage)
        policy.adapted  # noqa: B018 (it loads a user's file, whose classes the memory may need)
        return opponent

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reopen, (self._id, self._options, self._policy, self._lineage), self._memory()

    def __setstate__(self, memory: _Memory) -> None:
        self.recall(memory)

    def _seats_at(self, place: Place) -> list[_Seat]:
        seats = self._seats[place] = self._seats.pop(place, []) or self._new_seats(place[1])
        if len(sizes := [kept for kept in self._seats if not kept[0]]) > SIZES_KEPT:
            del self._seats[sizes[0]]
        return seats

    def _new_seats(self, worlds: int) -> list[_Seat]:
        policy = self._policy
        if not policy.batched and (worlds == 1 or policy.adapted.one_per_world):
            return [_Seat(gym.make(self._id, **self._options).unwrapped, policy) for _ in range(worlds)]
        return [_Seat(gym.make_vec(self._id, worlds, **self._options), policy)]

    def __call__(self, state: Any) -> Array:
        with self._lock:
            return np.concatenate(
                [seat.actions(part) for seat, part in _parts(self._seats_at(_place(state)), state)]
            )

    def _has_memory(self, agent: Any) -> bool:
        source = self._policy.source
        is_function = isfunction(users_code.load(source) if users_code.names_code(source) else source)
        return not (agent is None or is_function or agent.memory in ("none", ExpertAgent.memory))

    def _memory(self) -> _Memory | None:
        if not any(self._has_memory(seats[0].agent) for seats in self._seats.values()):
            return None
        try:
            kept = {place: [seat.remember() for seat in seats] for place, seats in self._seats.items()}
        except (TypeError, RuntimeError) as error:
            advice = (
                'give it a __deepcopy__ method or, if it remembers nothing, the attribute memory = "none"'
            )
            warnings.warn(f"the memory of {self.name} cannot be copied ({error}); {advice}", stacklevel=2)
            return None
        return _Memory(self._policy.source, self._lineage, self._options.get("observation"), kept)

    def remember(self, state: Any) -> _Memory | None:
        """A copy of what the policy remembers, if anything."""
        if not self._seats:
            for seat, part in _parts(self._seats_at(_place(state)), state):
                seat.show(part)
        return self._memory()

    def recall(self, memory: _Memory) -> None:
        """A copy of the remembered policy takes its seats. Another opponent's memory only clears its own."""
        own, earlier = self._policy.source, self._seats
        is_own = memory.lineage == self._lineage or memory.source is own
        is_own |= isinstance(own, str | os.PathLike) and own == memory.source
        self._seats = {}
        if is_own and memory.observation == self._options.get("observation"):
            for place, sittings in memory.seats.items():
                self._seats[place] = earlier.get(place) or self._new_seats(place[1])
                for seat, sitting in zip(self._seats[place], sittings, strict=True):
                    seat.recall(sitting)
