"""The buttons of a move list: their names, and groups such as P for any punch. A set of buttons is bits."""

import re
import reprlib
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

MAX_BUTTONS = 8
USUAL_BUTTONS = ("P", "K")


def _names(subject: str, given: Any) -> tuple[str, ...]:
    names = re.findall(r"[^\s,;]+", given) if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not 1 <= len(names) <= MAX_BUTTONS:
        example = '["LP", "HP", "LK", "HK"]'
        raise ValueError(
            f"{subject} must be 1 to {MAX_BUTTONS} names, as in {example}, not {reprlib.repr(given)}"
        )
    for name in names:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]{1,8}", name):
            raise ValueError(f"{subject}: a name is 1 to 8 letters from A to Z, not {reprlib.repr(name)}")
    capitals = tuple(name.upper() for name in names)
    if len(set(capitals)) < len(capitals):
        raise ValueError(f"{subject}: a name comes twice in {', '.join(capitals)}")
    return capitals


class Buttons:
    """Unless they are buttons themselves, P and K stand for any button whose name ends in that letter."""

    def __init__(self, names: Any = USUAL_BUTTONS, groups: Any = None) -> None:
        self.names = _names("buttons", names)
        self.bits = {name: 1 << place for place, name in enumerate(self.names)}
        self.groups = {
            letter: members
            for letter in USUAL_BUTTONS
            if letter not in self.bits and (members := [name for name in self.names if name.endswith(letter)])
        }
        if not isinstance(groups, Mapping | None):
            raise ValueError('groups must be a table, as in groups = { X = ["L", "M", "H"] }')
        for given, listed in (groups or {}).items():
            (group,) = _names("groups", [given])
            self.groups[group] = list(_names(f"the group {group}", listed))
            if group in self.bits or not set(self.groups[group]) <= set(self.bits):
                raise ValueError(f"the group {group} must have a name of its own, and hold only buttons")
        self.pattern = "|".join(sorted([*self.names, *self.groups], key=len, reverse=True))

    def choices(self, words: Sequence[str]) -> tuple[int, ...]:
        """Every set of different buttons that these buttons and groups can stand for."""
        sets = {0}
        for word in words:
            bits = [self.bits[name] for name in self.groups.get(word, [word])]
            sets = {chosen | bit for chosen, bit in product(sets, bits) if not chosen & bit}
        return tuple(sorted(sets))

    def pressed(self, text: str) -> int | None:
        """The buttons in text such as "LP+MP". None if it holds anything else, or a button twice."""
        words = re.findall(rf"{self.pattern}|[^\s+]", text)
        if len(set(words)) < len(words) or not set(words) <= set(self.bits):
            return None
        return sum(self.bits[word] for word in words)
