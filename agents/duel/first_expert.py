"""The expert of release 0.2.0. Games that were recorded against it replay only if it stays as it is.

It is a Monte Carlo search over short plans, with the real rules.
It knows what a player knows: its own present and past, and the opponent as it was `delay` frames ago. From
there it guesses the hidden frames, and prefers guesses that explain what has happened to itself. Then it
plays each plan against each guess. In a guess one of the scripts moves the opponent, whoever really does.
"""

from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.policies.base import AnyEnv, Expert
from pocket_arcade.agents.policies.expert_agent import ExpertAgent
from pocket_arcade.envs.command.pad import POSITIONS
from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.rng import random_below
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import (
    ACTION,
    BLOCK_STUN,
    COLUMNS,
    COMMAND,
    CROUCHING,
    DOWN,
    FACING,
    FALLING,
    FRAME,
    FREE,
    HEALTH,
    PAD,
    VISIBLE,
    X,
    Y,
    gap,
    give_pad,
    press,
    run_frame,
)
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.frame_data import Tables
from pocket_arcade.envs.duel.rules import Rounds, Rules, frames_left, shown_slot
from pocket_arcade.envs.duel.scripts import (
    FRAMES_PER_PAD,
    HELD,
    KIND,
    MEMORY,
    MIX,
    PLAN,
    is_jumping_in,
    pad_number,
    script_action,
)
from pocket_arcade.envs.jit.kernel import kernel, pinned

GUESSES, TRIES = 16, 4
# In pads. Past the horizon, a play-out goes on while the expert is open to a punishment.
HORIZON, LONGEST = 12, 26
# After its last pad, a plan blocks. Of equal plans the earliest is taken.
MOVEMENTS = "", "4 4", "6", "6 6 6"
ATTACKS = "5P", "2P", "5K", "2K", "5PK", "2 3 6P", "6 2 3P", "2 1 4K", "2K 3 6P", "5 2K 3 6P"
APPROACHES = "6 6 5PK", "6 6 2K 3 6P", "9 9 5 5 5 5 5 5K 5 5 5 2K", "8 8 5 5 5 5 5 5K"
GROUND_PLANS = *MOVEMENTS, *ATTACKS, *APPROACHES
AIR_PLANS = "", "5K", "5P", "5 5K", "5 5 5 5K"
# These are tried only where they finish a motion that has been begun.
ENDINGS = "3 6P", "6P", "2 3P", "3P", "1 4K", "4K"
ON_GROUND, IN_AIR, ENDING = range(3)
BLOCK, BLOCK_HIGH, BLOCK_LOW = -1, pad_number("4"), pad_number("1")
MOTION_FRAMES = 16  # no input matters to a fighter who lies down for longer
# Worths, in health. Damage is discounted per pad, so that the expert does not put off a hit.
KNOCK_OUT, KNOCKDOWN, DISCOUNT = 300.0, 15.0, 0.98
PER_UNIT_OF_ROOM, PER_UNIT_TOO_FAR, FIGHTING_RANGE = 0.004, 0.02, 1300


class Search(NamedTuple):
    plans: Array  # [plan, step]: a pad or BLOCK
    kinds: Array  # [plan]
    # Scratch arrays.
    guesses: Array  # [guess, player, column]
    scripts: Array  # [guess]: the memory of the script that moves the opponent
    pair: Array
    script: Array
    trail: Array  # [step, player, column]: what the players see of each other
    rng: Array


@kernel(inline=True)
def _copy(source: Array, target: Array, columns: int) -> None:
    for column in range(columns):
        target[column] = source[column]


@kernel
def _run(tables: Tables, pair: Array, frames: int) -> None:
    for _ in range(frames):
        run_frame(tables, pair)


@kernel
def _press(tables: Tables, fighter: Array, pad: int, frames: int) -> None:
    press(tables, fighter, pad, frames)


@kernel
def _move_opponent(tables: Tables, search: Search, seen: Array, frames: int) -> None:
    other = search.pair[1]
    _press(tables, other, script_action(tables, frames, other, seen, search.script, search.rng, 0), frames)


@kernel
def _guess_hidden_frames(rules: Rules, state: Rounds, world: int, search: Search) -> int:
    """Leaves a guess in `search.pair`. Returns how many of the expert's own columns it got wrong."""
    tables, pair, slots = rules.tables, search.pair, state.past.shape[1]
    shown, own = state.past[world, shown_slot(state, world, 0)], state.fighters[world, 0]
    for column in range(pair.shape[1]):
        pair[1, column] = shown[1, column] if column < VISIBLE else 0
    pair[1, PAD] = BLOCK_LOW * pair[1, CROUCHING]
    _copy(shown[0], pair[0], COLUMNS)
    search.script[PLAN] = search.script[HELD] = 0
    for later in range(max(slots - state.episodes.steps[world], 0), slots):
        if later:
            then = state.past[world, shown_slot(state, world, later), 0]
            give_pad(tables, pair[0], then[PAD], then[COMMAND])
            _move_opponent(tables, search, shown[0], rules.frames_per_step)
        _run(tables, pair, rules.frames_per_step if later else rules.delay % rules.frames_per_step)
    wrong = 0
    for column in range(VISIBLE):
        wrong += pair[0, column] != own[column]
    _copy(own, pair[0], len(own))
    return wrong


@kernel
def _draw_guesses(rules: Rules, state: Rounds, world: int, search: Search) -> None:
    for guess in range(GUESSES):
        fewest = VISIBLE + 1
        for attempt in range(TRIES):
            search.script[KIND] = random_below(search.rng, 0, MIX) if attempt else guess % MIX
            wrong = _guess_hidden_frames(rules, state, world, search)
            if wrong < fewest:
                fewest = wrong
                _copy(search.script, search.scripts[guess], MEMORY)
                for player in range(2):
                    _copy(search.pair[player], search.guesses[guess, player], search.pair.shape[1])
            if not wrong:
                break


@kernel(inline=True)
def _pad(planned: int, own: Array, seen: Array) -> int:
    return planned if planned != BLOCK else BLOCK_HIGH if is_jumping_in(own, seen) else BLOCK_LOW


@kernel(inline=True)
def _is_open(fighter: Array) -> bool:
    """Whether it can be hit, and cannot block."""
    return fighter[ACTION] not in (FREE, BLOCK_STUN, FALLING, DOWN)


@kernel(inline=True)
def _standing(fighter: Array) -> float:
    down = fighter[ACTION] == FALLING or fighter[ACTION] == DOWN
    room = fighter[X] * fighter[FACING]
    return float(PER_UNIT_OF_ROOM * room - KNOCKDOWN * down - KNOCK_OUT * (fighter[HEALTH] == 0))


@kernel
def _play_out(rules: Rules, search: Search, plan: Array, frames: int, clock: int) -> float:
    """The worth of a plan against the guess in `search.pair`."""
    tables, pair, trail = rules.tables, search.pair, search.trail
    own, other, lag = pair[0], pair[1], len(trail) - LONGEST - 1
    first_lead = lead = own[HEALTH] - other[HEALTH]
    worth, weight = 0.0, 1.0
    for step in range(min(LONGEST, -(-clock // frames))):
        if step >= HORIZON and not _is_open(own):
            break
        for player in range(2):
            _copy(pair[player], trail[step + lag, player], VISIBLE)
        _move_opponent(tables, search, trail[step, 0], frames)
        _press(tables, own, _pad(plan[step], own, trail[step, 1]), frames)
        _run(tables, pair, frames)
        worth += weight * (own[HEALTH] - other[HEALTH] - lead)
        lead, weight = own[HEALTH] - other[HEALTH], weight * DISCOUNT
        if not (own[HEALTH] and other[HEALTH]):
            break
    worth += _standing(own) - _standing(other)
    urgency = 1.0 if first_lead <= 0 else 0.25
    return float(worth - urgency * PER_UNIT_TOO_FAR * max(abs(gap(own, other)) - FIGHTING_RANGE, 0))


@kernel
def _applies(tables: Tables, search: Search, own: Array, plan: int, frames: int) -> bool:
    if search.kinds[plan] != ENDING:
        return bool(search.kinds[plan] == (IN_AIR if own[Y] else ON_GROUND))
    trial = search.pair[0]
    _copy(own, trial, len(own))
    for pad in search.plans[plan]:
        _press(tables, trial, pad, frames)
        if pad >= POSITIONS:
            break
    return bool(trial[COMMAND] and tables.moves[trial[COMMAND] - 1].special)


@kernel
def _best_pad(rules: Rules, state: Rounds, world: int, search: Search) -> int:
    own, clock = state.fighters[world, 0], frames_left(state, world)
    if own[ACTION] == FALLING or (own[ACTION] == DOWN and own[FRAME] > MOTION_FRAMES):
        return BLOCK_LOW
    # The seed comes from what it sees, so that equal views get equal answers.
    seed = np.uint64((clock << 16) + own[X] + (1 << 15))
    search.rng[0], frames = seed, max(rules.frames_per_step, FRAMES_PER_PAD)
    _draw_guesses(rules, state, world, search)
    best, best_worth = BLOCK_LOW, -np.inf
    for plan in range(len(search.plans)):
        if not _applies(rules.tables, search, own, plan, frames):
            continue
        worth = 0.0
        for guess in range(GUESSES):
            search.rng[0] = seed + np.uint64(guess + 1 << 32)  # every plan meets the same luck
            _copy(search.scripts[guess], search.script, MEMORY)
            for player in range(2):
                _copy(search.guesses[guess, player], search.pair[player], len(own))
            for step in range(len(search.trail) - LONGEST - 1):
                then = state.past[world, shown_slot(state, world, step * frames // rules.frames_per_step)]
                _copy(then[0], search.trail[step, 0], VISIBLE)
                _copy(search.pair[1] if step else then[1], search.trail[step, 1], VISIBLE)
            worth += _play_out(rules, search, search.plans[plan], frames, clock)
        if worth > best_worth:
            seen = state.past[world, shown_slot(state, world, 0), 1]
            best, best_worth = _pad(search.plans[plan, 0], own, seen), worth
    return best


@kernel
def _choose(rules: Rules, state: Rounds, search: Search, actions: Array) -> None:
    for world in range(len(actions)):
        if not (state.episodes.terminated[world] or state.episodes.truncated[world]):
            actions[world] = _best_pad(rules, state, world, search)


_choose_pinned = pinned(_choose)


class PlanSearch(Expert[Duel, Rounds]):
    def __init__(self, game: Duel) -> None:
        super().__init__(game)
        groups = GROUND_PLANS, AIR_PLANS, ENDINGS
        plans = [[*map(pad_number, plan.split())] for group in groups for plan in group]
        width = game.new_state(1).fighters.shape[2]
        lag = game.rules.delay // max(game.rules.frames_per_step, FRAMES_PER_PAD)
        self._search = Search(
            np.array([plan + [BLOCK] * (LONGEST - len(plan)) for plan in plans], np.int64),
            np.repeat([ON_GROUND, IN_AIR, ENDING], [len(group) for group in groups]),
            guesses=np.zeros((GUESSES, 2, width), np.int16),
            scripts=np.zeros((GUESSES, MEMORY), np.int64),
            pair=np.zeros((2, width), np.int16),
            script=np.zeros(MEMORY, np.int64),
            trail=np.zeros((LONGEST + lag + 1, 2, VISIBLE), np.int16),
            rng=np.zeros(1, np.uint64),
        )

    def actions(self, state: Rounds) -> Array:
        actions = np.zeros(len(state.observation), np.int64)
        _choose_pinned(self.game.rules, state, self._search, actions)
        return actions


class FirstExpert(ExpertAgent):
    def __init__(self, env: AnyEnv, seed: int | None) -> None:
        super().__init__(env)
        self._experts = [PlanSearch(batch.game) for batch in batches_of(env)]
