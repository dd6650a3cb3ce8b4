"""The expert: on every frame, it searches for a way to finish the counter inside the window.

The search runs the game's own matcher on a copy of its memory. So it carries on with a motion that someone
else began, and waits out stale inputs that would make a move of higher priority fire instead.
"""

from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.command.observed import CommandPlayer
from pocket_arcade.envs.command.env import Command
from pocket_arcade.envs.command.matcher import (
    CHARGING,
    DIRECTION,
    FIRST,
    FRAMES,
    LAST,
    MOVE,
    NO_MOVE,
    STICK,
    TIMER,
    TRIGGER,
    Matcher,
    facing,
    is_waiting,
    memory_sizes,
)
from pocket_arcade.envs.command.pad import BOTH, NEUTRAL, NUMPAD, POSITIONS
from pocket_arcade.envs.command.rules import (
    ATTACK,
    COUNTERED,
    FACING_LEFT,
    IMPACT,
    LATEST_IMPACT,
    LOCK,
    SCENE,
    Fights,
    Rules,
    enter,
)
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel, pinned

PACE = 3  # frames a step when there is no hurry: readable, and leaves time to repeat a dropped input
LEAD = 16  # frames of slack, above which a plan can wait
MAX_TRIES = 20_000  # bounds a search for a move that a user's list makes impossible

# What a plan can do on a frame, in the order tried when it is time to act. Before then, holding comes first.
FINISH, ADVANCE, HOLD, RELEASE, CHOICES = range(5)
NO_ACTION = -1


class Goal(NamedTuple):
    """One route of the counter, and when it must fire."""

    move: int
    buttons: int
    first: int  # its timers
    last: int
    charge: int  # its row of `Matcher.charges`, or -1
    facing_left: bool
    impact: int
    window: int


class SearchStack(NamedTuple):
    """The search's stack, with one row a frame."""

    memory: Array
    timer: Array  # of the next direction to enter
    tried: Array
    action: Array


class CommandExpert(CommandPlayer):
    def __init__(self, game: Command) -> None:
        super().__init__(game)
        digits = "".join(route or "5" for move in game.inputs for route in move.routes)
        self._directions = np.array([NUMPAD.index(digit) for digit in digits], np.int64)  # of each timer
        depth, width = LATEST_IMPACT + 3, len(memory_sizes(game.rules.matcher))
        self._plan = SearchStack(np.zeros((depth, width), np.int16), *np.zeros((3, depth), np.int64))

    def actions(self, state: Fights) -> Array:
        if self.game.rules.cue:  # it plays as one who remembers the cue
            recalled = state.observation.copy()
            recalled[:, ATTACK] = self.game.attacks(state)
            state = state._replace(observation=recalled)
        actions = np.zeros(len(state.move), np.int64)
        _choose_pinned(self.game.rules, state, self.game.window, self._directions, self._plan, actions)
        return actions


@kernel(inline=True)
def _charge_left(matcher: Matcher, memory: Array, goal: Goal, timer: int) -> int:
    """How many frames of holding lie between this one and the end of the charge."""
    if goal.charge < 0 or timer > goal.first:
        return 0
    held = memory[len(matcher.survives_button) + goal.charge]
    return max(int(np.int64(matcher.charges[goal.charge, FRAMES]) - held - 1), 0)


@kernel(inline=True)
def _stick_for(matcher: Matcher, memory: Array, goal: Goal, timer: int, direction: int) -> int:
    """The position that enters a direction, or that keeps a first direction going."""
    wanted = facing(direction, goal.facing_left)
    if not matcher.arcade:
        return wanted
    held, read_as = int(memory[matcher.pad + STICK]), memory[matcher.pad + DIRECTION]
    if timer == goal.first:
        counts = 1 << direction if goal.charge < 0 else np.int64(matcher.charges[goal.charge, CHARGING])
        if counts >> read_as & 1:
            return held
    return NEUTRAL if wanted == held else wanted  # the stick must leave a position to enter it again


@kernel(inline=True)
def _pad_for(
    matcher: Matcher, memory: Array, goal: Goal, directions: Array, timer: int, choice: int
) -> tuple[int, int]:
    """The stick and buttons of a choice. The stick is NO_ACTION where it is impossible or a repeat."""
    held = int(memory[matcher.pad + STICK]) if matcher.arcade else NEUTRAL
    onward = held if timer > goal.last else _stick_for(matcher, memory, goal, timer, directions[timer])
    if choice == FINISH:
        possible = goal.buttons != 0 and timer + matcher.arcade > goal.last
        return (onward if possible else NO_ACTION), goal.buttons
    if choice == ADVANCE:
        return (onward if timer <= goal.last else NO_ACTION), 0
    if choice == HOLD:
        return (held if onward != held or timer > goal.last else NO_ACTION), 0
    return (NEUTRAL if NEUTRAL not in (held, onward) else NO_ACTION), 0


@kernel
def _search(matcher: Matcher, goal: Goal, directions: Array, stack: SearchStack) -> int:
    """Depth first from the stack's first row. Returns the first action of a plan that scores."""
    depth = stack.tried[0] = 0
    for _ in range(MAX_TRIES):
        while stack.tried[depth] == CHOICES:
            depth -= 1
            if depth < 0:
                return NO_ACTION
        memory, timer, impact = stack.memory[depth], stack.timer[depth], goal.impact - depth
        charging, to_enter = _charge_left(matcher, memory, goal, timer), goal.last + 1 - timer
        steps_after = to_enter - (goal.buttons == 0)
        early = impact - goal.window > charging + PACE * steps_after and not charging
        choice = (stack.tried[depth] + HOLD * early) % CHOICES
        stack.tried[depth] += 1
        stick, buttons = _pad_for(matcher, memory, goal, directions, timer, choice)
        if stick == NO_ACTION:
            continue
        stack.action[depth] = (
            stick + POSITIONS * buttons if matcher.arcade or not buttons else POSITIONS - 1 + buttons
        )

        after = stack.memory[depth + 1]
        for column in range(len(memory)):
            after[column] = memory[column]
        move, delay = enter(matcher, after, stick, buttons, goal.facing_left)
        if move == goal.move and 1 <= impact + delay <= goal.window:
            return int(stack.action[0])
        if choice <= ADVANCE and timer <= goal.last and after[timer] > max(memory[timer] - 1, 0):
            timer += 1
        needed = _charge_left(matcher, after, goal, timer) + goal.last + 1 - timer
        needed = max(needed + (goal.buttons != 0 and not matcher.arcade), 1)
        on_course = needed < impact and (timer == goal.first or after[timer - 1] > 0)
        if move == NO_MOVE and (on_course or (impact > 0 and is_waiting(matcher, after))):
            depth += 1
            stack.timer[depth], stack.tried[depth] = timer, 0
    return NO_ACTION


@kernel(inline=True)
def _goal(matcher: Matcher, route: Array, scene: Array, window: int) -> Goal:
    first, charge = np.int64(route[FIRST]), -1
    for index in range(len(matcher.charges)):
        if matcher.charges[index, TIMER] == first:
            charge = index
    move, buttons, last = np.int64(route[MOVE]), np.int64(route[TRIGGER]) & BOTH, np.int64(route[LAST])
    facing_left, impact = scene[FACING_LEFT] != 0, np.int64(scene[IMPACT])
    return Goal(int(move), int(buttons), int(first), int(last), charge, facing_left, int(impact), window)


@kernel(inline=True)
def _best_action(
    matcher: Matcher, scene: Array, memory: Array, window: int, directions: Array, stack: SearchStack
) -> int:
    if scene[LOCK] or scene[COUNTERED]:
        return NEUTRAL
    for column in range(len(memory)):
        stack.memory[0, column] = memory[column]
    for to_enter in range(len(directions) + 1):  # whatever is furthest along comes first
        more = False
        for route in matcher.routes:
            if route[MOVE] != scene[ATTACK]:
                continue
            goal = _goal(matcher, route, scene, window)
            charge = 0 if goal.charge < 0 else np.int64(matcher.charges[goal.charge, FRAMES])
            if goal.impact - window > charge + PACE * (goal.last + 1 - goal.first) + LEAD:
                continue
            timer = stack.timer[0] = goal.last + 1 - to_enter
            if timer < goal.first:
                continue
            more |= timer > goal.first
            if timer == goal.first or memory[timer - 1] > 0 or is_waiting(matcher, memory):
                action = _search(matcher, goal, directions, stack)
                if action != NO_ACTION:
                    return action
        if not more:
            break
    return NEUTRAL  # this attack is lost, and a move now could only cost the next


@kernel
def _choose(
    rules: Rules, state: Fights, window: int, directions: Array, stack: SearchStack, actions: Array
) -> None:
    for world in range(len(actions)):
        scene = state.observation[world]
        memory = scene[SCENE:] if rules.history else state.hidden[world]
        actions[world] = _best_action(rules.matcher, scene, memory, window, directions, stack)


_choose_pinned = pinned(_choose)
