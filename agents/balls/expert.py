"""The dodge game's expert: it plays the balls forward with the real physics, then searches for a way through.

The ship deflects nothing, so one forecast serves every route. It is exact once the last ball has left the
centre; until then the directions to come are guessed from a stream of the expert's own.
"""

from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.policies.base import Expert
from pocket_arcade.envs.balls.dodge_engine import Scratch, scratch_for
from pocket_arcade.envs.balls.env import Balls
from pocket_arcade.envs.balls.rules import (
    FRAMES_PER_STEP,
    HEADINGS,
    TOUCH,
    Arenas,
    Rules,
    inside,
    launch,
    move_balls,
    ship_velocity,
)
from pocket_arcade.envs.core.rng import mix
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel, pinned

HORIZON = 16  # steps that a route must last
MAX_EXPANSIONS = 4000  # of the search, which then takes the longest route that it has found
ACTIONS = len(HEADINGS)
SEEN_SLOTS = 2**16

# Among routes that last, these prefer room: from balls now and soon, and from walls, which trap.
COMFORT_LAGS = (0, 5, 10)  # frames after the step
BALL_COMFORT, WALL_COMFORT = 30.0, 60.0  # pixels
WALL_COST, MOVE_COST = 0.3, 0.02

FORECAST_FRAMES = HORIZON * FRAMES_PER_STEP + max(COMFORT_LAGS)


class Forecast(NamedTuple):
    positions: Array  # [frame, ball, axis], after each frame to come
    counts: Array
    velocities: Array  # after the last one
    guesses: Array  # a random stream


class Search(NamedTuple):
    paths: Array  # [depth, action, frame, axis]: where each action takes the ship from the route's last place
    costs: Array  # [depth, action]; infinite once it is known to be fatal or has been tried
    seen: Array  # marks (depth, place), by hash


@kernel
def _foresee(rules: Rules, state: Arenas, world: int, forecast: Forecast, scratch: Scratch) -> None:
    count, previous = state.launched[world], state.positions[world]
    forecast.guesses[0] = count
    for ball in range(count):
        for axis in range(2):
            forecast.velocities[ball, axis] = state.velocities[world, ball, axis]
    for frame in range(FORECAST_FRAMES):
        positions = forecast.positions[frame]
        for ball in range(count):
            positions[ball, 0], positions[ball, 1] = previous[ball, 0], previous[ball, 1]
        count = launch(rules, positions, forecast.velocities, count, forecast.guesses, 0)
        move_balls(rules, positions, forecast.velocities, count, scratch)
        forecast.counts[frame], previous = count, positions


@kernel
def _add_ball_costs(
    rules: Rules, forecast: Forecast, frame: int, places: Array, within: float, worst: float, costs: Array
) -> None:
    """Charges each action for the balls `within` pixels of its place: `worst` for one right on top."""
    balls = forecast.positions[frame]
    reach = within + rules.ship_speed * FRAMES_PER_STEP
    for ball in range(forecast.counts[frame]):
        x, y = balls[ball, 0], balls[ball, 1]
        if (x - places[0, 0]) ** 2 + (y - places[0, 1]) ** 2 > reach**2:  # action 0 stays amid the others
            continue
        for action in range(ACTIONS):
            squared = (x - places[action, 0]) ** 2 + (y - places[action, 1]) ** 2
            if squared < within**2:
                costs[action] += worst * (1 - squared / within**2) ** 2


@kernel
def _expand(rules: Rules, forecast: Forecast, search: Search, depth: int, ship: Array) -> None:
    """Prices the actions from a place that the ship reaches after `depth` steps."""
    paths, costs = search.paths[depth], search.costs[depth]
    for action in range(ACTIONS):
        vx, vy = ship_velocity(rules, HEADINGS[action])
        x, y = ship[0], ship[1]
        for frame in range(FRAMES_PER_STEP):
            x, y = inside(rules, x + vx, y + vy)
            paths[action, frame, 0], paths[action, frame, 1] = x, y
        costs[action] = MOVE_COST if action else 0.0
        for gap in (x, y, rules.box.width - x, rules.box.height - y):
            costs[action] += WALL_COST * max(0.0, 1 - gap / WALL_COMFORT) ** 2
    first, last = depth * FRAMES_PER_STEP, FRAMES_PER_STEP - 1
    for frame in range(FRAMES_PER_STEP):
        _add_ball_costs(rules, forecast, first + frame, paths[:, frame], TOUCH, np.inf, costs)
    for lag in COMFORT_LAGS:
        _add_ball_costs(rules, forecast, first + last + lag, paths[:, last], BALL_COMFORT, 1.0, costs)


@kernel(inline=True)
def _is_new(rules: Rules, seen: Array, depth: int, ship: Array) -> bool:
    """Places within a frame's flight of each other count as one."""
    column, row = int(ship[0] / rules.ship_speed), int(ship[1] / rules.ship_speed)
    slot = mix(np.uint64((column * SEEN_SLOTS + row) * HORIZON + depth)) % np.uint64(SEEN_SLOTS)
    was_seen, seen[slot] = seen[slot], True
    return not was_seen


@kernel
def _best_action(
    rules: Rules, state: Arenas, world: int, forecast: Forecast, search: Search, scratch: Scratch
) -> int:
    """Depth first, the cheapest action first, until a route lasts to the horizon or the episode's end."""
    _foresee(rules, state, world, forecast, scratch)
    horizon = min(HORIZON, rules.max_steps - state.episodes.steps[world])
    for slot in range(SEEN_SLOTS):
        search.seen[slot] = False
    _expand(rules, forecast, search, 0, state.ship[world])
    depth = deepest = expansions = opening = best_opening = 0
    while depth >= 0 and deepest < horizon and expansions < MAX_EXPANSIONS:
        action = int(search.costs[depth].argmin())
        if search.costs[depth, action] == np.inf:
            depth -= 1
            continue
        search.costs[depth, action] = np.inf
        ship = search.paths[depth, action, FRAMES_PER_STEP - 1]
        if not _is_new(rules, search.seen, depth, ship):
            continue
        opening = opening if depth else action
        depth += 1
        if depth > deepest:
            deepest, best_opening = depth, opening
        if depth < horizon:
            _expand(rules, forecast, search, depth, ship)
            expansions += 1
    return best_opening


_plan = pinned(_best_action)


class BallsExpert(Expert[Balls, Arenas]):
    def __init__(self, game: Balls) -> None:
        super().__init__(game)
        self._forecast = Forecast(
            np.zeros((FORECAST_FRAMES, game.balls, 2)),
            np.zeros(FORECAST_FRAMES, np.int64),
            np.zeros((game.balls, 2)),
            np.zeros(1, np.uint64),
        )
        self._search = Search(
            np.zeros((HORIZON, ACTIONS, FRAMES_PER_STEP, 2)),
            np.zeros((HORIZON, ACTIONS)),
            np.zeros(SEEN_SLOTS, np.bool_),
        )

    def actions(self, state: Arenas) -> Array:
        game, scratch = self.game, scratch_for(self.game.balls)
        actions = np.zeros(len(state.ship), np.int64)
        for world in np.flatnonzero(~(state.episodes.terminated | state.episodes.truncated)).tolist():
            actions[world] = _plan(game.rules, state, world, self._forecast, self._search, scratch)
        return HEADINGS[actions].astype(np.float32) if game.continuous else actions
