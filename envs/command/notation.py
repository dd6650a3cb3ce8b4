"""Numpad notation: turns "236P" into the steps, windows and rank of a move."""

import re
import reprlib
import unicodedata
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

from pocket_arcade.envs.command.pad import BUTTON_NAMES, button_bits
from pocket_arcade.envs.core.options import whole_number

RULE_SETS = ("press", "arcade")
PRESS_WINDOW, ARCADE_WINDOW, DRAGON_WINDOW = 7, 11, 7
CHARGE_FRAMES = 45
MAX_WINDOW, MAX_CHARGE, MAX_DIRECTIONS, MAX_CHARACTERS = 120, 600, 16, 100

_TOKEN = re.compile(r"360|\[\s*[1-46-9]\s*\]|[^\s,+]")


def _arcs(circle: str, length: int) -> tuple[str, ...]:
    """Every stretch of a circle, from any start and either way round."""
    ways = circle * 2, circle[::-1] * 2
    return tuple(way[start : start + length] for way in ways for start in range(len(circle)))


_FULL_CIRCLES = _arcs("6248", 4)
_HALF_CIRCLES = _arcs("63214789", 5)


class Rank(IntEnum):
    """Under arcade rules, the lowest of the matching moves fires."""

    DOUBLE_OR_CIRCLE = 0
    HALF_CIRCLE = 1
    DRAGON = 2
    OTHER = 3


class Move(NamedTuple):
    name: str
    notation: str
    routes: tuple[str, ...]  # the directions to enter, as numpad digits; only a 360 has several
    buttons: int
    windows: tuple[int, ...]  # one for each step after the first, the button included
    charge: int  # frames for which the first direction must be held, or 0
    strict: bool  # a stray input breaks it
    rank: Rank

    def steps(self, route: str) -> list[str]:
        return [*route, BUTTON_NAMES[self.buttons]] if self.buttons else list(route)


def read_move(name: str, notation: Any, arcade: bool, windows: Any = None, charge: Any = None) -> Move:
    if not isinstance(notation, str) or len(notation) > MAX_CHARACTERS:
        raise ValueError(f'the input must be short text such as "236P", not {reprlib.repr(notation)}')
    tokens = _read_tokens(unicodedata.normalize("NFKC", notation), arcade)
    spelled = "".join(tokens)
    directions = re.sub(r"\D", "", spelled)
    buttons, charged = button_bits(spelled), "[" in spelled
    if not buttons and len(directions) < 2:
        raise ValueError(f"{notation!r} is too short: a move needs a button or two directions")
    if len(directions) > MAX_DIRECTIONS:
        raise ValueError(f"{notation!r} is over the limit of {MAX_DIRECTIONS} directions")
    if charge is not None and not charged:
        raise ValueError(f'charge is set, but {notation!r} does not start with a charge such as "[4]"')
    frames = whole_number("charge", CHARGE_FRAMES if charge is None else charge, 1, MAX_CHARGE) * charged

    # A stick must leave a direction to enter it again.
    route = re.sub(r"(\d)(?=\1)", r"\g<1>5", directions) if arcade else directions
    routes = _FULL_CIRCLES if directions == "360" else (route,)
    is_dash = not buttons and not charged and re.fullmatch(r"(\d)5\1", route) is not None
    rank = _rank(directions)
    move = Move(name, spelled, routes, buttons, (), frames, is_dash or not arcade, rank)
    if windows is None:
        windows = PRESS_WINDOW if not arcade else DRAGON_WINDOW if rank is Rank.DRAGON else ARCADE_WINDOW
    return move._replace(windows=_read_windows(windows, move.steps(routes[0]), arcade))


def _read_tokens(text: str, arcade: bool) -> list[str]:
    tokens: list[str] = []

    def refuse(reason: str) -> NoReturn:
        raise ValueError(f"character {found.start() + 1} of {text!r}: {reason}")

    for found in _TOKEN.finditer(text):
        token = "".join(found[0].upper().split())
        after_button = bool(tokens) and tokens[-1] in ("P", "K")
        if token in ("P", "K"):
            if token in tokens:
                refuse(f"{token} comes twice")
            if after_button and not arcade:
                refuse("press rules have no chords")
        elif not re.fullmatch(r"360|\[.\]|[1-9]", token):
            refuse(f'{found[0]!r} is not a direction (1 to 9), a charge ("[4]"), 360, P or K')
        elif after_button:
            refuse("directions must come before the buttons")
        elif tokens and (len(token) > 1 or tokens[0] == "360"):
            refuse("a charge must come first" if "[" in token else "360 takes no other directions")
        elif not arcade and (token == "5" or "[" in token):
            refuse(f"press rules have no {'neutral' if token == '5' else 'holding, so no charge'}")
        elif token == "5" and tokens[-1:] == ["5"]:
            refuse("neutral cannot follow neutral")
        tokens.append(token)
    return tokens


def _rank(directions: str) -> Rank:
    half = directions[: len(directions) // 2]
    is_motion = any(one != other for one, other in pairwise(half))
    if directions == "360" or (is_motion and directions == half * 2):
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
        shortest = 0 if arcade and step.isalpha() else 1  # only an arcade button can share a frame
        checked.append(whole_number(f"the window of step {place} ({step})", window, shortest, MAX_WINDOW))
    return tuple(checked)
