"""The `watch` and `play` commands. Where a window is wanted, SDL's dummy one stands in."""

from pathlib import Path

import imageio_ffmpeg
import pygame
import pytest
from trials import every_game

from pocket_arcade.envs.display.window import Window

BRIEFLY = ("--agent", "random", "--seconds", 0.2)


@pytest.fixture
def screen(monkeypatch):
    """Counts the frames shown. Keys put in it by frame number are pressed then."""
    monkeypatch.setattr("pocket_arcade.envs.display.window._HEADLESS_DRIVERS", ())
    script = {"shown": 0}

    def show(window, frame, fps):
        script["shown"] += 1
        assert script["shown"] < 1000
        if script["shown"] in script:
            pygame.event.post(script[script["shown"]])

    monkeypatch.setattr(Window, "show", show)
    return script


def test_with_no_display_watch_writes_a_new_gif_and_says_where(cli):
    Path("Puzzle8-v0.gif").write_text("earlier")
    result = cli("watch", "puzzle8", *BRIEFLY, "--seed", 1)
    assert (result.status, result.out) == (0, "")
    assert str(Path("Puzzle8-v0-2.gif").resolve()) in result.err
    assert Path("Puzzle8-v0.gif").read_text() == "earlier"
    cli("watch", "puzzle8", *BRIEFLY, "--seed", 1, "--out", "again.gif")
    assert Path("again.gif").read_bytes() == Path("Puzzle8-v0-2.gif").read_bytes()


def test_a_video_lasts_as_long_as_asked(cli):
    assert cli("watch", "Puzzle15-v0", *BRIEFLY, "--out", "a.mp4").status == 0
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 10


def test_watch_shows_each_episode_in_a_window(cli, screen):
    counts = []
    for episodes in (1, 2):
        screen["shown"] = 0
        assert cli("watch", "Puzzle8-v0", "--set", "scramble=2", "--episodes", episodes).status == 0
        counts.append(screen["shown"])
    assert counts[1] == 2 * counts[0] > 0
    assert not list(Path().iterdir())


@every_game
@pytest.mark.parametrize("command", [("play",), ("watch", "--agent", "random")])
@pytest.mark.parametrize(
    "event", [pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE), pygame.Event(pygame.QUIT)]
)
def test_escape_or_the_close_button_ends_it(cli, screen, env_id, command, event):
    screen[3] = event
    assert cli(*command, env_id).status == 0
    assert screen["shown"] in (3, 4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("play", "Puzzle8-v0"), "needs a display"),
        (("watch", "Puzzle9-v0"), "unknown id"),
        (("watch", "Puzzle8-v0", "--out", "a.avi"), ".gif or .mp4"),
        (("watch", "Puzzle8-v0", "--seconds", "nan"), "--seconds"),
        (("watch", "Puzzle8-v0", "--set", "rows=11"), "rows must be"),
        (("watch", "Puzzle8-v0", "--set", "colour=red"), "unknown option 'colour'"),
        (("watch", "Puzzle8-v0", "--set", "image=absent.png"), "absent.png"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, cause):
    result = cli(*arguments)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err
