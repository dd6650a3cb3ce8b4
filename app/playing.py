"""`play`: in a window, or in a notebook."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, cast

import gymnasium as gym
import pygame

from pocket_arcade.animation import wants_to_quit
from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.options import refuse_unknown, whole_number
from pocket_arcade.envs.display.drawing import MARGIN, MUTED, PANEL, label, new_surface
from pocket_arcade.envs.display.window import Window, has_display
from pocket_arcade.envs.extras import needing_extra
from pocket_arcade.envs.registry import load_id
from pocket_arcade.evaluation.datasets.recordings import Recorder
from pocket_arcade.session import SHARED_LEGEND, Session

if TYPE_CHECKING:
    from pocket_arcade.notebook.widget import GameWidget

LEGEND_TEXT_SIZE, LEGEND_LINE_HEIGHT = 19, 19
GYMNASIUM_KEYWORDS = {"id", "render_mode", "max_episode_steps", "disable_env_checker"}


def play(
    env_id: str, seed: int | None = None, *, in_window: bool = False, **options: Any
) -> GameWidget | None:
    """Lets you play a game yourself. The other keywords are the game's options, such as `opponent`.

    In a notebook it shows a widget and returns it at once. The widget's `env` is the environment that you
    play. Elsewhere, or with `in_window`, it opens a window, and returns when you close that.
    """
    if not isinstance(env_id, str):
        raise ValueError(f'play takes an id such as "Puzzle8-v0", not {env_id!r}')
    env_id = load_id(env_id)
    if seed is not None:
        seed = whole_number("seed", seed, 0, 2**63 - 1)
    refuse_unknown("option", GYMNASIUM_KEYWORDS & options.keys(), ["the game's own"])
    env = cast("ArcadeEnv[Any]", gym.make(env_id, **options).unwrapped)
    if in_window or not _in_notebook():
        require_display()
        play_in_window(env, seed, env_id)
        return None
    with needing_extra("notebook"):
        from pocket_arcade.notebook.widget import GameWidget

    widget = GameWidget(Session(env, seed), env_id)
    widget.show()
    return widget


def _in_notebook() -> bool:
    """IPython in a terminal has no kernel."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def require_display() -> None:
    if not has_display():
        raise ValueError(
            "a window needs a display, and there is none; `pa.play` works in a notebook, "
            "and `watch` can write a GIF"
        )


def _canvas_with_legend(size: tuple[int, int], entries: tuple[str, ...]) -> pygame.Surface:
    """Room for the game, and under it the controls, wrapped to its width."""
    width, height = size
    left, top = MARGIN, height + MARGIN // 2
    placed = []
    for entry in entries:
        image = label(entry, LEGEND_TEXT_SIZE, MUTED)
        if left > MARGIN and left + image.get_width() > width - MARGIN:
            left, top = MARGIN, top + LEGEND_LINE_HEIGHT
        placed.append((image, (left, top)))
        left += image.get_width() + MARGIN
    canvas = new_surface((width, top + LEGEND_LINE_HEIGHT + MARGIN // 4))
    canvas.fill(PANEL)
    canvas.blits(placed)
    return canvas


def play_in_window(
    env: ArcadeEnv[Any], seed: int | None, title: str, recorder: Recorder | None = None
) -> None:
    session = Session(env, seed, recorder)
    view = env.renderer.view
    canvas = _canvas_with_legend(view.size, (*session.controls.legend, *SHARED_LEGEND, "Esc: quit"))
    window = Window(f"{title} - Pocket Arcade", canvas.get_size())
    try:
        while window.is_open:
            for event in window.events():
                if wants_to_quit(event):
                    return
                session.handle(event)
            canvas.blit(session.frame(), (0, 0))
            window.show(canvas, view.fps * session.controls.speed)
    finally:
        window.close()
        session.save()
