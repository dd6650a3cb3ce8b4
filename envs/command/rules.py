"""The fight: ten attacks, each with one counter that must fire just before impact. One step is one frame."""

from typing import Any, NamedTuple

import numpy as np

from pocket_arcade.envs.command.matcher import (
    BUTTONS,
    NO_MOVE,
    ON_GROUND,
    STICK,
    Matcher,
    build_matcher,
    is_waiting,
    memory_sizes,
    read_pad,
    read_press,
    settle_chord,
)
from pocket_arcade.envs.command.movelist import MoveSet
from pocket_arcade.envs.command.pad import BOTH, KICK, NEUTRAL, POSITIONS, PUNCH
from pocket_arcade.envs.core.rng import random_below, random_unit
from pocket_arcade.envs.core.state import Array, Episodes, begin_episode, finish_step, new_episodes
from pocket_arcade.envs.jit.kernel import kernel

ATTACKS = 10
SOONEST_IMPACT, LATEST_IMPACT = 70, 129
COUNTER_WINDOW = 8
LOCK_FRAMES = 20
LONGEST_CUE = 60

# The observation's first columns. The matcher's memory follows them, unless it is hidden.
ATTACK, FACING_LEFT, IMPACT, COUNTERED, LOCK, LANDED, SCORE, SCENE = range(8)
# Columns of `Fights.story`: the past that pictures act out, which nothing else tells. Times are step counts.
SHOWN_AT, EARLIER_ATTACK, EARLIER_FACING, WINS, LAST_MOVE, FIRED_AT, FIRED_FACING = range(7)
HIDDEN_ATTACK, STORY = 7, 8  # the attack's kind, once its cue has ended
LOG_LENGTH = 16
LOG_ACTIONS = 64  # a log entry is its step count times this, plus the action


class Rules(NamedTuple):
    matcher: Matcher
    kinds: int  # of attack: move k counters kind k
    history: bool
    cue: int  # the frames for which an attack shows its kind, after which it shows `kinds`; 0 is all
    drop_chance: float
    max_steps: int
    pads: Array  # [action]: its stick position and its buttons


class Fights(NamedTuple):
    episodes: Episodes
    observation: Array
    mask: Array
    hidden: Array  # the matcher's memory, where the observation leaves it out
    move: Array  # fired on the latest step, or NO_MOVE
    held: Array  # the latest action that was not dropped
    story: Array
    log: Array  # a ring of the latest inputs, for pictures
    logged: Array


def make_rules(moves: MoveSet, history: bool, cue: int, drop_chance: float, max_steps: int) -> Rules:
    pads = [(stick, buttons) for buttons in range(BOTH + 1) for stick in range(POSITIONS)]
    if not moves.arcade:
        pads = [*pads[:POSITIONS], (NEUTRAL, PUNCH), (NEUTRAL, KICK)]
    return Rules(
        build_matcher(moves), len(moves.names), history, cue, drop_chance, max_steps, np.array(pads, np.uint8)
    )


def observation_sizes(rules: Rules) -> list[int]:
    kinds = rules.kinds + (rules.cue > 0)
    scene = [kinds, 2, LATEST_IMPACT + 1, 2, LOCK_FRAMES + 1, ATTACKS + 1, ATTACKS + 1]
    return scene + memory_sizes(rules.matcher) * rules.history


def observation_type(rules: Rules) -> Any:
    """Stable-Baselines3 adds up a space's sizes in the space's own type, so the sum must fit it."""
    return np.int16 if sum(observation_sizes(rules)) <= np.iinfo(np.int16).max else np.int32


def new_state(rules: Rules, worlds: int) -> Fights:
    small = observation_type(rules)
    return Fights(
        new_episodes(worlds),
        observation=np.zeros((worlds, len(observation_sizes(rules))), small),
        mask=np.ones((worlds, len(rules.pads)), np.int8),
        hidden=np.zeros((worlds, 0 if rules.history else len(memory_sizes(rules.matcher))), small),
        move=np.zeros(worlds, np.int64),
        held=np.zeros(worlds, np.uint8),
        story=np.zeros((worlds, STORY), np.int16),
        log=np.zeros((worlds, LOG_LENGTH), np.int32),
        logged=np.zeros(worlds, np.uint16),
    )


@kernel(inline=True)
def enter(matcher: Matcher, memory: Array, stick: int, buttons: int, facing_left: bool) -> tuple[int, int]:
    """Reads one frame. Returns the move that fires, and how many frames ago its first button came."""
    if not matcher.arcade:
        return read_press(matcher, memory, 1, stick, buttons, facing_left, ON_GROUND), 0
    waited = settle_chord(matcher, memory, 1, buttons)
    if waited != NO_MOVE:
        return waited, 1
    return read_pad(matcher, memory, 1, stick, buttons, facing_left, ON_GROUND), 0


@kernel(inline=True)
def _clear(row: Array) -> None:
    for column in range(len(row)):
        row[column] = 0


@kernel(inline=True)
def _show_attack(rules: Rules, state: Fights, world: int, now: int) -> None:
    scene, story, rng = state.observation[world], state.story[world], state.episodes.rng
    story[SHOWN_AT], story[EARLIER_ATTACK], story[EARLIER_FACING] = now, scene[ATTACK], scene[FACING_LEFT]
    scene[ATTACK] = random_below(rng, world, rules.kinds)
    scene[FACING_LEFT] = random_below(rng, world, 2)
    scene[IMPACT] = SOONEST_IMPACT + random_below(rng, world, LATEST_IMPACT - SOONEST_IMPACT + 1)
    scene[COUNTERED] = 0


@kernel(inline=True)
def _show_cue(rules: Rules, state: Fights, world: int, now: int) -> None:
    scene, story = state.observation[world], state.story[world]
    if now - story[SHOWN_AT] == rules.cue:
        story[HIDDEN_ATTACK], scene[ATTACK] = scene[ATTACK], rules.kinds


@kernel(inline=True)
def _receive(rules: Rules, state: Fights, world: int, action: int, dropped: bool, now: int) -> int:
    """The action as the game gets it. Dropping one leaves no press, or under arcade rules no change."""
    no_input = int(np.int64(state.held[world])) if rules.matcher.arcade else 0
    if dropped:
        action = no_input
    state.held[world] = action
    # Writing always, and counting only real inputs, spares a branch that random play would mispredict.
    state.log[world, state.logged[world] % np.uint16(LOG_LENGTH)] = now * LOG_ACTIONS + action
    state.logged[world] += action != no_input
    return action


@kernel(inline=True)
def _perform(rules: Rules, state: Fights, world: int, move: int, delay: int, window: int, now: int) -> bool:
    """Locks the fighter into a move, and tells whether it counters the attack."""
    scene, story = state.observation[world], state.story[world]
    scene[LOCK] = LOCK_FRAMES - delay
    story[LAST_MOVE], story[FIRED_AT], story[FIRED_FACING] = move, now - delay, scene[FACING_LEFT]
    attack = story[HIDDEN_ATTACK] if scene[ATTACK] == rules.kinds else scene[ATTACK]
    if move != attack or scene[COUNTERED] or not 1 <= scene[IMPACT] + delay <= window:
        return False
    scene[COUNTERED] = 1
    scene[SCORE] += 1
    story[WINS] |= 1 << scene[LANDED]
    return True


@kernel
def reset(rules: Rules, state: Fights, which: Array) -> None:
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_episode(state.episodes, world)
        _clear(state.observation[world])
        _clear(state.hidden[world])
        _clear(state.story[world])
        _clear(state.log[world])
        state.move[world] = state.story[world, LAST_MOVE] = NO_MOVE
        state.held[world] = state.logged[world] = 0
        _show_attack(rules, state, world, 0)


@kernel
def step(rules: Rules, state: Fights, actions: Array, active: Array, window: int) -> None:
    matcher = rules.matcher
    for world in range(len(active)):
        if not active[world]:
            continue
        scene = state.observation[world]
        memory = scene[SCENE:] if rules.history else state.hidden[world]
        now = state.episodes.steps[world] + 1
        action = actions[world]
        if rules.cue and scene[ATTACK] != rules.kinds:
            action = 0  # or a player with no memory could keep the cue in its inputs and its locks
            _show_cue(rules, state, world, now)
        dropped = rules.drop_chance > 0 and random_unit(state.episodes.rng, world) < rules.drop_chance
        pad = rules.pads[np.uint64(_receive(rules, state, world, action, dropped, now))]
        stick, buttons = np.int64(pad[0]), np.int64(pad[1])
        if dropped and matcher.arcade:  # the pad stays as the observation has it: neutral after a lock
            stick, buttons = np.int64(memory[matcher.pad + STICK]), np.int64(memory[matcher.pad + BUTTONS])

        move, scored = NO_MOVE, False
        if scene[LOCK]:
            scene[LOCK] -= 1
        else:
            move, delay = enter(matcher, memory, int(stick), int(buttons), scene[FACING_LEFT] != 0)
            if move != NO_MOVE:
                scored = _perform(rules, state, world, move, delay, window, now)
                _clear(memory)
        if matcher.arcade:  # a button that goes down during the lock is no press once it ends
            memory[np.uint64(matcher.pad + BUTTONS)] = buttons
        state.move[world] = move

        if scene[IMPACT] > 1 or (scene[IMPACT] == 1 and is_waiting(matcher, memory)):
            scene[IMPACT] -= 1  # a chord begun on the last frame holds the impact back for one more
        else:
            scene[IMPACT] = 0
            scene[LANDED] += 1
            if scene[LANDED] < ATTACKS:
                _show_attack(rules, state, world, now)
            else:
                state.episodes.success[world] = scene[SCORE] == ATTACKS
        finish_step(state.episodes, world, 1.0 * scored, scene[LANDED] == ATTACKS, rules.max_steps)
