"""Windows that can be opened and closed independently, though SDL gives them one event queue."""

import os
import sys
from contextlib import suppress
from types import ModuleType
from weakref import WeakSet

import pygame

_HEADLESS_DRIVERS = ("dummy", "offscreen")
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
_open_windows: "WeakSet[Window]" = WeakSet()


def start_sdl(part: ModuleType = pygame.display) -> None:
    # SDL would otherwise turn SIGTERM into an event, and the process would ignore `kill`.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    part.init()


def has_display() -> bool:
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        return False  # asking SDL would make Wayland's library print an error
    try:
        start_sdl()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in _HEADLESS_DRIVERS


def _release_all() -> None:
    """Another library's `pygame.quit()` destroys our windows too. Each opens again for its next frame."""
    for window in list(_open_windows):
        window._release()


class Window:
    def __init__(self, title: str, size: tuple[int, int]) -> None:
        self.is_open = True
        self._title = title
        self._size = size
        self._clock = pygame.Clock()
        self._native: pygame.Window | None = None

    def _opened(self) -> pygame.Window:
        if self._native is not None:
            try:
                self._native.get_surface()
            except pygame.error:  # `pygame.display.quit()` destroys windows without telling anyone
                self._release()
        if self._native is None:
            start_sdl()
            if not _open_windows:
                pygame.register_quit(_release_all)
            self._native = pygame.Window(self._title, self._size)
            pygame.key.stop_text_input()  # or an input method, such as Japanese, takes the game's keys
            _open_windows.add(self)
        return self._native

    def _release(self) -> None:
        _open_windows.discard(self)
        if self._native is not None and pygame.display.get_init():
            with suppress(pygame.error):
                self._native.destroy()
        self._native = None

    def events(self) -> list[pygame.Event]:
        """The input since the last call. It closes any of our windows whose close button was pressed."""
        if not self.is_open:
            return []
        self._opened()
        events = pygame.event.get()
        for event in events:
            for window in list(_open_windows):
                asked = event.type == pygame.WINDOWCLOSE and getattr(event, "window", None) is window._native
                if asked or event.type == pygame.QUIT:
                    window.close()
        return events

    def show(self, frame: pygame.Surface, fps: float) -> None:
        """Shows a frame, then waits so that frames come at most `fps` a second."""
        if self.is_open:
            native = self._opened()
            native.get_surface().blit(frame, (0, 0))
            native.flip()
            self._clock.tick(fps)

    def close(self) -> None:
        self.is_open = False
        self._release()
