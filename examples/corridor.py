"""A whole game in one file. Try `pocket-arcade watch examples/corridor.py:Corridor-v0`."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import pygame
from gymnasium import spaces

from pocket_arcade.plugin import (
    Array,
    BasicState,
    Expert,
    Game,
    Option,
    View,
    begin_episode,
    finish_step,
    kernel,
    random_below,
    register,
)

LEFT, RIGHT = 0, 1
EXIT, STARTING_CELLS = 0, 5
CELL, FRAMES_PER_STEP = 32, 6
WALL, FLOOR, DOOR, PLAYER = (22, 24, 38), (58, 62, 92), (96, 214, 148), (255, 184, 64)


@kernel
def place_player(state: BasicState, world: int, cell: int, length: int) -> None:
    state.observation[world, 0] = cell
    state.mask[world, RIGHT] = cell < length


@kernel
def reset(state: BasicState, which: Array, length: int) -> None:
    for world in range(len(which)):
        if which[world]:
            begin_episode(state.episodes, world)
            start = length - random_below(state.episodes.rng, world, STARTING_CELLS)
            place_player(state, world, start, length)


@kernel
def step(state: BasicState, actions: Array, active: Array, length: int, max_steps: int) -> None:
    for world in range(len(active)):
        if active[world]:
            cell = state.observation[world, 0]
            if state.mask[world, actions[world]]:
                cell += 1 if actions[world] == RIGHT else -1
            place_player(state, world, cell, length)
            state.episodes.success[world] = cell == EXIT
            finish_step(state.episodes, world, -1.0, cell == EXIT, max_steps)


class Corridor(Game[BasicState]):
    """Walk out at the left end of a corridor."""

    def __init__(self, length: Annotated[int, Option("The steps to the exit.", 10, 50)] = 20) -> None:
        self.length, self.max_steps = length, 5 * length
        self.observation_space = spaces.MultiDiscrete([length + 1], dtype=np.int16)
        self.action_space = spaces.Discrete(2)

    def reset(self, state: BasicState, which: Array, start: None = None) -> None:
        reset(state, which, self.length)

    def step(self, state: BasicState, actions: Array, active: Array) -> None:
        step(state, actions, active, self.length, self.max_steps)

    def action_meanings(self) -> list[str]:
        return ["LEFT", "RIGHT"]


class CorridorExpert(Expert[Corridor, BasicState]):
    def actions(self, state: BasicState) -> Array:
        return np.full(len(state.observation), LEFT)


class CorridorView(View[Corridor, BasicState]):
    def __init__(self, game: Corridor) -> None:
        super().__init__(game, size=((game.length + 3) * CELL, 3 * CELL))

    def still(self, state: BasicState) -> pygame.Surface:
        return self._draw(float(state.observation[0, 0]))

    def animate(self, before: BasicState, action: int, after: BasicState) -> Iterator[pygame.Surface]:
        for place in np.linspace(before.observation[0, 0], after.observation[0, 0], FRAMES_PER_STEP + 1)[1:]:
            yield self._draw(place)

    def _draw(self, place: float) -> pygame.Surface:
        self.surface.fill(WALL)
        for cell in range(self.game.length + 1):
            tile = pygame.Rect((cell + 1) * CELL, CELL, CELL, CELL).inflate(-2, -2)
            self.surface.fill(DOOR if cell == EXIT else FLOOR, tile.inflate(0, CELL * (cell == EXIT)))
        pygame.draw.aacircle(self.surface, PLAYER, ((place + 1.5) * CELL, 1.5 * CELL), CELL // 3)
        return self.surface


register("Corridor-v0", Corridor, expert=CorridorExpert, view=CorridorView)
