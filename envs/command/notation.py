"""The notation of fighting games: turns "236P" or "QCF+P" into the steps, windows and rank of a move."""

import re
import reprlib
import unicodedata
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

from pocket_arcade.envs.command.buttons import USUAL_BUTTONS, Buttons
from pocket_arcade.envs.core.options import whole_number

RULE_SETS = ("press", "arcade")
PRESS_WINDOW, ARCADE_WINDOW, DRAGON_WINDOW = 7, 11, 7
CHARGE_FRAMES = 45
MAX_WINDOW, MAX_CHARGE, MAX_DIRECTIONS, MAX_CHARACTERS = 120, 600, 16, 100

MOTIONS = {"QCF": "236", "QCB": "214", "HCF": "41236", "HCB": "63214", "RDP": "421", "DP": "623"}
STANCES = {"CR.": ("2", "1", "3"), "ST.": ("5", "4", "6")}
AIR = "j."
_ARROWS = str.maketrans("↙↓↘←→↖↑↗⬇⬅➡⮕⬆⬋⬊⬉⬈\ufe0f\ufe0e", "12346789246681379  ")
_AIR_TOO = re.compile(r"\(\s*air\s+ok\s*\)\s*$", re.IGNORECASE)
_OR = re.compile(r"/|\sor\s", re.IGNORECASE)


def _arcs(circle: str, length: int) -> tuple[str, ...]:
    """Every stretch of a circle, from any start and either way round."""
    ways = circle * 2, circle[::-1] * 2
    return tuple(way[start : start + length] for way in ways for start in range(len(circle)))


_CIRCLES = {"360": _arcs("6248", 4), "720": tuple(route * 2 for route in _arcs("6248", 4))}
_HALF_CIRCLES = _arcs("63214789", 5)


class Rank(IntEnum):
    """Under arcade rules, the lowest of the matching moves fires."""

    DOUBLE_OR_CIRCLE = 0
    HALF_CIRCLE = 1
    DRAGON = 2
    OTHER = 3


class Move(NamedTuple):
    """One input of a move. A move with alternative inputs is several of these, with one name."""

    name: str
    notation: str
    routes: tuple[str, ...]  # the directions to enter, as numpad digits; a circle or a stance has several
    button_sets: tuple[int, ...]  # any one of them completes it; (0,) if it has no button
    button_text: str
    windows: tuple[int, ...]  # one for each step after the first, the button included
    charge: int  # frames for which the first direction must be held, or 0
    strict: bool  # a stray input breaks it
    airborne: bool
    rank: Rank

    @property
    def buttons(self) -> int:
        return self.button_sets[0]

    def steps(self, route: str) -> list[str]:
        return [*route, self.button_text] if self.buttons else list(route)


class _Written(NamedTuple):
    airborne: bool
    motion: str  # numpad digits, perhaps after a charge; or a circle, or a stance
    words: list[str]  # buttons and groups


def read_move(
    name: str, notation: Any, arcade: bool, buttons: Buttons, windows: Any = None, charge: Any = None
) -> list[Move]:
    """The alternatives in a notation. Buttons alone, as in "236P/K", share the motion before them."""
    if not isinstance(notation, str) or len(notation) > MAX_CHARACTERS:
        raise ValueError(f'the input must be short text such as "236P", not {reprlib.repr(notation)}')
    text, air_too = _AIR_TOO.subn("", unicodedata.normalize("NFKC", notation))
    alternatives: list[_Written] = []
    for part in _OR.split(text):
        written = _read_tokens(part, arcade, buttons)
        if not written.words and (len(written.motion.strip("[]")) < 2 or written.motion in STANCES):
            raise ValueError(f"{part!r} is too short: a move needs a button or two directions")
        if alternatives and not written.motion and not written.airborne:
            written = alternatives[-1]._replace(words=written.words)
        alternatives.append(written)
    if len({bool(written.words) for written in alternatives}) > 1:
        raise ValueError(f'write out each alternative of {notation!r} with its button, as in "236P/214P"')
    alternatives += [written._replace(airborne=True) for written in alternatives * air_too]
    return [_move(name, written, arcade, buttons, windows, charge) for written in alternatives]


def _move(name: str, written: _Written, arcade: bool, buttons: Buttons, windows: Any, charge: Any) -> Move:
    airborne, motion, words = written
    button_text = ("+" if any(len(word) > 1 for word in words) else "").join(words)
    spelled = AIR * airborne + (motion.lower() if motion in STANCES else motion) + button_text
    directions, charged = re.sub(r"\D", "", motion), "[" in motion
    if len(directions) > MAX_DIRECTIONS:
        raise ValueError(f"{spelled!r} is over the limit of {MAX_DIRECTIONS} directions")
    frames = charged and whole_number("charge", CHARGE_FRAMES if charge is None else charge, 1, MAX_CHARGE)

    # A stick must leave a direction to enter it again.
    route = re.sub(r"(\d)(?=\1)", r"\g<1>5", directions) if arcade else directions
    routes = (_CIRCLES | STANCES).get(motion, (route,))
    is_dash = not words and not charged and re.fullmatch(r"(\d)5\1", route) is not None
    rank, sets = _rank(directions), buttons.choices(words)
    move = Move(
        name, spelled, routes, sets, button_text, (), int(frames), is_dash or not arcade, airborne, rank
    )
    if windows is None:
        windows = PRESS_WINDOW if not arcade else DRAGON_WINDOW if rank is Rank.DRAGON else ARCADE_WINDOW
        windows *= motion not in STANCES  # a stance is held
    return move._replace(windows=_read_windows(windows, move.steps(routes[0]), arcade))


def _read_tokens(text: str, arcade: bool, buttons: Buttons) -> _Written:
    airborne, motion, after_name = False, "", False
    words: list[str] = []
    kinds = {
        "air": r"J\.|J(?=[1-9])",
        "whole": r"360|720|CR\.|ST\.",
        "name": rf"(?:{'|'.join(MOTIONS)})(?:\s*[X\u00d7]\s*2)?",
        "direction": r"\[\s*[1-46-9]\s*\]|[1-9]",
        "button": buttons.pattern,
        "other": r"[^\s,+]",
    }

    def refuse(reason: str) -> NoReturn:
        raise ValueError(f"character {found.start() + 1} of {text!r}: {reason}")

    tokens = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
    for found in re.finditer(tokens, text.translate(_ARROWS), re.IGNORECASE):
        kind, token = found.lastgroup, "".join(found[0].upper().split())
        if kind == "button":
            words.append(token)
            if not buttons.choices(words):
                spent = f"{token} comes twice" if token in buttons.bits else f"{token} has too few buttons"
                refuse(spent + _declaring_hint(buttons))
            if len(words) > 1 and not arcade:
                refuse("press rules have no chords")
        elif kind == "other":
            refuse(
                f'{found[0]!r} is not a direction (1 to 9), a charge ("[4]"), a motion ("QCF", "360") '
                f"or a button ({', '.join(buttons.names)}){_declaring_hint(buttons)}"
            )
        elif kind == "name" and buttons.pressed(token) and not text[found.end() :].strip():
            refuse(f"{token} could be a motion or buttons; write {MOTIONS[token]} or {'+'.join(token)}")
        elif words:
            refuse("directions must come before the buttons")
        elif kind == "air":
            if motion or airborne:
                refuse(f"{AIR} must come first")
            airborne = True
        elif motion and (kind == "whole" or motion in _CIRCLES | STANCES):
            refuse(f"{token if kind == 'whole' else motion} takes no other directions")
        elif motion and "[" in token:
            refuse("a charge must come first")
        elif not arcade and (token == "5" or token in STANCES):
            refuse(f"press rules have no {'neutral' if token == '5' else 'holding, so no stance'}")
        elif not arcade and "[" in token:
            refuse("press rules have no holding, so no charge")
        elif token == "5" and motion.endswith("5"):
            refuse("neutral cannot follow neutral")
        elif kind == "name":
            digits = MOTIONS[token.rstrip("X\u00d72")] * (1 + token.endswith("2"))
            motion += digits.removeprefix(motion[-1:] * after_name)  # QCF, HCB passes through 6 once
        else:
            motion += token
        after_name = kind == "name"
    return _Written(airborne, motion, words)


def _declaring_hint(buttons: Buttons) -> str:
    return '; a list declares other buttons as in buttons = ["LP", "HP"]' * (buttons.names == USUAL_BUTTONS)


def _rank(directions: str) -> Rank:
    half = directions[: len(directions) // 2]
    is_motion = any(one != other for one, other in pairwise(half))
    if directions in _CIRCLES or (is_motion and directions == half * 2):
        return Rank.DOUBLE_OR_CIRCLE
    if any(arc in directions for arc in _HALF_CIRCLES):
        return Rank.HALF_CIRCLE
    return Rank.DRAGON if directions == "623" else Rank.OTHER


def _read_windows(windows: Any, steps: list[str], arcade: bool) -> tuple[int, ...]:
    later = steps[1:]
    if not isinstance(windows, list | tuple):
        windows = [whole_number("windows", windows, 0, MAX_WINDOW)] * len(later)
    if len(windows) != len(later):
        raise ValueError(
            f"windows has {len(windows)} numbers, but needs {len(later)}: "
            f"one for each step after the first ({', '.join(later) or 'none'})"
        )
    checked = []
    for place, (step, window) in enumerate(zip(later, windows, strict=True), 2):
        shortest = 0 if arcade and not step.isdigit() else 1  # only an arcade button can share a frame
        checked.append(whole_number(f"the window of step {place} ({step})", window, shortest, MAX_WINDOW))
    return tuple(checked)
