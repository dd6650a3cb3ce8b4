"""The dodge game: balls leave the centre of a box, one per frame, and a ship must touch none of them.

The ship never deflects a ball, so the balls' future does not depend on the play. y points down.
"""

from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.balls import numpy_crowd
from pocket_arcade.envs.balls.compiled_engine import pair_at
from pocket_arcade.envs.balls.dodge_engine import Scratch, advance_frame
from pocket_arcade.envs.balls.physics import RADIUS, Box
from pocket_arcade.envs.balls.physics import TOUCH as TOUCH
from pocket_arcade.envs.balls.sensors import OBSERVATION_SIZE, sense
from pocket_arcade.envs.core.rng import random_unit
from pocket_arcade.envs.core.state import Array, Episodes, begin_episode, finish_step, new_episodes
from pocket_arcade.envs.jit.intrinsics import prefetch
from pocket_arcade.envs.jit.kernel import kernel

SHIP_START = (160.0, 500.0)
FRAMES_PER_STEP = 4
CACHE_LINE = 8  # numbers
# Stay, then clockwise from up. A discrete action plays exactly as this continuous one.
HEADINGS = np.array(
    [(0, 0), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)], np.float64
)


class Rules(NamedTuple):
    box: Box
    ball_speed: float
    ship_speed: float
    max_steps: int
    frames: int  # of a step; a view replays part of one with fewer


class Arenas(NamedTuple):
    episodes: Episodes
    positions: Array  # [world, ball, axis]
    velocities: Array
    launched: Array  # only this many balls are in the box so far
    ship: Array
    facing: Array  # the ship's latest heading other than none, for pictures
    observation: Array
    mask: Array


def new_state(worlds: int, balls: int, actions: int) -> Arenas:
    return Arenas(
        new_episodes(worlds),
        positions=np.zeros((worlds, balls, 2)),
        velocities=np.zeros((worlds, balls, 2)),
        launched=np.zeros(worlds, np.int64),
        ship=np.zeros((worlds, 2)),
        facing=np.zeros((worlds, 2)),
        observation=np.zeros((worlds, OBSERVATION_SIZE), np.float32),
        mask=np.ones((worlds, actions), np.int8),
    )


@kernel(inline=True)
def _observe(rules: Rules, state: Arenas, world: int) -> None:
    count = state.launched[world]
    positions, velocities = state.positions[world][:count], state.velocities[world][:count]
    sense(state.observation[world], state.ship[world], positions, velocities, rules.box, rules.ball_speed)


@kernel
def reset(rules: Rules, state: Arenas, which: Array) -> None:
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_episode(state.episodes, world)
        state.launched[world] = 0
        for axis in range(2):
            state.ship[world, axis] = SHIP_START[axis]
            state.facing[world, axis] = HEADINGS[1, axis]
        for ball in range(state.positions.shape[1]):
            for axis in range(2):
                state.positions[world, ball, axis] = state.velocities[world, ball, axis] = 0.0
        _observe(rules, state, world)


@kernel(inline=True)
def launch(rules: Rules, positions: Array, velocities: Array, count: int, rng: Array, world: int) -> int:
    """Adds a ball to the `count` in the box, if any is left. Returns the new count."""
    if count == len(positions):
        return count
    # A point of a disc gives a uniform direction with no sine, whose last digit differs between systems.
    x = y = length = 0.0
    while not 0 < length <= 1:
        x, y = 2 * random_unit(rng, world) - 1, 2 * random_unit(rng, world) - 1
        length = np.sqrt(x * x + y * y)
    positions[count, 0], positions[count, 1] = rules.box.width / 2, rules.box.height / 2
    velocities[count, 0], velocities[count, 1] = rules.ball_speed * x / length, rules.ball_speed * y / length
    return count + 1


@kernel(inline=True)
def ship_velocity(rules: Rules, heading: Array) -> tuple[float, float]:
    scale = rules.ship_speed / max(1.0, np.sqrt(heading[0] ** 2 + heading[1] ** 2))
    return heading[0] * scale, heading[1] * scale


@kernel(inline=True)
def inside(rules: Rules, x: float, y: float) -> tuple[float, float]:
    """The nearest place where the ship fits, so that it slides along a wall."""
    return min(max(x, RADIUS), rules.box.width - RADIUS), min(max(y, RADIUS), rules.box.height - RADIUS)


@kernel(inline=True)
def touches(x: float, y: float, positions: Array) -> bool:
    touched = False
    for ball in range(len(positions)):
        ball_x, ball_y = pair_at(positions, ball)
        touched |= (ball_x - x) ** 2 + (ball_y - y) ** 2 < TOUCH**2
    return touched


@kernel(inline=True)
def _launch_next(rules: Rules, state: Arenas, world: int) -> None:
    positions, velocities = state.positions[world], state.velocities[world]
    state.launched[world] = launch(
        rules, positions, velocities, state.launched[world], state.episodes.rng, world
    )


@kernel(inline=True)
def _fly(rules: Rules, state: Arenas, world: int, heading: Array) -> bool:
    """Moves the ship for one frame. False if it then touches a ball."""
    vx, vy = ship_velocity(rules, heading)
    x, y = inside(rules, state.ship[world, 0] + vx, state.ship[world, 1] + vy)
    state.ship[world, 0], state.ship[world, 1] = x, y
    if vx or vy:
        state.facing[world, 0], state.facing[world, 1] = heading[0], heading[1]
    return not touches(x, y, state.positions[world][: state.launched[world]])


@kernel(inline=True)
def _score(rules: Rules, state: Arenas, world: int, alive: bool) -> None:
    finish_step(state.episodes, world, 1.0 if alive else 0.0, not alive, rules.max_steps)
    state.episodes.success[world] = state.episodes.truncated[world]
    _observe(rules, state, world)


@kernel(inline=True)
def move_balls(rules: Rules, positions: Array, velocities: Array, count: int, scratch: Scratch) -> None:
    advance_frame(positions[:count], velocities[:count], rules.box, scratch)


@kernel(inline=True)
def fetch_balls(state: Arenas, world: int, part: int, parts: int) -> None:
    """Asks early for a part of a world's balls, since a batch's overflow the processor's cache."""
    if world < len(state.launched):
        first = world * state.positions[world].size
        for index in range(first + part * CACHE_LINE, first + 2 * state.launched[world], parts * CACHE_LINE):
            prefetch(state.positions, index)
            prefetch(state.velocities, index)


@kernel
def step(rules: Rules, state: Arenas, headings: Array, active: Array, scratch: Scratch) -> None:
    for world in range(len(active)):
        if not active[world]:
            continue
        alive = True
        for frame in range(rules.frames):
            fetch_balls(state, world + 1, frame, FRAMES_PER_STEP)
            _launch_next(rules, state, world)
            move_balls(rules, state.positions[world], state.velocities[world], state.launched[world], scratch)
            alive = _fly(rules, state, world, headings[world])
            if not alive:
                break
        _score(rules, state, world, alive)


@kernel
def _launch_all(rules: Rules, state: Arenas, alive: Array) -> None:
    for world in range(len(alive)):
        if alive[world]:
            _launch_next(rules, state, world)


@kernel
def _fly_all(rules: Rules, state: Arenas, headings: Array, alive: Array) -> None:
    for world in range(len(alive)):
        if alive[world]:
            alive[world] = _fly(rules, state, world, headings[world])


@kernel
def _score_all(rules: Rules, state: Arenas, active: Array, alive: Array) -> None:
    for world in range(len(active)):
        if active[world]:
            _score(rules, state, world, alive[world])


def step_with_numpy(rules: Rules, state: Arenas, headings: Array, active: Array) -> None:
    """The same step, with the NumPy engine moving the balls of all the worlds at once."""
    alive = active.copy()
    for _ in range(rules.frames):
        _launch_all(rules, state, alive)
        if alive.any():
            moving = np.arange(state.positions.shape[1]) < (state.launched * alive)[:, None]
            positions, velocities = state.positions[moving], state.velocities[moving]
            crowd = numpy_crowd.Crowd(
                positions, velocities, np.full(len(positions), RADIUS), state.launched[alive]
            )
            numpy_crowd.advance_frame(crowd, rules.box)
            state.positions[moving], state.velocities[moving] = positions, velocities
        _fly_all(rules, state, headings, alive)
    _score_all(rules, state, active, alive)
