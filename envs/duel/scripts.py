"""The scripted opponents. Each sees what a player sees, late, and enters its moves on the pad.

A script decides on a short plan of pads, packed into one integer, and holds each pad for about four frames.
Its distances suit the standard frame data.
"""

import numpy as np

from pocket_arcade.envs.command.pad import BUTTON_NAMES, NUMPAD, POSITIONS
from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import (
    ACTION,
    BLOCK_STUN,
    DOWN,
    FACING,
    FALLING,
    FIRST_MOVE,
    FRAME,
    FREE,
    FREEZE,
    HEALTH,
    SHOT,
    SHOT_X,
    SPEED_Y,
    TAKEOFF,
    X,
    Y,
    gap,
    move_of,
)
from pocket_arcade.envs.duel.frame_data import PADS, Tables
from pocket_arcade.envs.jit.kernel import kernel

SCRIPTS = "rusher", "zoner", "blocker", "random"
RUSHER, ZONER, BLOCKER, RANDOM, MIX = range(5)
# Columns of a script's memory.
KIND, PLAN, HELD, MEMORY = range(4)
FRAMES_PER_PAD, BITS_PER_PAD = 4, 6


def pad_number(text: str) -> int:
    """The action of a pad such as "3P"."""
    return NUMPAD.index(text[0]) + POSITIONS * BUTTON_NAMES.index(text[1:])


def plan(pads: str) -> int:
    return sum(pad_number(pad) + 1 << BITS_PER_PAD * place for place, pad in enumerate(pads.split()))


def unpacked(packed: int) -> list[int]:
    """The actions in a plan."""
    packed = int(packed)
    return [
        (packed >> shift) % (1 << BITS_PER_PAD) - 1 for shift in range(0, packed.bit_length(), BITS_PER_PAD)
    ]


WAIT, ADVANCE, RETREAT, GUARD_LOW = plan("5"), plan("6"), plan("4"), plan("1")
JAB, ROUNDHOUSE, LOW_KICK, GRAB = plan("5P 5"), plan("5K 5"), plan("2K 1"), plan("5PK 5")
LOW_COMBO, JUMP_IN, JUMP_UP, AIR_KICK = plan("2K 3 6P 5"), plan("9 9"), plan("8 8"), plan("5K 5")
FIREBALL, DRAGON_PUNCH, HURRICANE = plan("5 2 3 6P"), plan("6 2 3P"), plan("2 1 4K")

THROW_RANGE, JAB_RANGE, KICK_RANGE, JUMP_RANGE, FIREBALL_RANGE = 760, 950, 1200, 2200, 2800


@kernel(inline=True)
def shot_gap(fighter: Array, seen: Array) -> int:
    """How far ahead the opponent's projectile was; far away if there is none, or it has passed."""
    ahead = int(-(fighter[X] + seen[SHOT_X]) * fighter[FACING])
    return ahead if seen[SHOT] and ahead > 0 else 10_000


@kernel(inline=True)
def is_jumping_in(fighter: Array, seen: Array) -> bool:
    return bool(seen[Y] > 0 and seen[ACTION] != FALLING and gap(fighter, seen) < JUMP_RANGE)


@kernel(inline=True)
def _rush(fighter: Array, seen: Array, roll: int) -> int:
    """Gets close, over or through fireballs, and then mixes low kicks with throws."""
    distance = gap(fighter, seen)
    if shot_gap(fighter, seen) < 3000:
        return JUMP_IN if roll < 45 else HURRICANE if roll < 60 else GUARD_LOW
    if seen[ACTION] == FALLING or (seen[ACTION] == DOWN and seen[FRAME] > 16):
        return ADVANCE
    if distance < THROW_RANGE:
        return GRAB if roll < 35 else LOW_COMBO if roll < 70 else JAB
    if distance < KICK_RANGE:
        return LOW_COMBO if roll < 25 else ROUNDHOUSE if roll < 35 else ADVANCE
    return JUMP_IN if distance < JUMP_RANGE and roll < 10 else ADVANCE


@kernel(inline=True)
def _zone(fighter: Array, seen: Array, roll: int) -> int:
    """Keeps away behind fireballs, and meets some jumps with a dragon punch."""
    distance = gap(fighter, seen)
    if is_jumping_in(fighter, seen):
        return DRAGON_PUNCH if roll < 15 and distance < 1700 else RETREAT
    if distance < KICK_RANGE:
        return ROUNDHOUSE if roll < 25 else FIREBALL if roll < 45 else RETREAT
    if shot_gap(fighter, seen) < 2200:
        return JUMP_UP if roll < 5 else GUARD_LOW
    if distance > FIREBALL_RANGE:
        return ADVANCE if fighter[HEALTH] <= seen[HEALTH] else GUARD_LOW
    return FIREBALL if not fighter[SHOT] and roll < 50 else RETREAT


@kernel(inline=True)
def _block(tables: Tables, fighter: Array, seen: Array, roll: int) -> int:
    """Guards, and strikes back at jumps, at what it has blocked, and at whoever comes too close."""
    distance = gap(fighter, seen)
    if is_jumping_in(fighter, seen):
        return DRAGON_PUNCH if roll < 60 and distance < 1700 and seen[SPEED_Y] > 0 else RETREAT
    if fighter[ACTION] == BLOCK_STUN:
        return LOW_COMBO if fighter[FRAME] + fighter[FREEZE] <= 5 and distance < KICK_RANGE else GUARD_LOW
    if 1700 < shot_gap(fighter, seen) < 3000 and fighter[HEALTH] < seen[HEALTH] and roll < 25:
        return JUMP_IN
    if (seen[ACTION] >= FIRST_MOVE and distance < JUMP_RANGE) or shot_gap(fighter, seen) < 2600:
        recovering = seen[ACTION] >= FIRST_MOVE and move_of(tables, seen).lift and not seen[Y]
        return LOW_COMBO if recovering and distance < KICK_RANGE else GUARD_LOW
    if distance < KICK_RANGE + 150:
        return (GRAB if distance < THROW_RANGE else LOW_KICK) if roll < 30 else GUARD_LOW
    return ADVANCE if fighter[HEALTH] <= seen[HEALTH] and roll < 70 else GUARD_LOW


@kernel(inline=True)
def script_action(
    tables: Tables, frames_per_step: int, fighter: Array, seen: Array, memory: Array, rng: Array, world: int
) -> int:
    """The next pad of the script in `memory`, whose fighter sees the opponent as `seen`."""
    kind = memory[KIND]
    if not memory[PLAN]:
        roll = random_below(rng, world, PADS if kind == RANDOM else 100)
        if kind == RANDOM:
            memory[PLAN] = roll + 1
        elif fighter[Y] or fighter[ACTION] == TAKEOFF:
            memory[PLAN] = AIR_KICK if fighter[SPEED_Y] < -20 and fighter[ACTION] < FIRST_MOVE else WAIT
        elif kind == BLOCKER:
            memory[PLAN] = _block(tables, fighter, seen, roll)
        elif fighter[ACTION] != FREE:
            memory[PLAN] = GUARD_LOW
        else:
            memory[PLAN] = _rush(fighter, seen, roll) if kind == RUSHER else _zone(fighter, seen, roll)
    pad = (memory[PLAN] & (1 << BITS_PER_PAD) - 1) - 1
    memory[HELD] += frames_per_step
    if memory[HELD] >= FRAMES_PER_PAD:
        memory[PLAN], memory[HELD] = memory[PLAN] >> BITS_PER_PAD, 0
    return int(np.int64(pad))
