"""What the render modes, `watch` and `play` promise for every id."""

import numpy as np
import pygame
import pytest
from trials import assert_same, every_game, every_id, rollout, started

from pocket_arcade.contract.rendering import play_at_random
from pocket_arcade.envs.display.drawing import pixels
from pocket_arcade.session import Session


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
@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_frames_follow_the_play(env_id, mode):
    env, seen = started(env_id, render_mode=mode, max_steps=12), set()
    for seed in range(30):
        rollout(env, 1, seed)
        seen.add(np.asarray(env.render()).tobytes())
    assert len(seen) > 5


def legal_actions_from_random_input(env, monkeypatch):
    taken, step = set(), type(env).step

    def noting_step(stepped, action):
        if stepped is env and env.action_masks()[action]:  # hints step a copy
            taken.add(int(action))
        return step(stepped, action)

    monkeypatch.setattr(type(env), "step", noting_step)
    play_at_random(env)
    return taken


@every_id
def test_random_input_plays_several_legal_actions(env_id, monkeypatch):
    assert len(legal_actions_from_random_input(started(env_id), monkeypatch)) > 1


@every_game
def test_controls_that_hear_nothing_would_be_noticed(env_id, monkeypatch):
    env = started(env_id)
    monkeypatch.setattr(env.game.spec.load("controls"), "handle", lambda *_: None)
    assert len(legal_actions_from_random_input(env, monkeypatch)) <= 1  # real time has an idle action
