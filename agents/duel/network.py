"""Duel's sparse network. Each number of the observation lights one or two of about 500 inputs.

A move is known by its pose and by how far it has come, so the same weights can read edited frame data.
"""

from typing import NamedTuple, get_args

import numpy as np

from pocket_arcade.agents.duel.choices import Choices, busy_frames
from pocket_arcade.agents.networks.layers import Network, Values, as_array
from pocket_arcade.agents.networks.sparse import Bags, empty_bags, put
from pocket_arcade.agents.networks.sparse_mlp import SparseMlp
from pocket_arcade.envs.command.pad import POSITIONS
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import (
    ACTION,
    COLUMNS,
    CONNECTED,
    CROUCHING,
    FACING,
    FIRST_MOVE,
    FRAME,
    FREEZE,
    HEALTH,
    PAD,
    PROTECTED,
    QUEUED,
    SHOT,
    SHOT_WAY,
    SHOT_X,
    SPEED_X,
    SPEED_Y,
    X,
    Y,
)
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.frame_data import MAX_FRAMES, PADS, PoseName, Tables
from pocket_arcade.envs.duel.rules import CLOCK, OWN, SEEN
from pocket_arcade.envs.jit.kernel import kernel


def _scale(*knots: int) -> Array:
    """The first knot, and then for each whole number from it up, its place among the knots."""
    places = np.interp(np.arange(knots[0], knots[-1] + 1), knots, range(len(knots)))
    return np.array([knots[0], *places.clip(max=len(knots) - 1.001)], np.float32)


# Lengths are in pixels, times in frames, the clock in seconds, and health in hundredths of a bar.
DISTANCE = _scale(-60, 0, 40, *range(55, 146, 10), 160, 180, 200, 225, 250, 280, 330, 400, 560)
SHOT_DISTANCE = _scale(-60, 0, *range(50, 191, 20), 220, 260, 320, 400)
PLACE = _scale(-280, -255, -200, 0, 200, 255, 280)
HEIGHT, RISE = _scale(0, 30, 60, 90, 130), _scale(-120, -80, -40, 0, 40, 80, 120)
PACE = _scale(-56, -46, -24, 0, 24, 36, 46, 56)
BUSY = _scale(0, 4, 8, 12, 16, 20, 26, 34, 50)
LIFE, LEAD = _scale(0, 3, 8, 16, 40, 100), _scale(-100, -30, -10, -1, 1, 10, 30, 100)
SECONDS = _scale(0, 2, 6, 15, 60)
STUN_KNOTS = 0, 4, 8, 14, 22, 36
POSES, PHASES, FLAGS = len(get_args(PoseName)), len(STUN_KNOTS), 5


def _knots(*scales: Array) -> int:
    return sum(int(scale[-1]) + 2 for scale in scales)


PER_FIGHTER = (
    (FIRST_MOVE + POSES) * PHASES + FLAGS + _knots(BUSY, PLACE, LIFE, PACE, HEIGHT, RISE, SHOT_DISTANCE)
)
INPUTS = 2 * PER_FIGHTER + _knots(DISTANCE, LEAD, SECONDS) + POSITIONS + 2 + POSES + PADS
MOST_LIT = 2 * (16 + FLAGS) + 10  # and one for each of the recogniser's timers
SPREAD = 0.2


class Reading(NamedTuple):
    tables: Tables
    phases: Array  # [action, frame]: a place among the inputs of all actions
    poses: Array  # [move]
    next_pads: Array  # [the recogniser's timer]: the pad that goes on with its motion, or -1


def _phases(game: Duel, poses: list[int]) -> Array:
    knots: list[tuple[float, ...]] = [STUN_KNOTS] * FIRST_MOVE
    for move in game.data.moves.values():
        recovers = move.startup + move.active
        knots.append((0, move.startup / 2, move.startup, *np.linspace(0, move.recovery, 3) + recovers))
    places = np.array([np.interp(np.arange(3 * MAX_FRAMES + 1), own, range(PHASES)) for own in knots])
    kinds = np.array([*range(FIRST_MOVE), *(FIRST_MOVE + pose for pose in poses)])
    return np.asarray(places.clip(max=PHASES - 1.001) + PHASES * kinds[:, None], np.float32)


@kernel(inline=True)
def _between(bags: Bags, filled: int, first: int, place: float, shown: bool) -> int:
    knot = int(place)
    share = np.float32(place) - np.float32(knot)
    filled = put(bags, filled, first + knot, (np.float32(1) - share) * np.float32(shown))
    return put(bags, filled, first + knot + 1, share * np.float32(shown))


@kernel(inline=True)
def _number(bags: Bags, at: tuple[int, int], scale: Array, value: int, shown: bool) -> tuple[int, int]:
    """`at` is the count of entries, and the first input of this number. Returns those for the next one."""
    place = scale[np.uint64(1 + min(max(value - int(scale[0]), 0), len(scale) - 2))]
    return _between(bags, at[0], at[1], place, shown), at[1] + int(scale[-1]) + 2


@kernel(inline=True)
def _fighter(
    reading: Reading, fighter: Array, target: int, way: int, bags: Bags, at: tuple[int, int]
) -> tuple[int, int]:
    action, frame, aloft, (filled, first) = fighter[ACTION], fighter[FRAME], fighter[Y] > 0, at
    filled = _between(bags, filled, first, reading.phases[np.uint64(action), np.uint64(frame)], True)
    first += (FIRST_MOVE + POSES) * PHASES
    filled = put(bags, filled, first, np.float32(fighter[CROUCHING]))
    filled = put(bags, filled, first + 1, np.float32(fighter[CONNECTED]))
    filled = put(bags, filled, first + 2, np.float32(min(fighter[FREEZE], 8) * 0.25))
    filled = put(bags, filled, first + 3, np.float32(min(fighter[PROTECTED], 8) * 0.25))
    filled = put(bags, filled, first + 4, np.float32(fighter[FACING] != way))
    busy = busy_frames(reading.tables, action, frame) + fighter[FREEZE]
    at = _number(bags, (filled, first + FLAGS), BUSY, busy, busy > 0)
    at = _number(bags, at, PLACE, fighter[X] * way // 10, True)
    at = _number(bags, at, LIFE, 100 * fighter[HEALTH] // reading.tables.body.health, True)
    at = _number(bags, at, PACE, fighter[SPEED_X] * way, fighter[SPEED_X] != 0)
    at = _number(bags, at, HEIGHT, fighter[Y] // 10, aloft)
    at = _number(bags, at, RISE, fighter[SPEED_Y], aloft)
    to_go = (target - fighter[SHOT_X]) * fighter[SHOT_WAY]
    return _number(bags, at, SHOT_DISTANCE, to_go // 10, fighter[SHOT] > 0)


@kernel
def _light(reading: Reading, observations: Array, bags: Bags) -> None:
    filled = 0
    for world in range(len(observations)):
        own, seen = observations[world, OWN:], observations[world, SEEN:]
        way, lead = own[FACING], 100 * (own[HEALTH] - seen[HEALTH]) / reading.tables.body.health
        at = _fighter(reading, own, seen[X], way, bags, (filled, 0))
        at = _fighter(reading, seen, own[X], way, bags, at)
        at = _number(bags, at, DISTANCE, (seen[X] - own[X]) * way // 10, True)
        at = _number(bags, at, LEAD, int(np.ceil(abs(lead)) * np.sign(lead)), True)
        filled, first = _number(bags, at, SECONDS, observations[world, CLOCK] // 60, True)
        filled = put(bags, filled, first + own[PAD] % POSITIONS, np.float32(1))
        for button in range(2):
            filled = put(
                bags, filled, first + POSITIONS + button, np.float32(own[PAD] // POSITIONS >> button & 1)
            )
        first += POSITIONS + 2
        filled = put(
            bags, filled, first + reading.poses[max(own[QUEUED] - 1, 0)], np.float32(own[QUEUED] > 0)
        )
        for timer, pad in enumerate(reading.next_pads):
            if pad >= 0:
                filled = put(
                    bags, filled, first + POSES + pad, np.float32(min(own[COLUMNS + timer], 16) * 0.125)
                )
        bags.starts[world + 1] = filled


class DuelNetwork(Network):
    """It reads the id's own observations, which must lie in their space."""

    def __init__(self, game: Duel, choices: Choices, layers: list[int], outputs: int) -> None:
        poses = [get_args(PoseName).index(move.pose) for move in game.data.moves.values()]
        next_pads = np.where(choices.following < 0, -1, choices.pads[choices.following])
        self._reading = Reading(game.rules.tables, _phases(game, poses), np.array(poses), next_pads)
        self.layers = SparseMlp(INPUTS, layers, outputs, SPREAD)

    def __call__(self, inputs: Values) -> Values:
        bags = empty_bags(len(inputs), MOST_LIT + len(self._reading.next_pads))
        _light(self._reading, as_array(inputs).astype(np.int16, copy=False), bags)
        return self.layers(bags)
