"""Turns rollouts into frames, and sends frames to a window or a video."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import count, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pygame

from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.display.video import write_video
from pocket_arcade.envs.display.view import View
from pocket_arcade.envs.display.window import Window, has_display

if TYPE_CHECKING:
    from pocket_arcade.marks import RegretMarks

OPENING_SECONDS, CLOSING_SECONDS = 0.5, 1.5


class Step(NamedTuple):
    """One step of one world. The states are copies."""

    before: Any
    action: Any
    after: Any


def step_frames(
    view: View[Any, Any], start: Any, steps: Iterable[Step], marks: "RegretMarks | None" = None
) -> Iterator[pygame.Surface]:
    """The frames of an episode, with a pause at each end."""
    finished = (lambda frame: frame) if marks is None else marks.on
    if marks is not None:
        marks.start(start)
    yield from repeat(finished(view.still(start)), round(OPENING_SECONDS * view.fps))
    after = start
    for before, action, after in steps:
        if marks is not None:
            marks.step(after)
        taken = np.array(action) if isinstance(action, list) else action
        yield from map(finished, view.animate(before, taken, after))
    yield from repeat(finished(view.still(after)), round(CLOSING_SECONDS * view.fps))


def episode_frames(
    env: ArcadeEnv[Any],
    start: tuple[Any, dict[str, Any]],
    act: Callable[[Any, dict[str, Any]], Any | None],
    marks: "RegretMarks | None" = None,
) -> Iterator[pygame.Surface]:
    """Animates from `start`, which `env.reset` returned, until the episode ends or `act` gives None."""
    state = env.batch.state

    def steps() -> Iterator[Step]:
        observation, info = start
        while (action := act(observation, info)) is not None:
            before = copy_state(state)
            observation, _, terminated, truncated, info = env.step(action)
            yield Step(before, action, copy_state(state))
            if terminated or truncated:
                break

    return step_frames(env.renderer.view, copy_state(state), steps(), marks)


def present(frames: Iterable[pygame.Surface], fps: int, title: str, out: Path | None) -> None:
    """Writes frames to `out`; without one, shows them in a window, or writes a GIF if there is no display."""
    if out is None and has_display():
        _show(frames, fps, title)
        return
    if out is None:
        names = (Path(f"{title}{f'-{number}' if number > 1 else ''}.gif") for number in count(1))
        out = next(name for name in names if not name.exists())
        print("There is no display, so the animation goes to a GIF.", file=sys.stderr)
    write_video(out, frames, fps)
    print(f"Wrote {out.resolve()}", file=sys.stderr)


def wants_to_quit(event: pygame.Event) -> bool:
    return event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE


def _show(frames: Iterable[pygame.Surface], fps: int, title: str) -> None:
    window = None
    try:
        for frame in frames:
            window = window or Window(f"{title} - Pocket Arcade", frame.get_size())
            if any(map(wants_to_quit, window.events())) or not window.is_open:
                break
            window.show(frame, fps)
    finally:
        if window is not None:
            window.close()
