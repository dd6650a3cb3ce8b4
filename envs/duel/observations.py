"""Duel's "flat" observation: the id's own, scaled, with forward as positive."""

import numpy as np

from pocket_arcade.envs.command.matcher import memory_sizes
from pocket_arcade.envs.command.pad import POSITIONS
from pocket_arcade.envs.core.observation import Observation, unit_box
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
    SHOT_Y,
    SPEED_X,
    SPEED_Y,
    X,
    Y,
)
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.rules import CLOCK, OWN, SEEN, Rounds, Rules
from pocket_arcade.envs.jit.kernel import kernel

# Times and distances are thermometers: each entry rises from 0 to 1 between two neighbouring marks.
FRAME_MARKS = np.array([0, 3, 6, 10, 15, 22, 32, 48], np.float32)
DISTANCE_MARKS = np.array([400, 600, 800, 1000, 1250, 1600, 2000, 2600, 3400, 4400, 5800], np.float32)
SHOT_MARKS = np.array([4400, 3200, 2400, 1800, 1300, 600], np.float32)
HEIGHT_SCALE, SPEED_SCALE, FREEZE_SCALE = 1500, 120, 8
_FIGHTER_SCALARS, _SHARED_SCALARS = 14, 5


@kernel(inline=True)
def _unit(value: int, scale: int) -> float:
    return float(min(max(np.float32(value) / np.float32(scale), np.float32(-1)), np.float32(1)))


@kernel(inline=True)
def _thermometer(row: Array, first: int, marks: Array, value: int) -> int:
    entries = row[first:]
    for mark in range(len(marks) - 1):
        share = (np.float32(value) - marks[mark]) / (marks[mark + 1] - marks[mark])
        entries[mark] = min(max(share, np.float32(0)), np.float32(1))
    return first + len(marks) - 1


@kernel(inline=True)
def _write_fighter(rules: Rules, fighter: Array, target: int, way: int, row: Array) -> int:
    """`target` is where the other fighter stands. Returns how many entries it filled."""
    body = rules.tables.body
    row[0], row[1] = _unit(fighter[X] * way, body.wall), _unit(fighter[Y], HEIGHT_SCALE)
    row[2], row[3] = _unit(fighter[SPEED_X] * way, SPEED_SCALE), _unit(fighter[SPEED_Y], SPEED_SCALE)
    row[4], row[5] = _unit(fighter[HEALTH], body.health), fighter[FACING] * way
    row[6], row[7], row[8] = fighter[Y] > 0, fighter[CROUCHING], fighter[CONNECTED]
    row[9], row[10] = _unit(fighter[FREEZE], FREEZE_SCALE), _unit(fighter[PROTECTED], FREEZE_SCALE)
    row[11], row[12], row[13] = (
        fighter[SHOT] > 0,
        fighter[SHOT_WAY] * way,
        _unit(fighter[SHOT_Y], HEIGHT_SCALE),
    )
    filled = _thermometer(row, _FIGHTER_SCALARS, FRAME_MARKS, fighter[FRAME])
    to_go = (target - fighter[SHOT_X]) * fighter[SHOT_WAY] if fighter[SHOT] else 10_000
    filled = _thermometer(row, filled, SHOT_MARKS, to_go)
    row[filled] = to_go < 0
    row[filled + 1 + fighter[ACTION]] = 1
    return filled + 1 + FIRST_MOVE + len(rules.tables.moves)


@kernel
def write_flat(rules: Rules, scales: Array, observations: Array, out: Array) -> None:
    for world in range(len(out)):
        row, seen, own = out[world], observations[world, SEEN:], observations[world, OWN:]
        for entry in range(len(row)):
            row[entry] = 0
        way, body = own[FACING], rules.tables.body
        distance, lead = (seen[X] - own[X]) * way, own[HEALTH] - seen[HEALTH]
        row[0], row[1] = _unit(observations[world, CLOCK], rules.round_frames), _unit(distance, 2 * body.wall)
        row[2], row[3], row[4] = (
            _unit(lead, body.health),
            own[PAD] // POSITIONS & 1,
            own[PAD] // POSITIONS >> 1,
        )
        filled = _thermometer(row, _SHARED_SCALARS, DISTANCE_MARKS, abs(distance))
        filled += _write_fighter(rules, own, seen[X], way, row[filled:])
        filled += _write_fighter(rules, seen, own[X], way, row[filled:])
        row[filled + own[PAD] % POSITIONS] = 1
        row[filled + POSITIONS + own[QUEUED]] = 1
        timers, rest = own[COLUMNS:], row[len(row) - 2 * len(scales) :]
        for timer in range(len(scales)):
            rest[2 * timer], rest[2 * timer + 1] = timers[timer] > 0, timers[timer] * scales[timer]


class DuelFlat(Observation[Duel, Rounds]):
    def __init__(self, game: Duel) -> None:
        super().__init__(game)
        matcher, moves = game.rules.tables.matcher, len(game.data.moves)
        self._scales = 1 / np.maximum(np.array(memory_sizes(matcher)[: matcher.pad]) - 1, 1)
        fighter = _FIGHTER_SCALARS + len(FRAME_MARKS) - 1 + len(SHOT_MARKS) + FIRST_MOVE + moves
        shared = _SHARED_SCALARS + len(DISTANCE_MARKS) - 1
        self.space = unit_box(shared + 2 * fighter + POSITIONS + moves + 1 + 2 * matcher.pad)

    def write(self, state: Rounds, out: Array) -> None:
        self.encode(state.observation, out)

    def encode(self, observations: Array, out: Array) -> None:
        """From the id's own observations, which must lie in their space."""
        write_flat(self.game.rules, self._scales, observations, out)
