import gymnasium as gym
import numpy as np
import pygame
import pytest

from pocket_arcade.envs.balls.pictures import BOX, FLOOR, ORANGE, draw_balls, empty_box
from pocket_arcade.envs.balls.scene import Scene, box_for
from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.display.drawing import GOOD, pixels
from pocket_arcade.session import Session

ID = "BallDodge-v0"


def key(session, code, *kinds):
    for kind in kinds or (pygame.KEYDOWN, pygame.KEYUP):
        session.handle(pygame.Event(kind, key=code))


def run_steps(session, steps):
    for _ in range(4 * steps):
        frame = session.frame()
    return frame


@pytest.fixture(params=[False, True], ids=["discrete", "continuous"])
def session(request):
    return Session(gym.make(ID, continuous=request.param).unwrapped, seed=0)


def test_play_waits_for_a_move_and_counts_a_short_tap(session):
    state = session.env.batch.state
    run_steps(session, 2)
    assert state.episodes.steps[0] == 0
    key(session, pygame.K_a)
    run_steps(session, 3)
    assert (state.episodes.steps[0], *state.ship[0]) == (3, 152, 500)
    key(session, pygame.K_SPACE)
    run_steps(session, 3)
    assert state.episodes.steps[0] == 3


def test_held_keys_add_up(session):
    for code in (pygame.K_UP, pygame.K_w, pygame.K_RIGHT):
        key(session, code, pygame.KEYDOWN)
    run_steps(session, 2)
    assert session.env.batch.state.ship[0] == pytest.approx([160 + 16 / 2**0.5, 500 - 16 / 2**0.5])


def test_the_ship_flies_to_a_held_pointer_and_stops(session):
    session.handle(pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=(BOX.left + 200, BOX.top + 520)))
    run_steps(session, 10)
    assert session.env.batch.state.ship[0] == pytest.approx([200, 520], abs=4.5)


def test_the_hint_turns_on_and_off(session):
    shown = []
    for _ in range(2):
        key(session, pygame.K_h)
        shown.append((pixels(session.frame()) == GOOD).all(axis=2).any())
    assert shown == [True, False]


def test_a_step_is_animated_frame_by_frame():
    env = gym.make(ID, balls=1, ball_speed=3).unwrapped
    env.reset(seed=0)
    state, before = env.batch.state, copy_state(env.batch.state)
    env.step(0)
    after = env.get_state()
    centres = []
    for frame in env.renderer.view.animate(before, 0, state):
        box = pixels(frame.subsurface(BOX)).astype(int)
        rows, columns = np.nonzero(box[..., 0] - box[..., 2] > 80)
        centres.append((columns.mean() + 0.5, rows.mean() + 0.5))
    assert centres == pytest.approx(
        np.add((160, 284), np.outer([1, 2, 3, 4], state.velocities[0, 0])), abs=0.5
    )
    assert env.get_state() == after


@pytest.mark.parametrize("scale", [1, 0.3, 0.15])
def test_balls_in_the_corners_are_drawn_at_any_scale(scale):
    surface = empty_box().copy()
    draw_balls(surface, np.array([(5, 5), np.divide(BOX.size, scale) - 5]), scale)
    box = pixels(surface.subsurface(BOX))
    assert min(box[:10, :10, 0].max(), box[-10:, -10:, 0].max()) > 0.95 * ORANGE[0]
    assert tuple(box[50, 50]) == FLOOR


def test_balls_smaller_than_a_pixel_brighten_it_by_their_number():
    surface, crowds = empty_box().copy(), [0, 1, 4, 16, 64]
    draw_balls(surface, np.repeat([(50 * column + 25, 25) for column in range(5)], crowds, axis=0), 0.02)
    reds = pixels(surface.subsurface(BOX))[0, :5, 0].tolist()
    assert FLOOR[0] == reds[0] < reds[1] - 30 < reds[2] - 60 < reds[3] - 90
    assert reds[4] == ORANGE[0]


def test_text_shows_the_ship_and_the_balls():
    env = gym.make(ID, balls=1, render_mode="ansi")
    env.reset(seed=0)
    env.step(0)
    lines = env.render().splitlines()
    assert lines[0] == "step 1 of 900"
    assert lines[2 + 500 // 16][1 + 160 // 8] == "A"
    assert "".join(lines[1:]).count("o") == 1


@pytest.mark.parametrize("engine", ["compiled", "numpy"])
def test_the_scene_adds_a_ball_a_frame_up_to_its_count(engine):
    scene, counts = Scene(5, engine, seed=0), []
    for _ in range(7):
        scene.advance()
        counts.append(len(scene.world.positions))
    assert counts == [2, 3, 4, 5, 5, 5, 5]
    assert scene.world.energy == pytest.approx(5 * 25 / 2)


def test_the_box_grows_for_large_counts():
    assert box_for(100) == box_for(500) == (320, 568)
    assert Scene(2000, filled=True).world.size == (640, 1136)


def test_the_balls_command_writes_a_video(cli, tmp_path):
    result = cli("balls", "--count", 20, "--engine", "NumPy", "--seconds", 0.2, "--out", "scene.gif")
    assert result.status == 0
    assert len(pygame.image.load_animation(tmp_path / "scene.gif")) == 6


@pytest.mark.parametrize(
    ("option", "value", "wanted"),
    [
        ("count", 0, "a whole number from 1 to 1,000,000"),
        ("count", 1_000_001, "a whole number from 1 to 1,000,000"),
        ("seconds", "nan", "a number from 0.1"),
        ("seconds", 0, "a number from 0.1"),
    ],
)
def test_the_balls_command_names_a_bad_option(cli, option, value, wanted):
    result = cli("balls", f"--{option}", value)
    assert result.status == 2
    assert f"{option} must be {wanted}" in result.err
