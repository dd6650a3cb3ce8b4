"""A two-player game as a PettingZoo `ParallelEnv`."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from pocket_arcade.envs.core.observation import make_observation, unit_box
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.two_player import make_seats, show_to_seat

PLAYERS = "player_0", "player_1"
_PASSED_ON = "np_random", "np_random_seed", "render_mode"


class ArcadeParallelEnv(ParallelEnv[str, Array, int]):  # type: ignore[misc]
    """`seats[player]` is the environment to give `make_agent` for that player."""

    def __init__(self, env_id: str, **options: Any) -> None:
        self._played, second = make_seats(gym.make, env_id, options)  # perhaps in Gymnasium's wrappers
        self._first, self._second = seats = self._played.unwrapped, second.unwrapped
        self.seats = dict(zip(PLAYERS, seats, strict=True))
        self.possible_agents = list(PLAYERS)
        self.agents: list[str] = []
        self.observation_spaces = {player: seat.observation_space for player, seat in self.seats.items()}
        self.action_spaces = {player: seat.action_space for player, seat in self.seats.items()}
        self.metadata = self._first.metadata | {"name": self._first.spec.id, "is_parallelizable": True}
        self._flat = make_observation(self._first.game, "flat")
        self.state_space = unit_box(len(PLAYERS) * self._flat.space.shape[0])

    def __getattr__(self, name: str) -> Any:
        if not self._is_the_games(name):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return self._played.get_wrapper_attr(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if not self._is_the_games(name):
            super().__setattr__(name, value)
            return
        for seat in self.seats.values() if name in self._first.options else [self._first]:
            setattr(seat, name, value)

    def _is_the_games(self, name: str) -> bool:
        first = vars(self).get("_first")  # it is missing while a copy is made
        return first is not None and (name in first.options or name in _PASSED_ON)

    def state(self) -> Array:
        """For a centralised critic: both players' "flat" observations, one after the other."""
        self._first.batch.require_started()
        return np.concatenate([self._flat(seat.batch.state)[0] for seat in self.seats.values()])

    def observation_space(self, agent: str) -> gym.Space[Any]:
        space: gym.Space[Any] = self.observation_spaces[agent]
        return space

    def action_space(self, agent: str) -> gym.Space[Any]:
        space: gym.Space[Any] = self.action_spaces[agent]
        return space

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Array], dict[str, Any]]:
        # PettingZoo's own test passes an option that no game knows.
        known = {
            name: value for name, value in (options or {}).items() if name in self._first.game.reset_options
        }
        started = self._for_both(*self._played.reset(seed=seed, options=known))
        self.agents = list(PLAYERS)
        return started

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            if actions or not self._first.batch.started:
                raise ResetNeeded("no round is being played; call reset()")
            return {}, {}, {}, {}, {}
        if not isinstance(actions, Mapping) or set(actions) != set(PLAYERS):
            raise ValueError(f"expected a dict with an action for each of {' and '.join(PLAYERS)}")
        self._second.batch.load_actions([actions[PLAYERS[1]]])
        self._first.game.opponent.actions = self._second.batch.actions
        own, reward, terminated, truncated, info = self._played.step(actions[PLAYERS[0]])
        observations, infos = self._for_both(own, info)
        if terminated or truncated:
            self.agents = []
        rewards = dict(zip(PLAYERS, (reward, 0.0 - reward), strict=True))
        return (
            observations,
            rewards,
            dict.fromkeys(PLAYERS, terminated),
            dict.fromkeys(PLAYERS, truncated),
            infos,
        )

    def _for_both(self, own: Array, info: dict[str, Any]) -> tuple[dict[str, Array], dict[str, Any]]:
        other, rows = show_to_seat(self._first.batch.state, self._second)
        other_info = {name: values[0] if values.ndim > 1 else values.item() for name, values in rows.items()}
        return dict(zip(PLAYERS, (own, other[0]), strict=True)), dict(
            zip(PLAYERS, (info, other_info), strict=True)
        )

    def render(self) -> Any:
        return self._played.render()

    def close(self) -> None:
        self._played.close()
