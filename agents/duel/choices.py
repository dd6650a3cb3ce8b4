"""The pads that a network chooses among. Most of the 36 repeat another, or do nothing at the moment."""

from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.command.matcher import FIRST, FOLLOWS, LAST, OPENS, TRIGGER
from pocket_arcade.envs.command.pad import BOTH, POSITIONS
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import (
    ACTION,
    BLOCK_STUN,
    COLUMNS,
    FALLING,
    FIRST_MOVE,
    FRAME,
    FREEZE,
    PAD,
    Y,
)
from pocket_arcade.envs.duel.frame_data import Tables
from pocket_arcade.envs.duel.rules import OWN, Rules
from pocket_arcade.envs.duel.scripts import FRAMES_PER_PAD, pad_number
from pocket_arcade.envs.jit.kernel import kernel

# The first blocks. Buttons go with a stick that blocks too, in case their move cannot start.
# One jump is enough, because the pad after it gives the direction.
USUAL = [pad_number(pad) for pad in ["1", "4", "5", "6", "9", "2", "4P", "4K", "1P", "1K", "4PK"]]
STANDARD = [*USUAL, *map(pad_number, ("3", "6P", "3P"))]  # with those that only go on with a motion
CROUCH = pad_number("2")
LOOK_AHEAD = 14  # frames; an earlier pad is no part of the first move after a recovery


class Choices(NamedTuple):
    pads: Array  # [choice]. Those of the standard moves come first, whatever the frame data.
    usual: Array  # [choice]: whether it is offered outside a motion
    following: Array  # [the recogniser's timer]: the choice that goes on with its motion, or -1
    fresh: Array  # [timer]: above this, the latest pad has taken the motion past its first direction


def choices_for(rules: Rules) -> Choices:
    tables, matcher = rules.tables, rules.tables.matcher
    usual = list(USUAL)
    for normals in tables.normals.tolist():
        usual += [normals.index(move) for move in sorted({*normals} - {normals[pad] for pad in usual} - {-1})]

    lives = matcher.effects[POSITIONS:, FOLLOWS]  # [direction, timer]
    following, fresh = {}, np.full(lives.shape[1], np.iinfo(np.int16).max)
    for first, last, trigger in matcher.routes[:, [FIRST, LAST, TRIGGER]].tolist():
        usual.append(int(matcher.effects[POSITIONS:, OPENS, first].argmax()))
        for timer in range(first + 1, last + 1):
            following[timer - 1] = int(lives[:, timer].argmax()) + POSITIONS * (trigger & BOTH) * (
                timer == last
            )
        fresh[first + 1 : last] = lives[:, first + 1 : last].max(axis=0)
    pads = list(dict.fromkeys([*STANDARD, *usual, *following.values()]))
    return Choices(
        np.array(pads),
        np.isin(pads, usual),
        np.array([pads.index(following[timer]) if timer in following else -1 for timer in range(len(fresh))]),
        np.maximum(fresh - max(rules.frames_per_step, FRAMES_PER_PAD), 0),
    )


@kernel(inline=True)
def busy_frames(tables: Tables, action: int, frame: int) -> int:
    """The frames until a fighter can act again, unless it lands or is frozen meanwhile."""
    if action < FIRST_MOVE:
        return int(tables.body.knockdown if action == FALLING else frame)
    move = tables.moves[np.uint64(action - FIRST_MOVE)]
    return int(move.startup + move.active + move.recovery - frame)


@kernel(inline=True)
def _must_wait(tables: Tables, own: Array) -> bool:
    action = own[ACTION]
    if action >= FIRST_MOVE:
        move = tables.moves[np.uint64(action - FIRST_MOVE)]
        if move.cancel or (own[Y] and not move.lift):
            return False
    return bool(action != BLOCK_STUN and busy_frames(tables, action, own[FRAME]) + own[FREEZE] > LOOK_AHEAD)


@kernel
def write_allowed(tables: Tables, choices: Choices, observations: Array, allowed: Array) -> None:
    """A fighter who has begun a motion goes on with it or blocks, so that chance soon finds the specials."""
    for world in range(len(allowed)):
        own, row = observations[world, OWN:], allowed[world]
        waits = _must_wait(tables, own)
        committed = waits or own[PAD] == CROUCH
        for timer in range(len(choices.fresh)):
            committed |= own[COLUMNS + timer] > choices.fresh[timer]
        for choice in range(len(row)):
            row[choice] = choices.usual[choice] & (not committed)
        for timer in range(len(choices.following)):
            if choices.following[timer] >= 0:
                row[choices.following[timer]] |= (own[COLUMNS + timer] > 1) & (not waits)
        row[0] = True
