"""The three render modes. pygame loads only when a picture is first asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gymnasium import logger

from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import choice
from pocket_arcade.envs.core.state import Array

if TYPE_CHECKING:
    from pocket_arcade.envs.display.view import View
    from pocket_arcade.envs.display.window import Window

RENDER_MODES = ["human", "rgb_array", "ansi"]


def render_metadata(steps_a_second: int = 8) -> dict[str, Any]:
    """An environment class's `metadata`, for a game that people watch at this many steps per second."""
    return {"render_modes": list(RENDER_MODES), "render_fps": steps_a_second}


class Renderer:
    def __init__(self, game: Game[Any]) -> None:
        self._game = game
        self._view: View[Any, Any] | None = None
        self._window: Window | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # Surfaces and windows cannot be copied; a copy makes its own.
        return Renderer, (self._game,)

    @property
    def view(self) -> View[Any, Any]:
        if self._view is None:
            self._view = self._game.spec.load("view")(self._game)
        return self._view

    def render(self, state: Any, mode: str | None, fps: int) -> Array | str | None:
        if mode is None:
            logger.warn('render() shows nothing, since no render_mode such as "rgb_array" was given')
            return None
        if choice("render_mode", mode, RENDER_MODES) == "ansi":
            return self._game.describe(state)
        from pocket_arcade.envs.display.drawing import pixels
        from pocket_arcade.envs.display.window import Window

        if mode == "rgb_array":
            return pixels(self.view.still(state))
        if self._window is None:
            self._window = Window("Pocket Arcade", self.view.size)
        self._window.events()
        if self._window.is_open:
            self._window.show(self.view.still(state), fps)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
