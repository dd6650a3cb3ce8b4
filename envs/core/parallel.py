"""A two-player game as a PettingZoo `ParallelEnv`."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.two_player import make_seats, show_to_seat

PLAYERS = "player_0", "player_1"


class ArcadeParallelEnv(ParallelEnv[str, Array, int]):  # type: ignore[misc]
    """`seats[player]` is the environment to give `make_agent` for that player."""

    def __init__(self, env_id: str, **options: Any) -> None:
        self._first, self._second = seats = make_seats(gym.make, env_id, options)
        if "max_episode_steps" in options:
            raise ValueError("max_steps sets the step limit here, in place of max_episode_steps")
        self.seats = dict(zip(PLAYERS, seats, strict=True))
        self.possible_agents = list(PLAYERS)
        self.agents: list[str] = []
        self.observation_spaces = {player: seat.observation_space for player, seat in self.seats.items()}
        self.action_spaces = {player: seat.action_space for player, seat in self.seats.items()}
        self.metadata = self._first.metadata | {"name": self._first.spec.id, "is_parallelizable": True}
        self.render_mode = self._first.render_mode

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
        started = self._for_both(*self._first.reset(seed=seed, options=known))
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
        own, reward, terminated, truncated, info = self._first.step(actions[PLAYERS[0]])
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
        return self._first.render()

    def close(self) -> None:
        self._first.close()
