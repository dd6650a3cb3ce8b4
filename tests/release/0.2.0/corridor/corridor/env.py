"""The game's options and spaces, and its two Gymnasium classes."""

from typing import Annotated

import numpy as np
from gymnasium import spaces

from corridor import rules
from corridor.rules import Rules, Walks
from pocket_arcade.plugin import (
    ArcadeEnv,
    ArcadeVectorEnv,
    Array,
    Game,
    MaxSteps,
    Option,
    new_episodes,
    pinned,
    render_metadata,
    step_limit,
)

_reset, _step = pinned(rules.reset), pinned(rules.step)


class Corridor(Game[Walks]):
    name = "corridor"
    rules: Rules

    def __init__(
        self,
        length: Annotated[int, Option("The steps from the far end to the exit.", 10, 50)] = 20,
        max_steps: MaxSteps = None,
    ) -> None:
        self.max_steps = step_limit(max_steps, default=5 * length)
        self.rules = Rules(length, self.max_steps)
        self.observation_space = spaces.MultiDiscrete([length + 1], dtype=np.int16)
        self.action_space = spaces.Discrete(2)

    def new_state(self, worlds: int) -> Walks:
        return Walks(new_episodes(worlds), np.zeros((worlds, 1), np.int16), np.ones((worlds, 2), np.int8))

    def reset(self, state: Walks, which: Array, start: None = None) -> None:
        _reset(self.rules, state, which)

    def step(self, state: Walks, actions: Array, active: Array) -> None:
        _step(self.rules, state, actions, active)

    def describe(self, state: Walks) -> str:
        cell = int(state.observation[0, 0])
        return "." * cell + "@" + "." * (self.rules.length - cell) + "#\n"

    def action_meanings(self) -> list[str]:
        return ["LEFT", "RIGHT"]


class CorridorEnv(ArcadeEnv[Corridor]):
    game_class = Corridor
    metadata = render_metadata(steps_a_second=8)  # the pace of `watch`


class CorridorVectorEnv(ArcadeVectorEnv[Corridor]):
    game_class = Corridor
