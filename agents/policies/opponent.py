"""Any policy as player 1 of a two-player game."""

import threading
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.rng import mix, random_unit
from pocket_arcade.envs.core.state import Array, Episodes, world_range
from pocket_arcade.envs.core.two_player import TwoPlayerGame, show_to_seat
from pocket_arcade.envs.jit.kernel import kernel

SIZES_KEPT = 4  # a Simulator steps batches of many sizes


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


class _Seat:
    """A policy at an environment of its own."""

    def __init__(self, env: Any, policy: Policy) -> None:
        self._env, self._policy = env, policy
        self._draws: Any = _WorldDraws(np.random.PCG64(0))  # `default_rng` takes a generator as its seed
        self._agent: Any = None

    def actions(self, state: Any) -> Array:
        observations, infos = show_to_seat(state, self._env)
        self._draws.episodes = state.episodes
        if self._policy.adapted.holds_env:  # it gets a future of its own, and no more than it has seen
            self._env.set_state(self._env.get_state(), seed=int(state.episodes.steps.sum()))
            self._env.game.hide(self._env.batch.state)
        if self._agent is None:
            self._agent = self._policy.agent(self._env, self._draws)
            self._agent.reset()
        elif not state.episodes.steps.any():
            self._agent.reset()
        if isinstance(self._env, gym.Env):
            info = {name: values[0] if values.ndim > 1 else values.item() for name, values in infos.items()}
            answer = [self._agent.act(observations[0], info)]
        else:
            answer = self._agent.act(observations, infos)
        try:
            self._env.batch.load_actions(answer)
        except ValueError as error:
            raise ValueError(f"the opponent {self._policy.name}: {error}") from None
        actions: Array = self._env.batch.actions
        return actions


class PolicyOpponent:
    """It gets the same kind of observation as player 0. A class gets one instance for each world."""

    def __init__(self, game: TwoPlayerGame[Any], options: Mapping[str, Any], policy: Any) -> None:
        self._id, self._options, self._policy = next(iter(game.spec.ids)), dict(options), Policy.of(policy)
        if self._policy.wrappers:
            raise ValueError("an opponent takes no wrappers")
        try:
            self._policy.trained_options(self._id)  # a wrong name is refused now, and not in the first step
        except ValueError as error:
            raise ValueError(
                f"opponent must be {', '.join(game.scripts)}, person or a policy: {error}"
            ) from None
        self.name = self._policy.name
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_seats", "_lock")}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        self._seats: dict[int, list[_Seat]] = {}
        self._lock = threading.Lock()

    def _new_seats(self, worlds: int) -> list[_Seat]:
        policy = self._policy
        if not policy.batched and (worlds == 1 or policy.adapted.one_per_world):
            return [_Seat(gym.make(self._id, **self._options).unwrapped, policy) for _ in range(worlds)]
        return [_Seat(gym.make_vec(self._id, worlds, **self._options), policy)]

    def __call__(self, state: Any) -> Array:
        worlds = len(state.observation)
        with self._lock:
            seats = self._seats[worlds] = self._seats.pop(worlds, []) or self._new_seats(worlds)
            if len(self._seats) > SIZES_KEPT:
                del self._seats[next(iter(self._seats))]
            if len(seats) == 1:
                return seats[0].actions(state).copy()
            return np.concatenate(
                [seat.actions(world_range(state, w, w + 1)) for w, seat in enumerate(seats)]
            )
