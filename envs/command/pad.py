"""The pad: a stick and two buttons. A stick position is an index into `NUMPAD`, and buttons are bits."""

import re
import reprlib

from pocket_arcade.envs.command.buttons import Buttons

NUMPAD = "512346789"
NEUTRAL = 0
POSITIONS = len(NUMPAD)
# Right and up are positive.
AXES = tuple(((int(digit) - 1) % 3 - 1, (int(digit) - 1) // 3 - 1) for digit in NUMPAD)
MIRRORED = tuple(AXES.index((-across, up)) for across, up in AXES)

PUNCH, KICK = 1, 2
BOTH = PUNCH | KICK
BUTTON_NAMES = ("", "P", "K", "PK")

SOCD_RULES = ("neutral", "last", "forward")

Keys = tuple[frozenset[int], frozenset[int]]  # those held on each axis, as -1 and 1

_PAD = re.compile(r"([1-9]{0,9})(.{0,80})")
_USUAL = Buttons()


def pad_meaning(stick: int, buttons: int, sides: tuple[str, str] = ("LEFT", "RIGHT")) -> str:
    """An action's name, such as "DOWN RIGHT PUNCH"."""
    across, up = AXES[stick]
    words = (
        ("", "UP", "DOWN")[up],
        ("", sides[1], sides[0])[across],
        ("", "PUNCH", "KICK", "PUNCH KICK")[buttons],
    )
    return " ".join(filter(None, words)) or "NOOP"


def pad_keys(stick: int, buttons: int) -> tuple[str, ...]:
    """The keys that hold a pad: WASD, J and K."""
    across, up = AXES[stick]
    return tuple(("", "w", "s")[up] + ("", "d", "a")[across] + ("", "j", "k", "jk")[buttons])


def parse_pad(text: str, buttons: Buttons = _USUAL) -> tuple[Keys, int]:
    """The direction keys and the buttons in a pad such as "3P". Several digits are held together."""
    found = _PAD.fullmatch(text.upper()) if isinstance(text, str) else None
    if found is None or (pressed := buttons.pressed(found[2])) is None:
        raise ValueError(
            f"a pad is a numpad direction, then buttons ({', '.join(buttons.names)}), "
            f'as in "3{buttons.names[0]}"; not {reprlib.repr(text)}'
        )
    held = [AXES[NUMPAD.index(digit)] for digit in found[1]]
    keys = frozenset(across for across, _ in held if across), frozenset(up for _, up in held if up)
    return keys, pressed


class Stick:
    """Turns direction keys into a stick position, settling opposite keys by one of `SOCD_RULES`."""

    def __init__(self, rule: str) -> None:
        self._rule = rule
        self._latest = [0, 0]  # on each axis, the key that went down last
        self._held: Keys = frozenset(), frozenset()

    def position(self, keys: Keys, facing_left: bool) -> int:
        favoured = (-1 if facing_left else 1, 1)
        lean = []
        for axis, held in enumerate(keys):
            if new := held - self._held[axis]:
                self._latest[axis] = sum(new)  # two keys at once cancel
            settled = {"neutral": 0, "last": self._latest[axis], "forward": favoured[axis]}[self._rule]
            lean.append(settled if len(held) == 2 else sum(held))
        self._held = keys
        return AXES.index((lean[0], lean[1]))
