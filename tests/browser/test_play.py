"""`pa.play` and the kernel's side of its widget, which need no browser."""

import signal
import sys
import zlib

import gymnasium as gym
import numpy as np
import pygame
import pytest
from support import run_python
from trials import every_game

from pocket_arcade import playing
from pocket_arcade.envs.display.drawing import pixels
from pocket_arcade.envs.display.window import Window
from pocket_arcade.notebook import remote
from pocket_arcade.playing import play
from pocket_arcade.session import Session

UP, HINT = ({"key": key} for key in (pygame.K_UP, pygame.K_h))


@pytest.fixture
def in_notebook(monkeypatch):
    monkeypatch.setattr(playing, "_in_notebook", lambda: True)


@pytest.fixture
def unhurried(monkeypatch):
    monkeypatch.setattr(remote, "perf_counter", lambda: 0)


def session(env_id, **options):
    return Session(gym.make(env_id, **options).unwrapped, seed=0)


def ask(game, *script):
    return game.answer({"view": 0, "number": 0, "whole": False, "script": list(script)})


def apply(patch, picture):
    flat, data = picture.reshape(-1), np.frombuffer(zlib.decompress(patch), np.uint8)
    flags, colours = np.split(data, [-(-len(flat) // (3 * remote.RUN))])
    places = np.flatnonzero(flags.repeat(3 * remote.RUN)[: len(flat)])
    flat[places] = colours[: len(places)]


@every_game
def test_patches_add_up_to_the_frames_of_a_window(env_id, unhurried):
    game, window = remote.RemoteSession(session(env_id)), session(env_id)
    window.frame()
    picture, pictures = np.zeros_like(pixels(game.frame)), 0
    apply(game.whole_picture(), picture)
    for fields in (HINT, UP, UP):
        reply, patches = ask(game, ["KEYDOWN", fields], 4.01 / window.controls.view.fps)
        window.handle(pygame.Event(pygame.KEYDOWN, fields))
        for patch in patches:
            apply(patch, picture)
            pictures += 1
        assert np.array_equal(picture, [pixels(window.frame()) for _ in range(4)][-1])
    assert reply["picture"] == pictures > 0


@pytest.mark.parametrize(("tabs", "steps"), [(0, 60), (1, 30)])
def test_a_second_is_a_second_however_it_is_cut(tabs, steps, unhurried):
    game = remote.RemoteSession(session("CommandInput-v0"))
    ask(game, *[["KEYDOWN", {"key": pygame.K_TAB}]] * tabs, ["KEYDOWN", UP])
    for seconds in (0.001, 0.15, 0.007, 0.343, 0.5):
        ask(game, seconds)
    assert game.session.env.batch.state.episodes.steps[0] == steps


def test_a_slow_kernel_slows_the_game(monkeypatch):
    game, clock = remote.RemoteSession(session("CommandInput-v0")), iter(np.arange(0, 10, 0.01))
    monkeypatch.setattr(remote, "perf_counter", lambda: next(clock))
    ask(game, ["KEYDOWN", UP], 0.15)
    assert game.session.env.batch.state.episodes.steps[0] == 3


def test_a_still_game_rests_until_the_next_input(unhurried):
    game = remote.RemoteSession(session("Puzzle8-v0"))
    assert [ask(game, 1.0)[0]["at_rest"] for _ in range(3)] == [False, False, True]
    assert not ask(game, ["KEYDOWN", HINT])[0]["at_rest"]


def test_in_a_notebook_it_shows_a_widget_and_a_picture(in_notebook, monkeypatch):
    shown = []
    monkeypatch.setattr("pocket_arcade.notebook.widget.display", lambda data, **_: shown.append(data))
    widget = play("commandinput", 3, window=20)
    assert (widget.env.game.window, widget.env.np_random_seed) == (20, 3)
    assert shown[0].keys() == {"application/vnd.jupyter.widget-view+json", "image/png", "text/plain"}


@pytest.mark.parametrize("notebook", [False, True])
def test_elsewhere_or_on_request_it_opens_a_window(notebook, monkeypatch):
    shown = []
    monkeypatch.setattr(playing, "_in_notebook", lambda: notebook)
    with pytest.raises(ValueError, match="needs a display"):
        play("Puzzle8-v0", in_window=notebook)
    monkeypatch.setattr(playing, "has_display", lambda: True)
    monkeypatch.setattr(Window, "show", lambda window, *_: (shown.append(window), window.close()))
    assert play("Puzzle8-v0", in_window=notebook) is None
    assert len(shown) == 1


def test_a_missing_extra_is_named(in_notebook, monkeypatch):
    monkeypatch.delitem(sys.modules, "pocket_arcade.notebook.widget", raising=False)
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(ImportError, match=r"pocket-arcade\[notebook\]"):
        play("Puzzle8-v0")


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ([None], {}, "takes an id"),
        (["Puzzle9-v0"], {}, "unknown id"),
        (["Puzzle8-v0", -1], {}, "seed must be"),
        (["Puzzle8-v0"], {"render_mode": "human"}, "unknown option 'render_mode'"),
        (["Puzzle8-v0"], {"opponent": "expert"}, "unknown option 'opponent'"),
    ],
)
def test_bad_input_is_refused(arguments, options, cause, in_notebook):
    with pytest.raises(ValueError, match=cause):
        play(*arguments, **options)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_a_kernel_that_has_looked_for_gamepads_can_still_be_ended(monkeypatch):
    monkeypatch.delenv("SDL_NO_SIGNAL_HANDLERS", raising=False)
    code = (
        "import signal, pocket_arcade.envs.command.controls as c; c.open_gamepads(); signal.raise_signal(15)"
    )
    assert run_python("-c", code).returncode == -signal.SIGTERM
