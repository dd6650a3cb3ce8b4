"""Plays a round's hidden frames again, with the player's real pads and guessed ones for the opponent."""

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.duel.combat import (
    ACTION,
    COLUMNS,
    COMMAND,
    CROUCHING,
    FACING,
    FREE,
    PAD,
    QUEUED,
    QUEUED_FRAMES,
    SPEED_X,
    VISIBLE,
    give_pad,
    press,
    run_frame,
)
from pocket_arcade.envs.duel.rules import MIRROR, OWN, SEEN, Rounds, Rules, shown_slot
from pocket_arcade.envs.duel.scripts import pad_number
from pocket_arcade.envs.jit.kernel import kernel

BLOCK_LOW, BACK, FORWARD = map(pad_number, "146")


@kernel
def rewind(state: Rounds) -> None:
    """Takes a state that `hide` has left back to the shown frame. The opponent's posture suggests its pad."""
    for world in range(len(state.fighters)):
        own, other = state.fighters[world, 0], state.fighters[world, 1]
        shown = state.past[world, shown_slot(state, world, 0), 0]
        for column in range(COLUMNS):
            own[column] = shown[column]
        pace = other[SPEED_X] * other[FACING] * (other[ACTION] == FREE)
        other[PAD] = BLOCK_LOW if other[CROUCHING] else FORWARD if pace > 0 else BACK if pace < 0 else 0


@kernel
def opponents_view(state: Rounds, observations: Array) -> None:
    """Writes all but the clock. It shows the player's oldest kept frame, as the earlier ones are gone."""
    for world in range(len(observations)):
        row, shown = observations[world], state.past[world, shown_slot(state, world, 0), 0]
        for column in range(VISIBLE):
            row[SEEN + column] = shown[column] * MIRROR[column]
        for column in range(state.fighters.shape[2]):
            row[OWN + column] = state.fighters[world, 1, column]


@kernel
def press_only(rules: Rules, state: Rounds, others: Array) -> None:
    """The opponent enters a pad while no time passes, and starts no move."""
    for world in range(len(others)):
        other = state.fighters[world, 1]
        press(rules.tables, other, others[world], rules.frames_per_step)
        other[COMMAND] = other[QUEUED] = other[QUEUED_FRAMES] = 0


@kernel
def replay_step(rules: Rules, state: Rounds, others: Array, later: int) -> None:
    """Plays the step that will be shown after `later` steps. At 0, it plays the rest of the shown one."""
    frames, unshown = rules.frames_per_step, rules.delay % rules.frames_per_step
    for world in range(len(others)):
        if state.episodes.steps[world] + later < state.past.shape[1]:  # before the round began
            continue
        pair, slot = state.fighters[world], state.past[world, shown_slot(state, world, later)]
        if later:
            give_pad(rules.tables, pair[0], slot[0, PAD], slot[0, COMMAND])
            press(rules.tables, pair[1], others[world], frames)
        for left in range((frames if later else unshown) - 1, -1, -1):
            run_frame(rules.tables, pair)
            if left == unshown:
                for column in range(COLUMNS):
                    slot[1, column] = pair[1, column]
