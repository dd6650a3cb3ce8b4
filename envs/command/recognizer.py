"""The recogniser, for use in any fighting game."""

import reprlib
from collections import deque
from collections.abc import Sequence
from numbers import Integral

import numpy as np

from pocket_arcade.envs.command import matcher
from pocket_arcade.envs.command.matcher import IN_AIR, NO_MOVE, ON_GROUND, Matcher
from pocket_arcade.envs.command.movelist import MoveList, read_moves
from pocket_arcade.envs.command.notation import MAX_CHARGE, MAX_WINDOW, RULE_SETS
from pocket_arcade.envs.command.pad import NEUTRAL, NUMPAD, SOCD_RULES, Stick, parse_pad
from pocket_arcade.envs.core.options import choice, flag
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel, pinned

_FACINGS = "right", "left"
_LONG_AGO = MAX_CHARGE + MAX_WINDOW + 2  # any longer gap has the same effect


@kernel
def _read(
    rules: Matcher, memory: Array, elapsed: int, stick: int, buttons: int, facing_left: bool, place: int
) -> tuple[int, int, int]:
    """The move that was waiting for a chord, the frames that it had waited, and the move that fires."""
    if not rules.arcade:
        return NO_MOVE, 0, matcher.read_press(rules, memory, elapsed, stick, buttons, facing_left, place)
    frames = matcher.frames_waited(rules, memory)
    waited = matcher.settle_chord(rules, memory, elapsed, buttons)
    return waited, frames, matcher.read_pad(rules, memory, elapsed, stick, buttons, facing_left, place)


_read_pinned = pinned(_read)


class Recognizer:
    """Finds special moves in a stream of inputs, on frame numbers that the caller gives.

    `moves` maps names to numpad notation, or is the path of a TOML move list. `buttons` names the pad's
    buttons, in place of the list's own. The rest need arcade rules: `chord_window` is how many frames apart
    a chord's buttons may land, `negative_edge` makes a release count as a press, and `socd` settles opposite
    keys held together: "neutral", "last" (the later key wins) or "forward" (forward and up win).
    """

    def __init__(
        self,
        moves: MoveList,
        rules: str = "press",
        *,
        negative_edge: bool = False,
        socd: str = "neutral",
        buttons: Sequence[str] | None = None,
        chord_window: int | None = None,
    ) -> None:
        arcade = choice("rules", rules, RULE_SETS) == "arcade"
        self._socd = choice("socd", socd, SOCD_RULES)
        if flag("negative_edge", negative_edge) and not arcade:
            raise ValueError('press rules have no releases, so negative_edge needs rules="arcade"')
        listed = read_moves(moves, arcade, buttons=buttons, chord_window=chord_window)
        self._names, self._buttons = listed.names, listed.buttons
        self._matcher = matcher.build_matcher(listed, bool(negative_edge))
        self.reset()

    def reset(self) -> None:
        """Forgets all inputs, and lets frame numbers start again."""
        self.fired_at: int | None = None  # the frame from which the move last returned counts
        self._memory = np.zeros(len(matcher.memory_sizes(self._matcher)), np.int16)
        self._stick = Stick(self._socd)
        self._frame: int | None = None
        self._pad = NEUTRAL, 0
        self._fired: deque[tuple[int, int]] = deque()
        self._advance(0, 0, False, ON_GROUND)  # any compiling happens now, not in the middle of a fight

    def feed(self, frame: int, pad: str, facing: str = "right", airborne: bool = False) -> str | None:
        """Takes a frame's input in screen directions, and returns the name of the move that fires, if any.

        Under press rules `pad` is one direction or button; under arcade rules, the whole pad from now on.
        Moves written with "j." fire only while `airborne`, and the others only while not.
        """
        if isinstance(frame, bool) or not isinstance(frame, Integral):
            raise ValueError(f"frame must be a whole number, not {reprlib.repr(frame)}")
        frame = int(frame)
        if self._frame is not None and frame < self._frame:
            raise ValueError(f"frames must not go backward, but {frame} came after {self._frame}")
        # These run on every frame, so the usual values skip the full checks.
        facing_left = (facing if facing in _FACINGS else choice("facing", facing, _FACINGS)) == "left"
        place = IN_AIR if airborne is not False and flag("airborne", airborne) else ON_GROUND
        keys, buttons = parse_pad(pad, self._buttons)
        if not self._matcher.arcade and pad.upper() not in (*NUMPAD[1:], *self._buttons.names):
            names = " or ".join(self._buttons.names)
            raise ValueError(f"press rules take one of 8 directions, {names}, not {pad!r}")

        elapsed = 1 if self._frame is None else min(frame - self._frame, _LONG_AGO)
        if self._matcher.arcade and elapsed > 1:  # the earlier pad was held until the frame before
            self._advance(frame - 1, elapsed - 1, facing_left, place)
            self._frame, elapsed = frame - 1, 1
        self._pad = self._stick.position(keys, facing_left), buttons
        self._advance(frame, elapsed, facing_left, place)
        self._frame = frame
        if not self._fired:
            return None
        move, self.fired_at = self._fired.popleft()
        return self._names[move]

    def _advance(self, frame: int, elapsed: int, facing_left: bool, place: int) -> None:
        waited, frames, fired = _read_pinned(
            self._matcher, self._memory, elapsed, *self._pad, facing_left, place
        )
        if waited != NO_MOVE:
            assert self._frame is not None
            self._fired.append((waited, self._frame - frames))
        if fired != NO_MOVE:
            self._fired.append((fired, frame))
