"""The recogniser and the game against a naive matcher, which keeps every input and searches them backward."""

import random
from itertools import pairwise
from typing import NamedTuple

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.envs.command import Recognizer

MIRROR = str.maketrans("134679", "316497")
CIRCLES = ["2486", "4862", "8624", "6248", "6842", "8426", "4268", "2684"]
CHARGED_BY = {"4": "147", "2": "123"}


class Spec(NamedTuple):
    routes: list
    buttons: str
    rank: int = 3
    window: int = 11
    charge: int = 0

    @property
    def priority(self):
        return self.rank, -len(self.buttons), -len(self.routes[0]), len(self.routes)


ARCADE = {
    "236P": Spec(["236"], "P"),
    "236K": Spec(["236"], "K"),
    "236PK": Spec(["236"], "PK"),
    "623P": Spec(["623"], "P", 2, 7),
    "623K": Spec(["623"], "K", 2, 7),
    "214K": Spec(["214"], "K"),
    "63214P": Spec(["63214"], "P", 1),
    "41236PK": Spec(["41236"], "PK", 1),
    "236236P": Spec(["236236"], "P", 0),
    "360P": Spec(CIRCLES, "P", 0),
    "[4]6P": Spec(["46"], "P", charge=45),
    "[2]8K": Spec(["28"], "K", charge=45),
    "22P": Spec(["252"], "P"),
    "6K": Spec(["6"], "K"),
    "PK": Spec([""], "PK"),
    "66": Spec(["656"], ""),
    "44": Spec(["454"], ""),
}
PRESS = ["236P", "623P", "214K", "63214P", "41236P", "6236P", "66", "22K", "6K", "K", "236"]


def naive_press(windows, feeds):
    """`windows` maps each move to its own, and `feeds` are (frame, input)."""
    fired = []
    for count in range(1, len(feeds) + 1):
        for move in sorted(windows, key=len, reverse=True):
            latest = feeds[:count][-len(move) :]
            gaps = [later - earlier for (earlier, _), (later, _) in pairwise(latest)]
            if "".join(pad for _, pad in latest) == move and all(map(int.__le__, gaps, windows[move])):
                fired.append((move, latest[-1][0]))
                break
    return fired


class NaiveArcade:
    """Takes the pad of every frame, as (direction, buttons)."""

    def __init__(self, windows, pads, negative_edge=False):
        self.windows, self.directions = windows, [direction for direction, _ in pads]
        held = [set(buttons) for _, buttons in pads]
        edges = pairwise([set(), *held])
        self.pressed = [now ^ before if negative_edge else now - before for before, now in edges] + [set()]
        self.used_until = -1

    def entered(self, frame):
        return self.directions[frame] != (self.directions[frame - 1] if frame else "5")

    def fills(self, move, route, step, frame):
        """Whether a route can be entered up to `step`, with that step counting from `frame`."""
        spec = ARCADE[move]
        if step == 0 and spec.charge:
            run = self.directions[max(frame + 1 - spec.charge, 0) : frame + 1]
            return (
                frame >= self.used_until and sum(held in CHARGED_BY[route[0]] for held in run) == spec.charge
            )
        if step == 0:
            return frame >= self.used_until and self.directions[frame] == route[0]
        wanted = "789" if spec.charge and route[step] == "8" else route[step]
        if frame <= self.used_until or self.directions[frame] not in wanted or not self.entered(frame):
            return False
        for earlier in range(max(frame - self.windows[move][step - 1], 0), frame):
            strays = any(self.entered(between) for between in range(earlier + 1, frame))
            strays |= any(self.pressed[earlier + (step == 1) : frame])
            if (spec.buttons or not strays) and self.fills(move, route, step - 1, earlier):
                return True
        return False

    def matches(self, frame, pressed):
        found = []
        for move, windows in self.windows.items():
            spec = ARCADE[move]
            ends = range(max(frame - windows[-1], 0) if spec.buttons and windows else frame, frame + 1)
            if set(spec.buttons) <= pressed and any(
                not route or self.fills(move, route, len(route) - 1, end)
                for route in spec.routes
                for end in ends
            ):
                found.append(move)
        return sorted(found, key=lambda move: ARCADE[move].priority)

    def fired(self):
        fired = []
        for frame in range(len(self.directions)):
            pressed = self.pressed[frame]
            found = self.matches(frame, pressed)
            if len(pressed) == 1 and (other := {"P", "K"} - pressed) <= self.pressed[frame + 1]:
                joined = self.matches(frame, {"P", "K"})
                ahead = joined[: joined.index(found[0])] if found else joined
                if any(ARCADE[move].buttons == "PK" for move in ahead):
                    found = joined
                    self.pressed[frame + 1] -= other
            if found:
                fired.append((found[0], frame))
                self.used_until = frame
        return fired


def sloppy_inputs(rng, motions, count):
    """Attempts at the motions, with steps now and then left out or strays put in."""
    for _ in range(count):
        for step in rng.choice(motions):
            if rng.random() < 0.08:
                yield rng.choice("12346789PK")
            if rng.random() < 0.95:
                yield step


def sloppy_pads(rng, moves, count):
    motions = [
        rng.choice(ARCADE[move].routes) + ARCADE[move].buttons[:: rng.choice([1, -1])] for move in moves
    ]
    pads = [("5", "")]
    for step in sloppy_inputs(rng, motions, count):
        direction, buttons = pads[-1]
        if step.isdigit():
            pad = step, buttons * (rng.random() < 0.2)
        else:
            pad = direction, "".join(sorted({step, *buttons * (rng.random() < 0.7)}, reverse=True))
            if len(pads) > 1 and rng.random() < 0.3:
                pads.pop()
        pads += [pad] * rng.choice([1, 1, 1, 1, 1, 2, 2, 3, 6, 7, 8, 11, 12, rng.choice([1, 44, 45])])
    return pads


def custom_windows(rng, usual):
    return usual if rng.random() < 0.7 else [rng.randint(1, 14) for _ in usual]


def usual_windows(move):
    spec = ARCADE[move]
    return [spec.window] * (len(spec.routes[0]) - (not spec.buttons))


def recognised(recognizer, feeds, facing):
    fired = []
    for frame, pad in feeds:
        if name := recognizer.feed(frame, pad.translate(MIRROR) if facing == "left" else pad, facing):
            fired.append((name, recognizer.fired_at))
    return fired


def move_list(windows):
    return {move: {"input": move, "windows": own} for move, own in windows.items()}


@pytest.mark.parametrize("facing", ["right", "left"])
@given(st.lists(st.sampled_from(PRESS), min_size=1, unique=True), st.integers(0, 2**32))
def test_press_rules(facing, moves, seed):
    rng, frame = random.Random(seed), 0
    windows = {move: custom_windows(rng, [7] * (len(move) - 1)) for move in moves}
    feeds = [
        (frame := frame + rng.choice([0, 1, 1, 2, 7, 7, 8]), pad) for pad in sloppy_inputs(rng, moves, 20)
    ]
    assert recognised(Recognizer(move_list(windows)), feeds, facing) == naive_press(windows, feeds)


@pytest.mark.parametrize("facing", ["right", "left"])
@given(st.lists(st.sampled_from(list(ARCADE)), min_size=1, unique=True), st.booleans(), st.integers(0, 2**32))
def test_arcade_rules(facing, moves, negative_edge, seed):
    rng = random.Random(seed)
    windows = {move: custom_windows(rng, usual_windows(move)) for move in moves}
    pads = sloppy_pads(rng, moves, 12)
    pads += pads[-1:] * 4
    expected = NaiveArcade(windows, pads, negative_edge).fired()
    every_frame = [(frame, "".join(pad)) for frame, pad in enumerate(pads)]
    changes = [now for before, now in pairwise(every_frame[:-4]) if now[1] != before[1]]
    for feeds in (every_frame, every_frame[:1] + changes + every_frame[-4:]):
        recognizer = Recognizer(move_list(windows), "arcade", negative_edge=negative_edge)
        assert recognised(recognizer, feeds, facing) == expected


@given(st.lists(st.sampled_from(list(ARCADE)), min_size=1, unique=True), st.integers(0, 2**32))
def test_the_game_fires_the_same_first_move(moves, seed):
    pads = sloppy_pads(random.Random(seed), moves, 12)[:68]
    pads.append(pads[-1])
    expected = NaiveArcade({move: usual_windows(move) for move in moves}, pads).fired()
    env = gym.make("CommandInputArcade-v0", moves={move: move for move in moves})
    facing_left, fired = env.reset(seed=seed)[0][1], []
    for frame, (direction, buttons) in enumerate(pads):
        stick = "512346789".index(direction.translate(MIRROR) if facing_left else direction)
        observation, *_, info = env.step(stick + 9 * ["", "P", "K", "PK"].index(buttons))
        if info["move"] >= 0:
            fired.append((moves[info["move"]], frame - (20 - observation[4])))
    assert fired[:1] == expected[:1]
