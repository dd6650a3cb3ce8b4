"""What the render modes, `watch` and `play` promise for every id."""

import random

import numpy as np
import pygame
import pytest
from trials import assert_same, every_game, every_id, rollout, started

from pocket_arcade.agents import make_agent
from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.display.drawing import pixels
from pocket_arcade.play import Session


@every_id
@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_rendering_never_changes_play_and_shows_the_state_alone(env_id, mode):
    env, blind = started(env_id, render_mode=mode, max_steps=12), started(env_id, max_steps=12)
    seen = []
    for seed in range(30):
        seen.append((env.get_state(), env.render()))
        assert_same(rollout(env, 1, seed), rollout(blind, 1, seed))
    assert env.get_state() == blind.get_state()
    assert len({np.asarray(frame).tobytes() for _, frame in seen}) > 5
    for state, frame in reversed(seen):
        env.set_state(state)
        assert_same(env.render(), frame)


@every_id
def test_a_frame_needs_no_display_sound_or_system_font(env_id, monkeypatch):
    pygame.quit()
    monkeypatch.delattr(pygame.font, "SysFont")
    env = started(env_id, render_mode="rgb_array")
    frame = env.render()
    assert (frame.dtype, frame.shape) == (np.uint8, (*env.renderer.view.size[::-1], 3))
    assert not pygame.display.get_init()
    assert not pygame.mixer.get_init()


@every_id
def test_an_animation_ends_on_the_still_and_changes_nothing(env_id):
    env = started(env_id, max_steps=4, render_mode="rgb_array")
    agent, (observation, info) = make_agent("random", env, seed=0), env.reset(seed=0)
    ended = False
    while not ended:
        before, action = copy_state(env.batch.state), agent.act(observation, info)
        observation, _, terminated, truncated, info = env.step(action)
        after, untouched, ended = env.get_state(), copy_state(before), terminated or truncated
        *_, last = env.renderer.view.animate(before, action, env.batch.state)
        assert_same(pixels(last), env.render())
        assert_same(before, untouched)
        assert env.get_state() == after


@every_id
def test_closing_one_environment_leaves_the_others_working(env_id):
    closed, shown, offscreen = (started(env_id, render_mode=mode) for mode in ("human", "human", "rgb_array"))
    closed.close()
    closed.close()
    assert_same(rollout(shown, 1), rollout(offscreen, 1))
    assert_same(pixels(shown.renderer._window._native.get_surface()), offscreen.render())
    shown.close()


@every_game
def test_a_new_game_keeps_the_players_speed(env_id):
    session = Session(started(env_id), seed=0)
    session.controls.speed = 0.5
    session.handle(pygame.Event(pygame.KEYDOWN, key=pygame.K_n))
    assert session.controls.speed == 0.5


@every_id
def test_play_survives_any_input(env_id):
    env, chance = started(env_id), random.Random(0)
    session, (width, height) = Session(env, seed=0), env.renderer.view.size
    keys = [pygame.K_UP, pygame.K_DOWN, pygame.K_LEFT, pygame.K_RIGHT, *map(ord, "abcdjkpsuwxz 123\r\t")]
    kinds = [pygame.KEYDOWN, pygame.KEYUP, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEMOTION]
    most_steps = 0
    for frame in range(300):
        position = chance.randint(-20, width + 20), chance.randint(-20, height + 60)
        key = {5: pygame.K_h, 200: pygame.K_n}.get(frame)
        kind = pygame.KEYDOWN if key else chance.choice(kinds)
        details = {"pos": position, "rel": (1, 1), "button": 1, "buttons": (1, 0, 0), "mod": 0, "unicode": ""}
        session.handle(pygame.Event(kind, key=key or chance.choice(keys), **details))
        assert session.frame().get_size() == (width, height)
        most_steps = max(most_steps, env.batch.state.episodes.steps[0])
    assert most_steps > 0 or env.game.has_masks  # random clicks may all be illegal
