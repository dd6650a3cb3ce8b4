"""The matching code that the recogniser and the game share.

It keeps no list of past inputs. Each direction of each move has a timer, which starts when the move has been
entered up to that direction, and runs for as long as the next step may come. A window only bounds a gap from
above, so the latest way of getting that far is the only one worth remembering.

A memory is a row of small integers: the timers, then a count for each charge, then under arcade rules the
pad, then the waiting chord if the list has chords.
"""

from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.command.buttons import MAX_BUTTONS
from pocket_arcade.envs.command.movelist import MoveSet
from pocket_arcade.envs.command.notation import Move
from pocket_arcade.envs.command.pad import MIRRORED, NEUTRAL, NUMPAD, POSITIONS
from pocket_arcade.envs.command.priority import Pattern, accepted_positions, by_priority
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

NO_MOVE = -1
# Beside the buttons' bits: a direction was entered, and where the fighter is.
TURN, ON_GROUND, IN_AIR = (1 << MAX_BUTTONS + bit for bit in range(3))
ANY_BUTTON = TURN - 1

# What the stick's event does to a timer: starts it, starts it if the one before is running, lets it run on.
OPENS, FOLLOWS, KEEPS = range(3)
# Columns of `Matcher.routes`, which is sorted by priority.
MOVE, TRIGGER, FIRST, LAST = range(4)
# Columns of `Matcher.charges`.
TIMER, FRAMES, LIFE, CHARGING = range(4)
# A memory's columns from `Matcher.pad` on. AWAITED holds the buttons that may yet join a chord. From OUTCOMES
# on stands the move, plus one, that each subset of them would fire, the empty subset first. A chord window
# of over one frame adds a last column, for the frames waited.
STICK, DIRECTION, BUTTONS, AWAITED, OUTCOMES = range(5)

_MIRRORED = np.array(MIRRORED, np.uint8)


class Matcher(NamedTuple):
    arcade: bool
    negative_edge: bool
    chord_window: int  # 0 if no move ever waits
    buttons: int  # how many the pad has
    triggers: int  # the inputs that can complete or break a move, beyond what they do to its timers
    pad: int
    effects: Array  # [direction, plus POSITIONS if it is newly entered; effect; timer]
    survives_button: Array  # [timer]
    routes: Array
    charges: Array


def build_matcher(listed: MoveSet, negative_edge: bool = False) -> Matcher:
    arcade, names, patterns = listed.arcade, listed.names, by_priority(listed.moves, listed.arcade)
    effects: list[Array] = []
    survives_button: list[bool] = []
    timers, charges = {}, []
    for move in listed.moves:
        for route in move.routes:
            first = len(effects)
            # A timer counts its own frame too. A last direction with no button to wait for lasts just that.
            lives = [window + 1 for window in (*move.windows, 0)]
            for step, digit in enumerate(route):
                effects.append(_effects(move, digit, step, lives[step], arcade))
                survives_button.append(not move.strict or (arcade and step == 0))
            if not route:  # buttons alone: one timer that always runs
                effects.append(np.tile([1, 0, 0], (2 * POSITIONS, 1)))
                survives_button.append(True)
            if move.charge:
                charges.append((first, move.charge, lives[0], accepted_positions(move, route[0], 0)))
            elif len(route) == 1:
                effects[first][[POSITIONS + rival for rival in _rivals(move, route, patterns)], KEEPS] = 0
            timers[move, route] = first, len(effects) - 1
    routes = [
        (
            names.index(move.name),
            (buttons or TURN) | (IN_AIR if move.airborne else ON_GROUND),
            *timers[move, route],
        )
        for move, route, buttons in patterns
    ]
    return Matcher(
        arcade,
        negative_edge,
        chord_window=listed.chord_window * any(move.buttons.bit_count() > 1 for move in listed.moves),
        buttons=len(listed.buttons.names),
        triggers=ANY_BUTTON | TURN * any(not move.buttons for move in listed.moves),
        pad=len(effects) + len(charges),
        effects=np.stack(effects, axis=-1).astype(np.int16, order="C"),
        survives_button=np.array(survives_button, np.int16),
        routes=np.array(routes, np.uint16),
        charges=np.array(charges, np.uint16).reshape(-1, 4),
    )


def _rivals(move: Move, route: str, patterns: list[Pattern]) -> set[int]:
    """Of two moves with one direction and the same button, the later direction ends the earlier's window."""
    return {
        NUMPAD.index(other.route)
        for other in patterns
        if len(other.route) == 1
        and other.route != route
        and other.buttons in move.button_sets
        and other.move.airborne == move.airborne
        and not other.move.charge
    }


def _effects(move: Move, digit: str, step: int, life: int, arcade: bool) -> Array:
    effects = np.zeros((2 * POSITIONS, 3), np.int16)
    effects[:POSITIONS, KEEPS] = 1
    effects[POSITIONS:, KEEPS] = not move.strict
    accepted = np.flatnonzero(accepted_positions(move, digit, step) >> np.arange(POSITIONS) & 1)
    if step > 0:
        effects[POSITIONS + accepted, FOLLOWS] = life
    elif not move.charge:
        effects[POSITIONS + accepted, OPENS] = life
        effects[accepted, OPENS] = life if arcade else 0  # holding restarts it on every frame
    return effects


def memory_sizes(matcher: Matcher) -> list[int]:
    """How many values each column of a memory can take."""
    longest = matcher.effects.max(axis=(0, 1))
    longest[matcher.charges[:, TIMER]] = matcher.charges[:, LIFE]
    sizes = [int(most) + 1 for most in (*longest, *matcher.charges[:, FRAMES])]
    button_sets, outcome = 1 << matcher.buttons, int(matcher.routes[:, MOVE].max()) + 2
    sizes += [POSITIONS, POSITIONS, button_sets] * matcher.arcade
    sizes += [button_sets - 1, *[outcome] * (button_sets // 2)] * (matcher.chord_window > 0)
    return sizes + [matcher.chord_window] * (matcher.chord_window > 1)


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
def _best_route(matcher: Matcher, memory: Array, inputs: int) -> int:
    """The first route that these inputs complete, or the number of routes."""
    routes = matcher.routes
    best = len(routes)
    for index in range(len(routes)):
        trigger = np.int64(routes[index, TRIGGER])
        fits = (trigger & inputs == trigger) & (memory[routes[index, LAST]] > 0)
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
    _stop_waiting(matcher, memory)


@kernel(inline=True)
def _stop_waiting(matcher: Matcher, memory: Array) -> None:
    for column in range(matcher.pad + AWAITED, len(memory)):
        memory[column] = 0


@kernel(inline=True)
def _presses(matcher: Matcher, memory: Array, buttons: int) -> int:
    changed = int(memory[np.uint64(matcher.pad + BUTTONS)]) ^ buttons
    return changed if matcher.negative_edge else changed & buttons


@kernel(inline=True)
def is_waiting(matcher: Matcher, memory: Array) -> bool:
    """Whether a chord has its first button and may yet get the others."""
    return matcher.chord_window > 0 and bool(memory[matcher.pad + AWAITED] != 0)


@kernel(inline=True)
def frames_waited(matcher: Matcher, memory: Array) -> int:
    return int(memory[len(memory) - 1]) if matcher.chord_window > 1 else 0


@kernel
def _await_chord(matcher: Matcher, memory: Array, inputs: int, best: int) -> bool:
    """Starts to wait, if more buttons would make a chord that comes before the route `best`."""
    awaited = 0
    for route in range(best):
        trigger = int(np.int64(matcher.routes[route, TRIGGER]))
        missing = trigger & ~inputs
        if trigger & inputs & ANY_BUTTON and missing <= ANY_BUTTON and memory[matcher.routes[route, LAST]]:
            awaited |= missing
    if not awaited:
        return False
    _stop_waiting(matcher, memory)
    memory[matcher.pad + AWAITED] = awaited
    subset, column = 0, matcher.pad + OUTCOMES
    while True:
        memory[column] = _move_of(matcher, _best_route(matcher, memory, inputs | subset)) + 1
        if subset == awaited:
            return True
        subset, column = (subset - awaited) & awaited, column + 1  # the next larger subset


@kernel
def _end_wait(matcher: Matcher, memory: Array, elapsed: int, pressed: int) -> int:
    pad = memory[np.uint64(matcher.pad) :]
    awaited, waited = int(np.int64(pad[AWAITED])), frames_waited(matcher, memory) + elapsed
    joined = pressed & awaited if waited <= matcher.chord_window else 0
    pad[BUTTONS] ^= joined  # these presses are spent
    pad[AWAITED] ^= joined
    subset, column, kept, undecided = 0, OUTCOMES, OUTCOMES, False
    while True:  # keeps the outcomes that have every button that joined
        if subset & joined == joined:
            pad[kept] = pad[column]
            undecided |= pad[kept] != pad[OUTCOMES]
            kept += 1
        if subset == awaited:
            break
        subset, column = (subset - awaited) & awaited, column + 1
    if waited < matcher.chord_window and (undecided or not joined) and pressed == joined:
        if matcher.chord_window > 1:
            pad[len(pad) - 1] = waited
        return NO_MOVE
    move = int(pad[OUTCOMES]) - 1
    _stop_waiting(matcher, memory)
    if move != NO_MOVE:
        _use_up_inputs(matcher, memory)
    return move


@kernel(inline=True)
def settle_chord(matcher: Matcher, memory: Array, elapsed: int, buttons: int) -> int:
    """The move that was waiting for a chord, if its wait is over. Call it before `read_pad`."""
    if not is_waiting(matcher, memory):
        return NO_MOVE
    return _end_wait(matcher, memory, elapsed, _presses(matcher, memory, buttons))


@kernel(inline=True)
def read_pad(
    matcher: Matcher, memory: Array, elapsed: int, stick: int, buttons: int, facing_left: bool, place: int
) -> int:
    """Arcade rules: takes the pad `elapsed` frames on, and returns the move that fires.

    The pad may only change if `elapsed` is 0 or 1. `place` is ON_GROUND or IN_AIR.
    """
    pad = memory[np.uint64(matcher.pad) :]
    pressed, entered = _presses(matcher, memory, buttons), stick != pad[STICK]
    direction = facing(stick, facing_left) if entered else int(pad[DIRECTION])
    pad[STICK], pad[DIRECTION], pad[BUTTONS] = stick, direction, buttons
    _run_timers(matcher, memory, elapsed, direction, entered)
    inputs = pressed | TURN * entered | place
    if not inputs & matcher.triggers or (matcher.chord_window and pad[OUTCOMES]):
        return NO_MOVE
    route = _best_route(matcher, memory, inputs)
    move = _move_of(matcher, route)
    if matcher.chord_window and _await_chord(matcher, memory, inputs, route):
        move = NO_MOVE
    if move != NO_MOVE:
        _use_up_inputs(matcher, memory)
    elif pressed:
        _break_strict_moves(matcher, memory)
    return move


@kernel(inline=True)
def wait(matcher: Matcher, memory: Array, frames: int) -> None:
    """Arcade rules, with no chord waiting: lets frames pass with the pad as it is."""
    _run_timers(matcher, memory, frames, memory[matcher.pad + DIRECTION], False)


@kernel(inline=True)
def read_press(
    matcher: Matcher, memory: Array, elapsed: int, stick: int, button: int, facing_left: bool, place: int
) -> int:
    """Press rules: takes a direction, a button or neither, and returns the move that fires."""
    entered = stick != NEUTRAL
    _run_timers(matcher, memory, elapsed, facing(stick, facing_left), entered)
    inputs = button | TURN * entered | place
    if not inputs & matcher.triggers:
        return NO_MOVE
    move = _move_of(matcher, _best_route(matcher, memory, inputs))
    if button:
        _break_strict_moves(matcher, memory)
    return move
