"""What the render modes, `watch` and `play` promise."""

import random
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

import numpy as np
import pygame

from pocket_arcade.contract.checks import Check, Setup, require, require_same
from pocket_arcade.contract.trials import random_action, rollout
from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.display.drawing import pixels
from pocket_arcade.session import Session

_KEYS = (pygame.K_UP, pygame.K_DOWN, pygame.K_LEFT, pygame.K_RIGHT, *map(ord, "abcdjkpsuwxz 123\r\t"))
_EVENTS = (pygame.KEYDOWN, pygame.KEYUP, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEMOTION)


def frames(setup: Setup) -> None:
    """Rendering never changes play, and shows the state alone."""
    for mode in setup.render_modes:
        env, blind = setup.started(render_mode=mode, max_steps=12), setup.started(max_steps=12)
        seen = []
        for seed in range(30):
            seen.append((env.get_state(), env.render()))
            require_same(rollout(env, 1, seed), rollout(blind, 1, seed), f"the {mode} mode changes play")
        require_same(env.batch.state, blind.batch.state, f"the {mode} mode changes the state")
        require(mode != "ansi" or isinstance(seen[0][1], str), "describe must return a str")
        for state, frame in reversed(seen):
            env.set_state(state)
            require(np.array_equal(env.render(), frame), f"the {mode} mode shows one state in two ways")


def offscreen(setup: Setup) -> None:
    """A frame needs no display, sound device or system font."""
    setup.needs("view")
    pygame.quit()
    system_font = pygame.font.SysFont
    vars(pygame.font)["SysFont"] = lambda *_, **__: require(False, "it uses SysFont; use Font(None, size)")
    try:
        env = setup.started(render_mode="rgb_array")
        frame = env.render()
    finally:
        pygame.font.SysFont = system_font
    require(frame.shape == (*env.renderer.view.size[::-1], 3), "the frame does not have the view's size")
    require(not pygame.display.get_init(), "drawing started the display")
    require(not pygame.mixer.get_init(), "drawing started the sound device")


def animations(setup: Setup) -> None:
    """An animation ends on the still picture, and changes nothing."""
    setup.needs("view")
    env, chance = setup.started(max_steps=4, render_mode="rgb_array"), np.random.default_rng(0)
    for _ in range(4):
        before, action = copy_state(env.batch.state), random_action(env, chance)
        ended = any(env.step(action)[2:4])
        states = before, env.batch.state
        untouched = tuple(map(copy_state, states))
        shown = list(env.renderer.view.animate(before, action, env.batch.state))
        require(shown, "an animation has no frame")
        require(np.array_equal(pixels(shown[-1]), env.render()), "the last frame is not the still picture")
        require_same(states, untouched, "the animation changed a state")
        if ended:
            break


def _random_events(chance: random.Random, width: int, height: int) -> Iterator[list[pygame.Event]]:
    """The events of each frame: stray ones, whole short drags, one hint and one new game."""

    def event(kind: int, x: int, y: int, key: int) -> pygame.Event:
        details = {"rel": (1, 1), "button": 1, "buttons": (1, 0, 0), "mod": 0, "unicode": ""}
        return pygame.Event(kind, details, pos=(x, y), key=key)

    for frame in count():
        x, y, key = chance.randint(-20, width + 20), chance.randint(-20, height + 60), chance.choice(_KEYS)
        if special := {5: pygame.K_h, 200: pygame.K_n}.get(frame):
            yield [event(pygame.KEYDOWN, x, y, special)]
        elif frame % 2:
            yield [event(chance.choice(_EVENTS), x, y, key)]
        else:
            end = chance.choice([(x + width // 8, y), (x, y + width // 8)])
            press = event(pygame.MOUSEBUTTONDOWN, x, y, key)
            yield [press, event(pygame.MOUSEMOTION, *end, key), event(pygame.MOUSEBUTTONUP, *end, key)]


def play_at_random(env: Any, frames: int = 300) -> None:
    """Presses keys, clicks and drags all over."""
    session, size = Session(env, seed=0), env.renderer.view.size
    require(all(isinstance(entry, str) for entry in session.controls.legend), "the legend must hold text")
    for events in islice(_random_events(random.Random(0), *size), frames):
        for event in events:
            session.handle(event)
        require(session.frame().get_size() == size, "a frame does not have the view's size")


def controls(setup: Setup) -> None:
    """The controls survive any keys and clicks."""
    setup.needs("view", "controls")
    play_at_random(setup.started())


CHECKS = tuple(Check("Rendering", run) for run in (frames, offscreen, animations, controls))
