"""Games for two players who act at once, and the native batch in which both are outside the game.

A state is always player 0's, so an id of such a game is an ordinary environment whose opponent is built in.
Player 1 sits at a second environment, its seat, which is given the same worlds with the players exchanged.
So every observation, agent and expert works for either player.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self, TypeAlias

import gymnasium as gym
import numpy as np

from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import refuse_unknown
from pocket_arcade.envs.core.state import Array, StateT
from pocket_arcade.envs.registry import listings, load_id, spec_of

PERSON = "person"
NO_ACTIONS = np.zeros(0, np.int64)
# Takes player 0's state, and returns player 1's actions as int64, one per world and each in the space.
Opponent: TypeAlias = Callable[[Any], Array]


class GivenActions:
    """An opponent whose actions someone sets before each step."""

    def __init__(self) -> None:
        self.actions: Array | int | None = None

    def __call__(self, state: Any) -> Array:
        if self.actions is None:
            raise ValueError("a person can be the opponent only in `play`; a program uses parallel_env")
        return np.full(len(state.observation), self.actions, np.int64)


class TwoPlayerGame(Game[StateT]):
    """A zero-sum game with discrete actions. Its constructor takes `opponent`."""

    scripts: tuple[str, ...] = ()
    """The values of `opponent` that the game's own kernel plays. Any other is "person" or a policy."""
    opponent: Opponent | None = None
    """None while a script plays."""

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        given = options.get("opponent")
        source = getattr(given, "source", given)  # a `Policy` may only name a script
        word = source.lower() if isinstance(source, str) and not getattr(given, "wrappers", ()) else None
        game = super().from_options({**options, "opponent": word} if word in cls.scripts else options)
        if word == PERSON:
            game.opponent = GivenActions()
        elif "opponent" in options and word not in cls.scripts:
            others = {name: value for name, value in options.items() if name != "opponent"}
            game.opponent = game.spec.load("opponent")(game, others, given)
        return game

    @classmethod
    def is_path(cls, option: str, text: str) -> bool:
        if option != "opponent":
            return super().is_path(option, text)
        spec = spec_of(cls.name)
        folder = spec.data_path("shipped")
        agents = [*spec.agents, *(agent.name for agent in (folder.glob("*/*") if folder else ()))]
        return text.lower() not in (*cls.scripts, PERSON, "expert", "heuristic", "random", *agents)

    def step(self, state: StateT, actions: Array, active: Array) -> None:
        self.step_both(state, actions, NO_ACTIONS if self.opponent is None else self.opponent(state), active)

    @abstractmethod
    def step_both(self, state: StateT, actions: Array, others: Array, active: Array) -> None:
        """As `step`, with player 1's actions in `others`. If that is empty, the script plays."""

    @abstractmethod
    def swap(self, state: StateT, out: StateT) -> None:
        """Writes each world into `out` as player 1 has it, its reward and success too."""


def show_to_seat(state: Any, seat: Any) -> tuple[Array, dict[str, Array]]:
    """Gives a seat player 1's side of the worlds. Returns its observations and infos, one row per world."""
    batch = seat.batch
    seat.game.swap(state, batch.state)
    batch.started = True
    return batch.observe(), {name: values.copy() for name, values in batch.info_arrays().items()}


def two_player_id(name: str, request: str) -> str:
    env_id = load_id(name)
    if listings()[env_id].spec.opponent is None:
        raise ValueError(f"{request}, but {env_id} is a game for one player")
    return env_id


def make_seats(make: Callable[..., Any], env_id: str, options: Mapping[str, Any]) -> tuple[Any, Any]:
    """An environment for each player. Step the first, after setting its `game.opponent.actions`."""
    if "opponent" in options:
        raise ValueError("both players are yours here, so there is no option opponent")
    env_id, options = two_player_id(env_id, "this seats two players"), {**options, "opponent": PERSON}
    return make(env_id, **options), make(env_id, **options | {"render_mode": None})


class ParallelBatch:
    """Many worlds of a two-player game, for self-play. Every array is indexed [player, world].

    A world that has ended starts again on the next step, whose actions it ignores, as in Gymnasium.
    `seats[player]` is the environment to give `make_agent` for that player.
    """

    def __init__(self, env_id: str, num_envs: int, **options: Any) -> None:
        refuse_unknown("option", {"autoreset_mode", "threads"} & set(options), ["the game's own"])
        self.seats = make_seats(partial(gym.make_vec, num_envs=num_envs), env_id, options)
        self.num_envs: int = self.seats[0].num_envs
        self.single_observation_space = self.seats[0].single_observation_space
        self.single_action_space = self.seats[0].single_action_space

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Array]]:
        """The observations and infos. World i is seeded with `seed + i`."""
        return self._for_both(self.seats[0].reset(seed=seed, options=options)[0])

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Array]]:
        """The observations, rewards, terminations, truncations and infos."""
        first, second = self.seats
        if np.shape(actions) != (2, self.num_envs):
            raise ValueError(f"expected actions of shape (2, {self.num_envs}), not {np.shape(actions)}")
        second.batch.load_actions(actions[1])
        first.game.opponent.actions = second.batch.actions
        own, rewards, terminated, truncated, _ = first.step(actions[0])
        observations, infos = self._for_both(own)
        both = np.stack([rewards, 0.0 - rewards]), np.stack([terminated] * 2), np.stack([truncated] * 2)
        return observations, *both, infos

    def _for_both(self, own: Array) -> tuple[Array, dict[str, Array]]:
        batch = self.seats[0].batch
        other, infos = show_to_seat(batch.state, self.seats[1])
        stacked = {name: np.stack([values, infos[name]]) for name, values in batch.info_arrays().items()}
        return np.stack([own, other]), stacked

    def close(self) -> None:
        for seat in self.seats:
            seat.close()
