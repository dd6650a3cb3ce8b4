"""Connects a remote session to `game.js`, over the notebook's own connection."""

import io
from pathlib import Path
from typing import Any

import pygame
import traitlets
from anywidget import AnyWidget
from IPython.core.getipython import get_ipython
from IPython.display import display

from pocket_arcade.notebook.remote import RemoteSession
from pocket_arcade.session import SHARED_BUTTONS, SHARED_LEGEND, Session

# The keys that type no character, by the browser's `code`.
KEY_CODES = {
    **{f"Arrow{way}": getattr(pygame, f"K_{way.upper()}") for way in ("Up", "Down", "Left", "Right")},
    **{f"Numpad{digit}": getattr(pygame, f"K_KP{digit}") for digit in range(10)},
    **{
        name: getattr(pygame, f"K_{name.upper()}")
        for name in ("Backspace", "Tab", "Insert", "Delete", "Home", "End", "PageUp", "PageDown")
    },
    "Enter": pygame.K_RETURN,
    "NumpadEnter": pygame.K_KP_ENTER,
    "ShiftLeft": pygame.K_LSHIFT,
    "ShiftRight": pygame.K_RSHIFT,
}


def _cell_number() -> int | None:
    return getattr(get_ipython(), "execution_count", None)


class GameWidget(AnyWidget):
    """What `play` returns in a notebook."""

    _esm = Path(__file__).with_name("game.js")
    _css = Path(__file__).with_name("game.css")
    _game = traitlets.Dict().tag(sync=True)
    _first_picture = traitlets.Bytes().tag(sync=True)  # it shows while later cells keep the kernel busy

    def __init__(self, session: Session, env_id: str) -> None:
        self.env, self._id, self._remote = session.env, env_id, RemoteSession(session)
        self._shown_by: int | None = None
        controls = session.controls
        game = {
            "id": env_id,
            "size": controls.view.size,
            "fps": controls.view.fps,
            "legend": [*controls.legend, *SHARED_LEGEND, "Esc: leave"],
            "buttons": [*controls.buttons.items(), *SHARED_BUTTONS.items()],
            "keyCodes": KEY_CODES,
        }
        super().__init__(_game=game, _first_picture=self._remote.whole_picture())
        self.on_msg(lambda _, request, __: self.send(*self._remote.answer(request)))

    def __repr__(self) -> str:
        return f"<{self._id}: run the cell in a notebook to play, or pass in_window=True>"

    def show(self) -> None:
        """With a picture for the viewers that run no widgets, such as a git host's."""
        data, metadata = self._repr_mimebundle_() or ({}, {})
        pygame.image.save(self._remote.frame, picture := io.BytesIO(), "png")
        data["image/png"] = picture.getvalue()
        display(data, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]
        self._shown_by = _cell_number()

    def _ipython_display_(self, **_: Any) -> None:
        """As the last line of a cell, `play` would otherwise show its game twice."""
        if self._shown_by != _cell_number():
            self.show()
