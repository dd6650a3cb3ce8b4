"""Which move fires when several match, and which moves of a list could never fire."""

from collections.abc import Sequence
from functools import cache
from operator import ge
from typing import NamedTuple

from pocket_arcade.envs.command.notation import Move
from pocket_arcade.envs.command.pad import AXES, NUMPAD


class Pattern(NamedTuple):
    """One way to enter a move."""

    move: Move
    route: str
    buttons: int

    @property
    def input(self) -> tuple[str, int, bool, bool]:
        """What is entered, whatever the timing."""
        return self.route, self.buttons, self.move.airborne, self.move.charge > 0


def accepted_positions(move: Move, digit: str, step: int) -> int:
    """A bit for each stick position that fills a step.

    A charge, and an 8 after it, take the diagonals on either side too.
    """
    if not move.charge or (step > 0 and digit != "8"):
        return 1 << NUMPAD.index(digit)
    across, up = AXES[NUMPAD.index(digit)]
    return sum(1 << index for index, (x, y) in enumerate(AXES) if across in (0, x) and up in (0, y))


def _holds(route: str, part: str) -> bool:
    """Whether entering `route` enters `part` on the way, with strays between its steps."""
    digits = iter(route)
    return all(digit in digits for digit in part)


def by_priority(moves: Sequence[Move], arcade: bool) -> list[Pattern]:
    """Of the patterns that match, the first fires: the longer or more exact, else the first listed."""
    patterns = [
        Pattern(move, route, buttons)
        for move in moves
        for route in move.routes
        for buttons in move.button_sets
    ]
    ranks = {(route, move.rank) for move in moves for route in move.routes}
    first_listed = {pattern.input: place for place, pattern in reversed(list(enumerate(patterns)))}

    @cache
    def rank(route: str) -> int:
        """A motion ranks as high as any that it holds, so that 6236 is not read as 623."""
        return min(own for part, own in ranks if _holds(route, part))

    def priority(pattern: Pattern) -> tuple[int, ...]:
        move, route, buttons = pattern
        breadth = sum(accepted_positions(move, digit, step).bit_count() for step, digit in enumerate(route))
        ways = len(move.routes) * len(move.button_sets)
        length = (rank(route), -buttons.bit_count(), -len(route)) if arcade else (-len(move.windows),)
        timing = -move.charge, sum(move.windows)  # decides only between moves with the same input
        return *length, not move.charge, breadth, ways, first_listed[pattern.input], *timing

    return sorted(patterns, key=priority)


def refuse_unreachable(moves: Sequence[Move], arcade: bool, interrupts: bool) -> None:
    """Raises `ValueError` for a move that another always takes. With `interrupts`, firing uses up inputs."""
    buttonless = [
        Pattern(move, route, 0) for move in moves if interrupts and not move.buttons for route in move.routes
    ]
    earlier: dict[tuple[str, int, bool, bool], list[Move]] = {}
    reasons: dict[str, str] = {}
    reachable = set()
    for pattern in by_priority(moves, arcade):
        move, twins = pattern.move, earlier.setdefault(pattern.input, [])
        if move.name in reachable:
            pass
        elif twin := next((twin for twin in twins if _is_as_lenient(twin, move)), None):
            reasons.setdefault(move.name, f"has the same input as {twin.name!r}")
        elif part := next((part for part in buttonless if _interrupts(part, pattern, arcade)), None):
            reasons.setdefault(move.name, f"passes through {part.move.name!r}, which fires first")
        else:
            reachable.add(move.name)
        twins.append(move)
    for name, reason in reasons.items():
        if name not in reachable:
            raise ValueError(f"move {name!r} {reason}, so it could never fire")


def _is_as_lenient(twin: Move, move: Move) -> bool:
    return twin.charge <= move.charge and all(map(ge, twin.windows, move.windows))


def _interrupts(part: Pattern, whole: Pattern, arcade: bool) -> bool:
    """Whether a move with no button fires before the end of `whole`, however that is timed."""
    short, long = part.move, whole.move
    # The last direction comes with the arcade button, or completes the longer move itself.
    before_end = whole.route if long.buttons and not arcade else whole.route[:-1]
    evaded_by_a_stray = short.strict and not long.strict
    if short.airborne != long.airborne or evaded_by_a_stray or not _holds(before_end, part.route):
        return False
    # The places in the whole at which the part's latest step is sure to have been entered.
    places = [place for place, digit in enumerate(before_end) if digit == part.route[0]]
    if short.charge:
        places = [place for place in places if place == 0 and short.charge <= long.charge]
    for step, (digit, window) in enumerate(zip(part.route[1:], short.windows, strict=True), 1):
        places = [
            place
            for place, given in enumerate(before_end)
            if given == digit
            and any(
                start < place
                and sum(long.windows[start:place]) <= window
                and (place == start + 1 or not short.strict)
                and (_is_exact(long, before_end, start) or short.charge)
                for start in places
            )
            and (_is_exact(long, before_end, place) or accepted_positions(short, digit, step).bit_count() > 1)
        ]
    return bool(places)


def _is_exact(move: Move, route: str, step: int) -> bool:
    return accepted_positions(move, route[step], step).bit_count() == 1
