"""A round: steps of several frames, the late view of the opponent, the clock and the result.

The state is player 0's side of the table. `swap` gives player 1's.
"""

from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.command.matcher import memory_sizes
from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array, Episodes, begin_episode, finish_step, new_episodes
from pocket_arcade.envs.duel.combat import (
    COLUMNS,
    FACING,
    HEALTH,
    PAD,
    SHOT_WAY,
    SHOT_X,
    SPEED_X,
    VISIBLE,
    X,
    press,
    run_frame,
)
from pocket_arcade.envs.duel.frame_data import PADS, Tables
from pocket_arcade.envs.duel.scripts import BITS_PER_PAD, HELD, KIND, MEMORY, MIX, PLAN, script_action
from pocket_arcade.envs.jit.kernel import kernel

# The observation: the frames left, the opponent's visible columns as they were, then the player's whole row.
CLOCK, SEEN, OWN = 0, 1, 1 + VISIBLE
# Turns the opponent's columns into the player's coordinates, or back.
MIRROR = np.array(
    [-1 if column in (X, SPEED_X, FACING, SHOT_X, SHOT_WAY) else 1 for column in range(VISIBLE)], np.int16
)
INPUTS_KEPT = 10


class Rules(NamedTuple):
    tables: Tables
    round_frames: int
    nearest_start: int
    farthest_start: int
    frames_per_step: int
    delay: int
    damage_reward: float
    script: int
    max_steps: int


class Rounds(NamedTuple):
    episodes: Episodes
    observation: Array
    mask: Array
    fighters: Array  # [world, player, column]
    past: Array  # [world, slot, player, column]: a ring of the frames that the next steps will show
    script: Array  # the memory of player 1's script
    inputs: Array  # [world, player]: the latest pads, packed as a plan is, which pictures show


def new_state(rules: Rules, worlds: int) -> Rounds:
    width = COLUMNS + len(memory_sizes(rules.tables.matcher))
    slots = rules.delay // rules.frames_per_step + 1
    return Rounds(
        new_episodes(worlds),
        observation=np.zeros((worlds, OWN + width), np.int16),
        mask=np.ones((worlds, PADS), np.int8),
        fighters=np.zeros((worlds, 2, width), np.int16),
        past=np.zeros((worlds, slots, 2, COLUMNS), np.int16),
        script=np.zeros((worlds, MEMORY), np.int64),
        inputs=np.zeros((worlds, 2), np.int64),
    )


@kernel(inline=True)
def shown_slot(state: Rounds, world: int, later: int) -> int:
    """The slot of `past` that the players see of each other now, or will after `later` steps."""
    return int(np.uint32(state.episodes.steps[world] + later) % np.uint32(state.past.shape[1]))


@kernel(inline=True)
def frames_left(state: Rounds, world: int) -> int:
    return int(np.int64(state.observation[world, CLOCK]))


@kernel(inline=True)
def _remember(pair: Array, slot: Array) -> None:
    for player in range(2):
        for column in range(COLUMNS):
            slot[player, column] = pair[player, column]


@kernel(inline=True)
def _observe(state: Rounds, world: int, clock: int) -> None:
    row, own, seen = (
        state.observation[world],
        state.fighters[world, 0],
        state.past[world, shown_slot(state, world, 0), 1],
    )
    row[CLOCK] = clock
    for column in range(VISIBLE):
        row[SEEN + column] = seen[column] * MIRROR[column]
    rest = row[OWN:]
    for column in range(len(own)):
        rest[column] = own[column]


@kernel(inline=True)
def show_start(state: Rounds, world: int, clock: int) -> None:
    """The fighters have stood as they are for as long as either can see."""
    for slot in range(state.past.shape[1]):
        _remember(state.fighters[world], state.past[world, slot])
    _observe(state, world, clock)


@kernel
def reset(rules: Rules, state: Rounds, which: Array) -> None:
    rng = state.episodes.rng
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_episode(state.episodes, world)
        start = rules.nearest_start + random_below(rng, world, rules.farthest_start - rules.nearest_start + 1)
        drawn, script = random_below(rng, world, MIX), state.script[world]
        script[KIND], script[PLAN], script[HELD] = drawn if rules.script == MIX else rules.script, 0, 0
        for player in range(2):
            fighter = state.fighters[world, player]
            for column in range(len(fighter)):
                fighter[column] = 0
            fighter[X], fighter[FACING], fighter[HEALTH] = -start, 1, rules.tables.body.health
            state.inputs[world, player] = 0
        show_start(state, world, rules.round_frames)


@kernel
def step(rules: Rules, state: Rounds, actions: Array, others: Array, active: Array) -> None:
    """`others` are player 1's actions. If there are none, its script plays."""
    tables, frames = rules.tables, rules.frames_per_step
    shown_after = frames - rules.delay % frames  # the frame of each step that a later step will show
    for world in range(len(active)):
        if not active[world]:
            continue
        pair, shown = state.fighters[world], state.past[world, shown_slot(state, world, 0)]
        if len(others):
            other = others[world]
        else:
            seen = shown[0]
            other = script_action(
                tables, frames, pair[1], seen, state.script[world], state.episodes.rng, world
            )
        for player in range(2):
            pad = other if player else actions[world]
            if pad != pair[player, PAD]:
                older = state.inputs[world, player] & (1 << BITS_PER_PAD * (INPUTS_KEPT - 1)) - 1
                state.inputs[world, player] = older << BITS_PER_PAD | pad + 1
            press(tables, pair[player], pad, frames)

        lead, clock = pair[0, HEALTH] - pair[1, HEALTH], frames_left(state, world)
        for frame in range(1, frames + 1):
            if frame <= clock:
                run_frame(tables, pair)
            if frame == shown_after:
                _remember(pair, shown)  # the slot that this step began by showing is free again
        clock = max(clock - frames, 0)

        new_lead = pair[0, HEALTH] - pair[1, HEALTH]
        over = not (clock and pair[0, HEALTH] and pair[1, HEALTH])
        reward = rules.damage_reward * (new_lead - lead) / tables.body.health
        reward += over * (int(new_lead > 0) - int(new_lead < 0))
        state.episodes.success[world] = over and new_lead > 0
        finish_step(state.episodes, world, reward, over, rules.max_steps)
        _observe(state, world, clock)


@kernel
def swap(state: Rounds, out: Rounds) -> None:
    """Writes each world as player 1 has it."""
    episodes, swapped = state.episodes, out.episodes
    for world in range(len(episodes.steps)):
        swapped.steps[world], swapped.reward[world] = episodes.steps[world], 0.0 - episodes.reward[world]
        swapped.terminated[world], swapped.truncated[world] = (
            episodes.terminated[world],
            episodes.truncated[world],
        )
        pair = state.fighters[world]
        swapped.success[world] = episodes.terminated[world] and pair[1, HEALTH] > pair[0, HEALTH]
        for player in range(2):
            out.inputs[world, player] = state.inputs[world, 1 - player]
            source, target = pair[1 - player], out.fighters[world, player]
            for column in range(len(source)):
                target[column] = source[column]
            for slot in range(state.past.shape[1]):
                source, target = state.past[world, slot, 1 - player], out.past[world, slot, player]
                for column in range(COLUMNS):
                    target[column] = source[column]
        _observe(out, world, frames_left(state, world))


@kernel
def hide(rules: Rules, state: Rounds) -> None:
    """Leaves of the opponent only what the player has seen: it stands as it was shown last, with no plan."""
    for world in range(len(state.observation)):
        other, seen = state.fighters[world, 1], state.past[world, shown_slot(state, world, 0), 1]
        for column in range(len(other)):
            other[column] = seen[column] if column < VISIBLE else 0
        for slot in range(state.past.shape[1]):
            for column in range(COLUMNS):
                state.past[world, slot, 1, column] = other[column]
        drawn, script = random_below(state.episodes.rng, world, MIX), state.script[world]
        script[KIND], script[PLAN], script[HELD] = drawn if rules.script == MIX else rules.script, 0, 0
        state.inputs[world, 1] = 0
