"""A session whose clock and input are a browser's.

The kernel only answers requests. So it needs no timer, which not every notebook runs, and it cannot send
more frames than the browser and the link can take.
"""

import traceback
import zlib
from time import perf_counter
from typing import Any

import numpy as np
import pygame

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.display.drawing import pixels
from pocket_arcade.session import Session

SECONDS_A_REQUEST = 1 / 30  # of work at most: a slow opponent slows the game, as it does in a window
RUN = 8  # pixels, as in game.js
STILL_FRAMES = 120  # after so many with no input, step or new picture, the browser may stop asking


def _runs(frame: pygame.Surface) -> Array:
    """Its RGB bytes, in rows of `RUN` pixels."""
    flat = pixels(frame).ravel()
    return np.pad(flat, (0, -len(flat) % (3 * RUN))).view(np.uint64).reshape(-1, 3)


def _patch(runs: Array, is_sent: Array) -> bytes:
    return zlib.compress(is_sent.tobytes() + runs.compress(is_sent, axis=0).tobytes(), 1)


def _event(kind: str, details: dict[str, Any]) -> pygame.Event:
    fields = {name: tuple(value) if isinstance(value, list) else value for name, value in details.items()}
    return pygame.Event(getattr(pygame, kind), fields)


class RemoteSession:
    """A request's `script` holds seconds to play, and between them events as [pygame's name, fields].

    An answer's patch has a byte for each run of pixels, which says whether it changed, and then those runs.
    `picture` counts the pictures, so a browser knows when it has missed one, and asks for a `whole` one.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.frame = session.frame()
        self._sent, self._pictures = _runs(self.frame), 0
        self._frames_due, self._still_frames = 0.0, 0

    def whole_picture(self) -> bytes:
        return _patch(self._sent, np.ones(len(self._sent), bool))

    def answer(self, request: dict[str, Any]) -> tuple[dict[str, Any], list[bytes]]:
        error, steps = "", self._steps()
        try:
            self._play(request["script"])
        except Exception:  # A user's opponent or game can raise anything, and a notebook would hide it.
            error = traceback.format_exc(limit=-3)
        earlier, self._sent = self._sent, _runs(self.frame)
        changed = np.logical_or.reduce([*(earlier != self._sent).T])  # far quicker than `any` on short rows
        has_changed = bool(changed.any())
        self._pictures += has_changed
        if (
            has_changed
            or steps != self._steps()
            or any(isinstance(entry, list) for entry in request["script"])
        ):
            self._still_frames = 0
        reply = {name: request[name] for name in ("view", "number", "whole")} | {
            "picture": self._pictures,
            "at_rest": bool(error) or self._still_frames >= STILL_FRAMES,
            "error": error,
        }
        if request["whole"]:
            return reply, [self.whole_picture()]
        return reply, [_patch(self._sent, changed)] if has_changed else []

    def _steps(self) -> int:
        return int(self.session.env.batch.state.episodes.steps[0])

    def _play(self, script: list[Any]) -> None:
        session, deadline = self.session, perf_counter() + SECONDS_A_REQUEST
        for entry in script:
            if isinstance(entry, list):
                session.handle(_event(*entry))
                continue
            self._frames_due += entry * session.controls.view.fps * session.controls.speed
            frames, self._frames_due = divmod(self._frames_due, 1)
            for _ in range(int(frames)):
                if perf_counter() < deadline:
                    self.frame = session.frame()
                    self._still_frames += 1
