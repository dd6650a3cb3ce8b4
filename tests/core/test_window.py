import gymnasium as gym
import pygame
import pytest

from pocket_arcade.envs.display.drawing import label, new_surface, pixels
from pocket_arcade.envs.display.window import Window, has_display


@pytest.fixture
def windows():
    pair = Window("one", (40, 30)), Window("other", (40, 30))
    for window in pair:
        window.events()
    yield pair
    for window in pair:
        window.close()


def shows_a_frame(window):
    frame = new_surface((40, 30))
    frame.fill((1, 2, 3))
    window.show(frame, fps=1000)
    return window.is_open and (pixels(window._native.get_surface()) == (1, 2, 3)).all()


def test_a_close_button_closes_its_own_window_whichever_reads_the_event(windows):
    one, other = windows
    pygame.event.post(pygame.Event(pygame.WINDOWCLOSE, window=other._native))
    one.events()
    assert [shows_a_frame(one), shows_a_frame(other)] == [True, False]


@pytest.mark.parametrize("shut_down", [pygame.quit, pygame.display.quit, pygame.font.quit])
def test_windows_and_text_outlive_another_librarys_shutdown(windows, shut_down):
    label(f"before {shut_down.__module__}", 20)
    shut_down()
    assert all(map(shows_a_frame, windows))
    assert pygame.mask.from_surface(label(f"after {shut_down.__module__}", 20)).count() > 0


def test_an_environment_plays_on_after_its_window_is_closed():
    env = gym.make("Puzzle8-v0", render_mode="human")
    env.reset(seed=0)
    pygame.event.post(pygame.Event(pygame.QUIT))
    assert [env.step(0)[1] for _ in range(2)] == [-1, -1]
    assert not env.unwrapped.renderer._window.is_open


def test_a_dummy_driver_is_no_display():
    assert not has_display()


def test_pixels_are_rows_of_red_green_and_blue():
    surface = new_surface((3, 2))
    surface.set_at((2, 0), (10, 20, 30))
    assert pixels(surface).tolist() == [[[0, 0, 0], [0, 0, 0], [10, 20, 30]], [[0, 0, 0]] * 3]
