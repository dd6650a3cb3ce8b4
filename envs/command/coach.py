"""Says why an attack was not countered, from what the player entered."""

from collections.abc import Sequence
from typing import NamedTuple

from pocket_arcade.envs.command.notation import Move
from pocket_arcade.envs.command.pad import BUTTON_NAMES, MIRRORED, NEUTRAL, NUMPAD
from pocket_arcade.envs.command.priority import accepted_positions

RECENT_INPUTS = RECENT_FRAMES = 40


class Frame(NamedTuple):
    """What happened on one frame of an attack."""

    impact: int  # frames left: 1 on the last, and 0 or less after it
    direction: int  # facing the attack
    buttons: int
    locked: bool
    fired: str | None = None
    waited: int = 0  # frames since that move's first button, from which it counts
    dropped: bool = False  # the game lost this frame's input


class Input(NamedTuple):
    step: str  # a numpad digit or a button
    frame: int
    until: int  # the last frame held
    locked: bool


class Attempt(NamedTuple):
    """A way to read some inputs as the first steps of a move."""

    faults: tuple[str, ...]
    last: int  # the input that filled the latest step


def frame_count(count: int) -> str:
    return f"{count} frame{'s' * (count != 1)}"


def explain_miss(frames: Sequence[Frame], counter: Move, window: int, arcade: bool) -> str:
    """`frames` run from when the attack showed itself, and may go a little past its impact."""
    unlucky = any(frame.dropped for frame in frames if 0 < frame.impact <= RECENT_FRAMES)
    return _reason(frames, counter, window, arcade) + " (the game dropped an input)" * unlucky


def _reason(frames: Sequence[Frame], counter: Move, window: int, arcade: bool) -> str:
    inputs = _inputs(frames, arcade)[-RECENT_INPUTS:]
    entered, attempt, steps = _best_attempt(inputs, counter)
    fired = [
        (index, frame)
        for index, frame in enumerate(frames)
        if frame.fired and frame.impact + frame.waited > 0
    ]
    if fired and (attempt is None or entered < len(steps) or inputs[attempt.last].frame <= fired[-1][0]):
        frame = fired[-1][1]
        if frame.fired != counter.name:
            return f"{frame.fired} came out, not {counter.name}"
        return f"{counter.name} fired {frame_count(frame.impact + frame.waited - window)} early"
    mirrored = _inputs([frame._replace(direction=MIRRORED[frame.direction]) for frame in frames], arcade)
    if entered < len(steps) and _best_attempt(mirrored[-RECENT_INPUTS:], counter)[0] == len(steps):
        return f"{counter.notation} was entered facing the wrong way"
    if attempt is None:
        return f"{counter.notation} was never started"
    if attempt.faults:
        return attempt.faults[0]
    if entered < len(steps):
        return f"{steps[entered]} never came after {steps[entered - 1]}"
    late = 1 - frames[inputs[attempt.last].frame].impact
    if late > 0:
        return f"{counter.name} came {frame_count(late)} after the window closed"
    return f"{steps[0]} was entered before you turned round" if arcade else f"{counter.name} did not come out"


def _inputs(frames: Sequence[Frame], arcade: bool) -> list[Input]:
    inputs: list[Input] = []
    stick_input, held = -1, Frame(0, -1, 0, False)
    for index, frame in enumerate(frames):
        if arcade and frame.direction == held.direction:
            inputs[stick_input] = inputs[stick_input]._replace(until=index)
        elif arcade or frame.direction != NEUTRAL:
            stick_input = len(inputs)
            inputs.append(Input(NUMPAD[frame.direction], index, index, frame.locked))
        pressed = frame.buttons & ~held.buttons if arcade else frame.buttons
        inputs += [Input(letter, index, index, frame.locked) for letter in BUTTON_NAMES[pressed]]
        if arcade and not frame.locked:  # a direction held past the lock counts
            inputs[stick_input] = inputs[stick_input]._replace(locked=False)
        held = frame
    return inputs


def _best_attempt(inputs: list[Input], move: Move) -> tuple[int, Attempt | None, list[str]]:
    """The reading that gets furthest, with the fewest faults and latest: its steps entered, and all steps."""
    best: tuple[int, Attempt | None, list[str]] = 0, None, move.steps(move.routes[0])
    for route in move.routes:
        steps = move.steps(route)
        attempts = _first_steps(inputs, move, steps[0])
        for entered in range(1, len(steps) + 1):
            if attempts and entered > best[0]:
                best = entered, min(attempts, key=lambda attempt: (len(attempt.faults), -attempt.last)), steps
            if entered < len(steps):
                attempts = _extend(attempts, inputs, move, steps, entered)
    return best


def _first_steps(inputs: list[Input], move: Move, step: str) -> list[Attempt]:
    attempts, charged_from = [], None
    for index, given in enumerate(inputs):
        faults = _lock_fault(given)
        if not move.charge:
            attempts += [Attempt(faults, index)] * (given.step in step)
        elif _fills(given, move, step, 0):
            charged_from = given.frame if charged_from is None else charged_from
            short = move.charge - (given.until + 1 - charged_from)
            faults += (f"the charge on {step} was {frame_count(short)} short",) * (short > 0)
            attempts.append(Attempt(faults, index))
        elif given.step.isdigit():
            charged_from = None
    return attempts


def _fills(given: Input, move: Move, wanted: str, step: int) -> bool:
    if not (given.step.isdigit() and wanted.isdigit()):
        return given.step in wanted
    return bool(accepted_positions(move, wanted, step) >> NUMPAD.index(given.step) & 1)


def _lock_fault(given: Input) -> tuple[str, ...]:
    return (f"{given.step} came while the last move still locked you",) * given.locked


def _extend(
    attempts: list[Attempt], inputs: list[Input], move: Move, steps: list[str], step: int
) -> list[Attempt]:
    extended = []
    for index, given in enumerate(inputs):
        if not _fills(given, move, steps[step], step):
            continue
        options = []
        for attempt in attempts:
            if attempt.last >= index:
                continue
            earlier, faults = inputs[attempt.last], attempt.faults + _lock_fault(given)
            if move.strict and index > attempt.last + 1:
                faults += (f"a stray {inputs[attempt.last + 1].step} came before {steps[step]}",)
            late = given.frame - (earlier.until if step == 1 else earlier.frame) - move.windows[step - 1]
            faults += (f"{steps[step]} came {frame_count(late)} late",) * (late > 0)
            if len(steps[step]) > 1 and not _is_chord(inputs, given):
                faults += ("P and K must land at most a frame apart",)
            options.append(Attempt(faults, index))
        if options:
            extended.append(min(reversed(options), key=lambda option: len(option.faults)))
    return extended


def _is_chord(inputs: list[Input], button: Input) -> bool:
    return {"P", "K"} <= {given.step for given in inputs if abs(given.frame - button.frame) <= 1}
