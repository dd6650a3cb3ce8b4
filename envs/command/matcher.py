"""The matching code that the recogniser and the game share.

It keeps no list of past inputs. Each direction of each move has a timer, which starts when the move has been
entered up to that direction, and runs for as long as the next step may come. A window only bounds a gap from
above, so the latest way of getting that far is the only one worth remembering.

A memory is a row of int16: the timers, then a count for each charge, then under arcade rules the pad, then
the waiting chord if the list has chords.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.command.notation import Move
from pocket_arcade.envs.command.pad import AXES, BOTH, MIRRORED, NEUTRAL, NUMPAD, POSITIONS
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.state import Array

NO_MOVE = -1
TURN = 4  # beside the buttons' bits: a direction was entered

# What the stick's event does to a timer: starts it, starts it if the one before is running, lets it run on.
OPENS, FOLLOWS, KEEPS = range(3)
# Columns of `Matcher.routes`, which is sorted by priority.
MOVE, TRIGGER, FIRST, LAST = range(4)
# Columns of `Matcher.charges`.
TIMER, FRAMES, LIFE, CHARGING = range(4)
# A memory's columns from `Matcher.pad` on. Waiting moves are stored plus one, so that 0 is none.
STICK, DIRECTION, BUTTONS, AWAITED, IF_ALONE, IF_JOINED = range(6)

_MIRRORED = np.array(MIRRORED, np.uint8)


class Matcher(NamedTuple):
    arcade: bool
    negative_edge: bool
    has_chords: bool
    triggers: int  # the inputs that can complete or break a move, beyond what they do to its timers
    pad: int
    effects: Array  # [direction, plus POSITIONS if it is newly entered; effect; timer]
    survives_button: Array  # [timer]
    routes: Array
    charges: Array


def build_matcher(moves: Sequence[Move], arcade: bool, negative_edge: bool = False) -> Matcher:
    effects: list[Array] = []
    survives_button: list[bool] = []
    routes, charges = [], []
    for index, move in enumerate(moves):
        for route in move.routes:
            first = len(effects)
            # A timer counts its own frame too. A last direction with no button to wait for lasts just that.
            lives = [window + 1 for window in (*move.windows, 0)]
            for step, digit in enumerate(route):
                effects.append(_effects(move, step, NUMPAD.index(digit), lives[step], arcade))
                survives_button.append(not move.strict or (arcade and step == 0))
            if not route:  # buttons alone: one timer that always runs
                effects.append(np.tile([1, 0, 0], (2 * POSITIONS, 1)))
                survives_button.append(True)
            if move.charge:
                charges.append((first, move.charge, lives[0], charging_positions(NUMPAD.index(route[0]))))
            routes.append((index, move.buttons or TURN, first, len(effects) - 1))
    routes.sort(key=lambda route: priority(moves[route[MOVE]], arcade))
    return Matcher(
        arcade,
        negative_edge,
        has_chords=any(move.buttons == BOTH for move in moves),
        triggers=BOTH | TURN * any(not move.buttons for move in moves),
        pad=len(effects) + len(charges),
        effects=np.stack(effects, axis=-1).astype(np.int16, order="C"),
        survives_button=np.array(survives_button, np.int16),
        routes=np.array(routes, np.uint16),
        charges=np.array(charges, np.uint16).reshape(-1, 4),
    )


def priority(move: Move, arcade: bool) -> tuple[int, ...]:
    """The lowest of the matching moves fires, and ties go to list order."""
    return (move.rank, -move.buttons.bit_count()) if arcade else (-len(move.windows),)


def charging_positions(direction: int) -> int:
    """A bit for each position that charges a direction: itself, and the diagonals beside a straight one."""
    across, up = AXES[direction]
    return sum(1 << index for index, (x, y) in enumerate(AXES) if across in (0, x) and up in (0, y))


def _effects(move: Move, step: int, direction: int, life: int, arcade: bool) -> Array:
    effects = np.zeros((2 * POSITIONS, 3), np.int16)
    effects[:POSITIONS, KEEPS] = 1
    effects[POSITIONS:, KEEPS] = not move.strict
    if step > 0:
        effects[POSITIONS + direction, FOLLOWS] = life
    elif not move.charge:
        effects[POSITIONS + direction, OPENS] = life
        effects[direction, OPENS] = life if arcade else 0  # holding restarts it on every frame
    return effects


def memory_sizes(matcher: Matcher) -> list[int]:
    """How many values each column of a memory can take."""
    longest = matcher.effects.max(axis=(0, 1))
    longest[matcher.charges[:, TIMER]] = matcher.charges[:, LIFE]
    sizes = [int(most) + 1 for most in (*longest, *matcher.charges[:, FRAMES])]
    waiting_moves = int(matcher.routes[:, MOVE].max()) + 2
    pad = [POSITIONS, POSITIONS, BOTH + 1] * matcher.arcade
    return sizes + pad + [BOTH, waiting_moves, waiting_moves] * matcher.has_chords


@kernel(inline=True)
def facing(position: int, facing_left: bool) -> int:
    """Turns a screen position into the fighter's direction, or back."""
    mirrored = int(_MIRRORED[np.uint64(position)])
    return mirrored if facing_left else position


@kernel(inline=True)
def _run_timers(matcher: Matcher, memory: Array, elapsed: int, direction: int, entered: bool) -> None:
    effects = matcher.effects[np.uint64(direction + POSITIONS * entered)]
    timers = len(matcher.survives_button)
    earlier = 0  # as it stood before this input, since one input fills one step
    for timer in range(timers):
        left = max(memory[timer] - elapsed, 0)
        started = effects[OPENS, timer] | effects[FOLLOWS, timer] * (earlier > 0)
        memory[timer] = max(started, left * effects[KEEPS, timer])
        earlier = left
    for index in range(len(matcher.charges)):
        charge, column = matcher.charges[index], np.uint64(timers + index)
        held = min(memory[column] + elapsed if memory[column] else 1, np.int64(charge[FRAMES]))
        memory[column] = held * (np.int64(charge[CHARGING]) >> direction & 1)
        if memory[column] == charge[FRAMES]:
            memory[charge[TIMER]] = charge[LIFE]


@kernel(inline=True)
def _best_route(matcher: Matcher, memory: Array, inputs: int, needs: int = 0) -> int:
    """The first route that these inputs complete and whose trigger has `needs`, or the number of routes."""
    routes = matcher.routes
    best = len(routes)
    for index in range(len(routes)):
        trigger = np.int64(routes[index, TRIGGER])
        fits = (trigger & inputs == trigger) & (trigger & needs == needs) & (memory[routes[index, LAST]] > 0)
        best = min(best, index if fits else best)
    return best


@kernel(inline=True)
def _move_of(matcher: Matcher, route: int) -> int:
    return int(np.int64(matcher.routes[route, MOVE])) if route < len(matcher.routes) else NO_MOVE


@kernel(inline=True)
def _break_strict_moves(matcher: Matcher, memory: Array) -> None:
    for timer in range(len(matcher.survives_button)):
        memory[timer] *= matcher.survives_button[timer]


@kernel(inline=True)
def _use_up_inputs(matcher: Matcher, memory: Array) -> None:
    """Forgets everything but the direction still held."""
    for timer in range(len(matcher.survives_button)):
        memory[timer] = 0
    _run_timers(matcher, memory, 0, memory[matcher.pad + DIRECTION], False)
    if matcher.has_chords:
        _await(matcher, memory, 0, NO_MOVE, NO_MOVE)


@kernel(inline=True)
def _await(matcher: Matcher, memory: Array, button: int, if_alone: int, if_joined: int) -> None:
    memory[matcher.pad + AWAITED] = button
    memory[matcher.pad + IF_ALONE] = if_alone + 1
    memory[matcher.pad + IF_JOINED] = if_joined + 1


@kernel(inline=True)
def _presses(matcher: Matcher, memory: Array, buttons: int) -> int:
    changed = int(memory[np.uint64(matcher.pad + BUTTONS)]) ^ buttons
    return changed if matcher.negative_edge else changed & buttons


@kernel(inline=True)
def is_waiting(matcher: Matcher, memory: Array) -> bool:
    """Whether a chord has its first button and may yet get the second."""
    return matcher.has_chords and bool(memory[matcher.pad + AWAITED] != 0)


@kernel(inline=True)
def settle_chord(matcher: Matcher, memory: Array, elapsed: int, buttons: int) -> int:
    """The move that was waiting for a chord, if its wait is over. Call it before `read_pad`."""
    if not is_waiting(matcher, memory):
        return NO_MOVE
    awaited = memory[matcher.pad + AWAITED]
    if elapsed <= 1 and _presses(matcher, memory, buttons) & awaited:
        move = int(memory[matcher.pad + IF_JOINED]) - 1
        memory[matcher.pad + BUTTONS] ^= awaited  # this press is spent
    elif elapsed > 0:
        move = int(memory[matcher.pad + IF_ALONE]) - 1
        _await(matcher, memory, 0, NO_MOVE, NO_MOVE)
    else:
        return NO_MOVE
    if move != NO_MOVE:
        _use_up_inputs(matcher, memory)
    return move


@kernel(inline=True)
def read_pad(
    matcher: Matcher, memory: Array, elapsed: int, stick: int, buttons: int, facing_left: bool
) -> int:
    """Arcade rules: takes the pad `elapsed` frames on, and returns the move that fires.

    The pad may only change if `elapsed` is 0 or 1.
    """
    pad = memory[np.uint64(matcher.pad) :]
    pressed, entered = _presses(matcher, memory, buttons), stick != pad[STICK]
    direction = facing(stick, facing_left) if entered else int(pad[DIRECTION])
    pad[STICK], pad[DIRECTION], pad[BUTTONS] = stick, direction, buttons
    _run_timers(matcher, memory, elapsed, direction, entered)
    inputs = pressed | TURN * entered
    if not inputs & matcher.triggers or (matcher.has_chords and pad[IF_ALONE]):
        return NO_MOVE
    route = _best_route(matcher, memory, inputs)
    move = _move_of(matcher, route)
    if matcher.has_chords and 0 < pressed < BOTH and _best_route(matcher, memory, BOTH, BOTH) < route:
        _await(
            matcher,
            memory,
            BOTH ^ pressed,
            move,
            _move_of(matcher, _best_route(matcher, memory, inputs | BOTH)),
        )
        move = NO_MOVE
    if move != NO_MOVE:
        _use_up_inputs(matcher, memory)
    elif pressed:
        _break_strict_moves(matcher, memory)
    return move


@kernel(inline=True)
def read_press(
    matcher: Matcher, memory: Array, elapsed: int, stick: int, button: int, facing_left: bool
) -> int:
    """Press rules: takes a direction, a button or neither, and returns the move that fires."""
    entered = stick != NEUTRAL
    _run_timers(matcher, memory, elapsed, facing(stick, facing_left), entered)
    inputs = button | TURN * entered
    if not inputs & matcher.triggers:
        return NO_MOVE
    move = _move_of(matcher, _best_route(matcher, memory, inputs))
    if button:
        _break_strict_moves(matcher, memory)
    return move
