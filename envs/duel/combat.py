"""One frame of a fight, in integers.

A fighter is a row of int16, in coordinates of its own: x grows toward the side on which its opponent began.
So the opponent stands at minus its own x, and both fighters run the very same code. Each phase reads both
rows before it changes what the other reads, which makes the game exactly fair.
"""

from typing import Any

import numpy as np

from pocket_arcade.envs.command.matcher import IN_AIR, NO_MOVE, ON_GROUND, read_pad, wait
from pocket_arcade.envs.command.pad import AXES, POSITIONS
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.frame_data import HIGH_GUARD, LOW_GUARD, MAX_SPEED, THROW, Body, Tables
from pocket_arcade.envs.jit.kernel import kernel

# The columns that the opponent can see. FRAME counts up in a move, and down in any other timed action.
X, Y, SPEED_X, SPEED_Y, FACING, HEALTH, ACTION, FRAME = range(8)
CROUCHING, CONNECTED, FREEZE, PROTECTED, SHOT, SHOT_X, SHOT_Y, SHOT_WAY, VISIBLE = range(8, 17)
# Those that it cannot: the pad, the move that the latest pad asked for, and the move that waits to start.
# SHOT, COMMAND and QUEUED hold a move plus one, so that 0 is none. The recogniser's memory follows.
PAD, COMMAND, QUEUED, QUEUED_FRAMES, COLUMNS = range(VISIBLE, VISIBLE + 5)

ACTION_NAMES = "free", "takeoff", "jump", "landing", "block stun", "hit stun", "falling", "down"
FREE, TAKEOFF, JUMP, LANDING, BLOCK_STUN, HIT_STUN, FALLING, DOWN, FIRST_MOVE = range(9)

# What an attack does on a frame.
MISSES, IS_BLOCKED, HITS = range(3)

FORWARD = np.array([across for across, _ in AXES] * 4, np.int8)  # [pad]
UPWARD = np.array([up for _, up in AXES] * 4, np.int8)
CEILING = 10_000
LAUNCH_SPEED = 54  # upward, of a fighter who is knocked down
TUCK = 200  # in the air, a body is this much shorter at each end
LIMB_MARGIN = 120  # an attack's limb can be hit, but for this much at its tip
PUSH_HEIGHT, MAX_SHOVE = 700, 110  # bodies closer in height than this push each other, so fast at most
CORNER = 100  # against a fighter this near the wall, the attacker takes the push-back


@kernel(inline=True)
def move_of(tables: Tables, fighter: Array) -> Any:
    """The row of the move that a fighter is performing."""
    return tables.moves[np.uint64(fighter[ACTION] - FIRST_MOVE)]


@kernel(inline=True)
def gap(fighter: Array, other: Array) -> int:
    """How far ahead of a fighter the other one is."""
    return int(-(fighter[X] + other[X]) * fighter[FACING])


@kernel(inline=True)
def give_pad(tables: Tables, fighter: Array, pad: int, command: int) -> None:
    fighter[PAD], fighter[COMMAND] = pad, command
    if command:
        fighter[QUEUED], fighter[QUEUED_FRAMES] = command, tables.body.input_buffer


@kernel(inline=True)
def press(tables: Tables, fighter: Array, pad: int, frames: int) -> None:
    """Reads a pad that is held for some frames. A motion comes before a normal move."""
    buttons, stick, airborne = pad // POSITIONS, pad % POSITIONS, fighter[Y] > 0
    pressed = buttons & ~(fighter[PAD] // POSITIONS)
    memory = fighter[COLUMNS:]
    motion = read_pad(tables.matcher, memory, 1, stick, buttons, False, IN_AIR if airborne else ON_GROUND)
    wait(tables.matcher, memory, frames - 1)
    normal = tables.normals[np.uint64(airborne), np.uint64(stick + POSITIONS * pressed)]
    give_pad(tables, fighter, pad, (normal if motion == NO_MOVE else tables.specials[motion]) + 1)


@kernel(inline=True)
def _begin(fighter: Array, action: int, frames: int) -> None:
    fighter[ACTION], fighter[FRAME], fighter[CONNECTED] = action, frames, 0


@kernel(inline=True)
def _start_queued_move(tables: Tables, fighter: Array) -> None:
    move, action = tables.moves[np.uint64(fighter[QUEUED] - 1)], fighter[ACTION]
    if action >= FIRST_MOVE:
        current = move_of(tables, fighter)
        in_time = fighter[FRAME] < current.startup + current.active + current.recovery // 3
        allowed = move.special and current.cancel and fighter[CONNECTED] and in_time
    else:
        allowed = action in (FREE, JUMP)
    if allowed and not (move.projectile and fighter[SHOT]):
        _begin(fighter, FIRST_MOVE + fighter[QUEUED] - 1, 0)
        fighter[CROUCHING], fighter[PROTECTED], fighter[QUEUED_FRAMES] = move.crouching, 0, 1
        if action == FREE:
            fighter[SPEED_X] = 0
    fighter[QUEUED_FRAMES] -= 1
    if not fighter[QUEUED_FRAMES]:
        fighter[QUEUED] = 0


@kernel(inline=True)
def _continue_move(tables: Tables, fighter: Array) -> None:
    move = move_of(tables, fighter)
    frame, recovers_at = fighter[FRAME] + 1, move.startup + move.active
    if move.lift and fighter[Y]:
        frame = min(frame, recovers_at)
    fighter[FRAME] = frame
    if frame >= recovers_at + move.recovery:
        _begin(fighter, JUMP if fighter[Y] else FREE, 0)
    elif move.projectile:
        if frame == move.startup:
            fighter[SHOT], fighter[SHOT_WAY] = fighter[ACTION] - FIRST_MOVE + 1, fighter[FACING]
            fighter[SHOT_X], fighter[SHOT_Y] = fighter[X], fighter[Y]
    elif frame >= move.startup:
        if frame == move.startup and move.lift:
            fighter[SPEED_Y] = move.lift
        if move.speed and frame <= recovers_at:
            fighter[SPEED_X] = move.speed * fighter[FACING] * (frame < recovers_at and not fighter[CONNECTED])


@kernel(inline=True)
def _count_down(body: Body, fighter: Array) -> None:
    action, pad = fighter[ACTION], np.uint64(fighter[PAD])
    fighter[FRAME] -= 1
    if action == BLOCK_STUN:
        fighter[CROUCHING] = UPWARD[pad] < 0
    if fighter[FRAME] > 0:
        return
    _begin(fighter, JUMP if action == TAKEOFF else FREE, 0)
    if action == TAKEOFF:
        fighter[SPEED_X], fighter[SPEED_Y] = (
            FORWARD[pad] * fighter[FACING] * body.jump_forward_speed,
            body.jump_speed,
        )
        fighter[QUEUED] = fighter[QUEUED_FRAMES] = 0  # it was asked for on the ground
    elif action != LANDING:
        fighter[PROTECTED] = body.throw_protection


@kernel(inline=True)
def _walk(body: Body, fighter: Array) -> None:
    forward, upward = FORWARD[np.uint64(fighter[PAD])], UPWARD[np.uint64(fighter[PAD])]
    speed = body.forward_speed if forward > 0 else body.back_speed
    fighter[SPEED_X], fighter[CROUCHING] = forward * fighter[FACING] * speed * (upward == 0), upward < 0
    if upward > 0:
        _begin(fighter, TAKEOFF, body.takeoff)


@kernel(inline=True)
def _travel(tables: Tables, fighter: Array) -> None:
    body, speed = tables.body, fighter[SPEED_X]
    fighter[X] = min(max(fighter[X] + speed, -body.wall), body.wall)
    if fighter[Y] or fighter[SPEED_Y]:
        fighter[Y] = min(fighter[Y] + fighter[SPEED_Y], CEILING)
        fighter[SPEED_Y] = max(fighter[SPEED_Y] - body.gravity, -MAX_SPEED)
        if fighter[Y] <= 0:
            fighter[Y] = fighter[SPEED_Y] = fighter[SPEED_X] = 0
            if fighter[ACTION] == FALLING:
                _begin(fighter, DOWN, body.knockdown)
            elif fighter[ACTION] == JUMP or not move_of(tables, fighter).lift:
                _begin(fighter, LANDING, body.landing)
                fighter[QUEUED] = fighter[QUEUED_FRAMES] = 0  # it was asked for in the air
    elif fighter[ACTION] != FREE:
        fighter[SPEED_X] = speed - min(max(speed, -body.friction), body.friction)


@kernel(inline=True)
def _act(tables: Tables, fighter: Array, side: int) -> None:
    if fighter[SHOT]:
        shot = tables.moves[np.uint64(fighter[SHOT] - 1)]
        fighter[SHOT_X] += fighter[SHOT_WAY] * shot.speed
        if abs(fighter[SHOT_X]) > tables.body.wall or abs(fighter[SHOT_X] - fighter[X]) > shot.range:
            _end_shot(fighter)
    if fighter[FREEZE]:
        fighter[FREEZE] -= 1
        return
    fighter[PROTECTED] = max(fighter[PROTECTED] - 1, 0)
    action = fighter[ACTION]
    if action >= FIRST_MOVE:
        _continue_move(tables, fighter)
    elif action != FREE and action != JUMP and action != FALLING:
        _count_down(tables.body, fighter)
    if fighter[ACTION] == FREE and side:
        fighter[FACING] = side
    if fighter[QUEUED]:
        _start_queued_move(tables, fighter)
    if fighter[ACTION] == FREE:
        _walk(tables.body, fighter)
    _travel(tables, fighter)


@kernel(inline=True)
def _end_shot(fighter: Array) -> None:
    fighter[SHOT] = fighter[SHOT_X] = fighter[SHOT_Y] = fighter[SHOT_WAY] = 0


@kernel(inline=True)
def _separate(body: Body, first: Array, second: Array) -> None:
    distance = -(first[X] + second[X])
    overlap = 2 * body.width - abs(distance)
    if overlap <= 0 or abs(first[Y] - second[Y]) >= PUSH_HEIGHT:
        return
    side = 1 if (distance if distance else first[FACING] + second[FACING]) >= 0 else -1
    shove = min((overlap + 1) // 2, MAX_SHOVE)
    # What a wall keeps one fighter from giving way, the other gives.
    first_room, second_room = body.wall + side * first[X], body.wall + side * second[X]
    first[X] -= side * min(first_room, max(shove, 2 * shove - second_room))
    second[X] -= side * min(second_room, max(shove, 2 * shove - first_room))


Box = tuple[int, int, int, int]  # left, right, bottom and top, in its owner's coordinates


@kernel(inline=True)
def attack_box(move: Any, x: int, y: int, way: int, shorter: int) -> Box:
    near, far = x + way * move.near, x + way * max(move.far - shorter, move.near)
    return min(near, far), max(near, far), y + move.bottom, y + move.top


@kernel(inline=True)
def shot_box(tables: Tables, fighter: Array) -> Box:
    move = tables.moves[np.uint64(fighter[SHOT] - 1)]
    return attack_box(move, fighter[SHOT_X], fighter[SHOT_Y], fighter[SHOT_WAY], 0)


@kernel(inline=True)
def body_box(body: Body, fighter: Array) -> Box:
    tuck = TUCK * (fighter[Y] > 0)
    height = body.crouching_height if fighter[CROUCHING] else body.height
    return fighter[X] - body.width, fighter[X] + body.width, fighter[Y] + tuck, fighter[Y] + height - tuck


@kernel(inline=True)
def _touch(own: Box, other: Box) -> bool:
    return (own[0] < -other[0]) & (-other[1] < own[1]) & (own[2] < other[3]) & (other[2] < own[3])


@kernel(inline=True)
def is_striking(tables: Tables, fighter: Array) -> bool:
    if fighter[ACTION] < FIRST_MOVE or fighter[CONNECTED]:
        return False
    move = move_of(tables, fighter)
    return bool(0 <= fighter[FRAME] - move.startup < move.active and not move.projectile)


@kernel(inline=True)
def is_invulnerable(tables: Tables, fighter: Array) -> bool:
    if fighter[ACTION] < FIRST_MOVE:
        return bool(fighter[ACTION] >= FALLING)
    return bool(fighter[FRAME] < move_of(tables, fighter).invulnerable)


@kernel(inline=True)
def has_limb_out(tables: Tables, fighter: Array) -> bool:
    """From a normal move's first active frame to the middle of its recovery, its limb can be hit."""
    if fighter[ACTION] < FIRST_MOVE:
        return False
    move = move_of(tables, fighter)
    return bool(not move.special and 0 <= fighter[FRAME] - move.startup < move.active + move.recovery // 2)


@kernel(inline=True)
def _outcome(tables: Tables, move: Any, box: Box, victim: Array) -> int:
    action, touches = victim[ACTION], _touch(box, body_box(tables.body, victim))
    if is_invulnerable(tables, victim):
        return MISSES
    if move.guard == THROW:
        safe = victim[Y] or victim[PROTECTED] or action in (BLOCK_STUN, HIT_STUN)
        return HITS if touches and not safe else MISSES
    if action >= FIRST_MOVE:
        own = move_of(tables, victim)
        if move.projectile and own.passes_projectiles and victim[FRAME] < own.startup + own.active:
            return MISSES
        if has_limb_out(tables, victim):
            touches |= _touch(box, attack_box(own, victim[X], victim[Y], victim[FACING], LIMB_MARGIN))
    if not touches:
        return MISSES
    pad = np.uint64(victim[PAD])
    guarding = (action in (FREE, BLOCK_STUN)) and FORWARD[pad] < 0 and UPWARD[pad] <= 0
    wrong_height = move.guard == (HIGH_GUARD if UPWARD[pad] else LOW_GUARD)
    return IS_BLOCKED if guarding and not wrong_height else HITS


@kernel(inline=True)
def _contact(tables: Tables, attacker: Array, victim: Array) -> tuple[int, int]:
    """The outcome of a fighter's attack, else of its projectile; and that move."""
    if is_striking(tables, attacker):
        move = move_of(tables, attacker)
        box = attack_box(move, attacker[X], attacker[Y], attacker[FACING], 0)
        outcome = _outcome(tables, move, box, victim)
        if outcome:
            return outcome, attacker[ACTION] - FIRST_MOVE
    if attacker[SHOT]:
        shot = attacker[SHOT] - 1
        return _outcome(tables, tables.moves[shot], shot_box(tables, attacker), victim), shot
    return MISSES, 0


@kernel(inline=True)
def _deal(tables: Tables, attacker: Array, victim: Array, move: Any) -> int:
    """What contact does to the attacker. Returns the way of the push, in the victim's coordinates."""
    if move.projectile:
        way = attacker[SHOT_WAY]
        _end_shot(attacker)
        return -int(way)
    attacker[CONNECTED], attacker[FREEZE] = 1, tables.body.hit_freeze
    if not attacker[Y]:
        cornered = -attacker[FACING] * victim[X] > tables.body.wall - CORNER
        attacker[SPEED_X] = -attacker[FACING] * move.push * cornered
    return -int(attacker[FACING])


@kernel(inline=True)
def _suffer(body: Body, victim: Array, move: Any, outcome: int, way: int) -> None:
    victim[HEALTH] = max(victim[HEALTH] - (move.damage if outcome == HITS else move.chip), 0)
    victim[SPEED_X], victim[FREEZE] = way * move.push, body.hit_freeze
    if not victim[HEALTH] or (outcome == HITS and (move.knockdown or victim[Y])):
        _begin(victim, FALLING, 0)
        victim[SPEED_Y], victim[CROUCHING] = LAUNCH_SPEED, 0
    else:
        _begin(
            victim,
            HIT_STUN if outcome == HITS else BLOCK_STUN,
            move.hit_stun if outcome == HITS else move.block_stun,
        )
        victim[SPEED_Y] = 0


@kernel(inline=True)
def _resolve(tables: Tables, first: Array, second: Array) -> None:
    if first[SHOT] and second[SHOT] and _touch(shot_box(tables, first), shot_box(tables, second)):
        _end_shot(first)
        _end_shot(second)
    first_outcome, first_index = _contact(tables, first, second)
    second_outcome, second_index = _contact(tables, second, first)
    first_move, second_move = tables.moves[first_index], tables.moves[second_index]
    if first_outcome and second_outcome:  # a throw loses to any hit, and two throws break each other
        if first_move.guard == THROW and second_move.guard == THROW:
            for fighter, move in ((first, second_move), (second, first_move)):
                _begin(fighter, BLOCK_STUN, move.recovery)
                fighter[SPEED_X] = -fighter[FACING] * move.push
        first_outcome *= first_move.guard != THROW
        second_outcome *= second_move.guard != THROW
    second_way = _deal(tables, first, second, first_move) if first_outcome else 0
    first_way = _deal(tables, second, first, second_move) if second_outcome else 0
    if first_outcome:
        _suffer(tables.body, second, first_move, first_outcome, second_way)
    if second_outcome:
        _suffer(tables.body, first, second_move, second_outcome, first_way)


@kernel(inline=True)
def run_frame(tables: Tables, pair: Array) -> None:
    """Moves two fighters on, with the pads that they hold. After a knock-out nothing hits."""
    first, second = pair[0], pair[1]
    distance = -(first[X] + second[X])
    side = int(distance > 0) - int(distance < 0)
    _act(tables, first, side)
    _act(tables, second, side)
    _separate(tables.body, first, second)
    threat = first[SHOT] or second[SHOT] or is_striking(tables, first) or is_striking(tables, second)
    if threat and first[HEALTH] and second[HEALTH]:
        _resolve(tables, first, second)
