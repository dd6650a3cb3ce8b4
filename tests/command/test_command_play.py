"""A person's keys and gamepad, through the loop that `play` runs, and what the pictures show."""

import gymnasium as gym
import numpy as np
import pygame
import pytest

from pocket_arcade.agents import make_agent
from pocket_arcade.envs.command.rules import IMPACT, LANDED, SCORE
from pocket_arcade.session import Session

PRESS, ARCADE = IDS = "CommandInput-v0", "CommandInputArcade-v0"
NUMPAD_KEYS = {digit: getattr(pygame, f"K_KP{digit}") for digit in "12346789"} | {
    "P": pygame.K_j,
    "K": pygame.K_k,
}


def key(code, down=True):
    return pygame.Event(pygame.KEYDOWN if down else pygame.KEYUP, key=code)


class Player:
    def __init__(self, env_id, attack=0, facing_left=0):
        self.env, seed = gym.make(env_id).unwrapped, 0
        while self.env.reset(seed=seed)[0][:2].tolist() != [attack, facing_left]:
            seed += 1
        self.session, self.scene = Session(self.env, seed), self.env.batch.state.observation[0]
        self.controls = self.session.controls
        self.controls.view.still = lambda state: self.controls.view.surface  # drawing is tested below
        self.session.handle(key(pygame.K_SPACE))

    def run(self, timeline, until=-22):
        """`timeline` maps the frames left before the first impact to events."""
        for frames_left in range(self.scene[IMPACT], until, -1):
            for event in timeline.get(frames_left, ()):
                self.session.handle(event)
            self.session.frame()

    def tap(self, script):
        """Taps written as key@frames-left, or held as key@from:to."""
        timeline = {}
        for entry in script.split():
            code, (start, _, end) = NUMPAD_KEYS[entry[0]], entry[2:].partition(":")
            timeline.setdefault(int(start), []).append(key(code))
            timeline.setdefault(int(end or int(start) - 1), []).append(key(code, down=False))
        self.run(timeline)


@pytest.mark.parametrize("env_id", IDS)
def test_arrow_keys_roll_through_the_diagonal_even_within_one_frame(env_id):
    player = Player(env_id, attack=1)
    player.run({9: [key(pygame.K_DOWN), key(pygame.K_RIGHT), key(pygame.K_DOWN, False), key(pygame.K_j)]})
    assert (player.scene[SCORE], player.controls.advice) == (1, "")


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("part", ["hat", "axes", "buttons"])
def test_a_gamepad_enters_a_move_facing_left(env_id, part):
    motion = {
        "hat": [pygame.Event(pygame.JOYHATMOTION, value=value) for value in [(0, -1), (1, -1), (1, 0)]],
        "axes": [
            pygame.Event(pygame.JOYAXISMOTION, axis=a, value=v) for a, v in [(1, 0.9), (0, 0.7), (1, 0.2)]
        ],
        "buttons": [
            pygame.Event(kind, button=button)
            for kind, button in [
                (pygame.JOYBUTTONDOWN, 12),
                (pygame.JOYBUTTONDOWN, 14),
                (pygame.JOYBUTTONUP, 12),
            ]
        ],
    }[part]
    player = Player(env_id, attack=2, facing_left=1)
    events = [*motion, pygame.Event(pygame.JOYBUTTONDOWN, button=0)]
    player.run({16 - 4 * index: [event] for index, event in enumerate(events)})
    assert player.scene[SCORE] == 1


@pytest.mark.parametrize(
    ("env_id", "attack", "script", "reason"),
    [
        (PRESS, 0, "6@20 2@16 3@7 P@4", "3 came 2 frames late"),
        (PRESS, 0, "6@20 2@16 3@12 P@4", "P came 1 frame late"),
        (PRESS, 0, "6@20 2@16 K@13 3@10 P@4", "a stray K came before 3"),
        (PRESS, 0, "6@24 2@20 3@16 P@12", "shoryuken fired 4 frames early"),
        (PRESS, 0, "6@10 2@6 3@2 P@-2", "shoryuken came 3 frames after the window closed"),
        (PRESS, 0, "2@16 3@12 6@8 P@4", "hadouken came out, not shoryuken"),
        (PRESS, 0, "4@16 2@12 1@8 P@4", "623P was entered facing the wrong way"),
        (PRESS, 0, "6@16 2@12 P@4", "3 never came after 2"),
        (PRESS, 0, "", "623P was never started"),
        (PRESS, 0, "2@40 1@37 4@34 K@31 6@16 2@12 3@8 P@4", "6 came while the last move still locked you"),
        (ARCADE, 0, "6@60:20 2@19 3@10 P@4", "3 came 2 frames late"),
        (ARCADE, 4, "4@50:10 6@8 P@4", "the charge on 4 was 5 frames short"),
        (ARCADE, 4, "4@68:20 6@8 P@4", "6 came 2 frames late"),
    ],
)
def test_a_miss_is_explained(env_id, attack, script, reason):
    player = Player(env_id, attack)
    player.tap(script)
    assert (player.scene[LANDED], player.scene[SCORE]) == (1, 0)
    assert player.controls.advice == f"Missed: {reason}"


def test_the_hint_gives_the_motion_and_when_to_start():
    player = Player(PRESS, attack=1, facing_left=1)
    player.session.handle(key(pygame.K_h))
    assert player.controls.advice == "Hint: 2, 1, 4, P from the blue marks (17 frames before impact)"
    player.tap("2@17 1@14 4@11 P@8")
    assert player.scene[SCORE] == 1


def test_the_clock_waits_for_a_first_input_and_tab_slows_it():
    env = gym.make(PRESS).unwrapped
    session, speeds = Session(env, 0), []
    for _ in range(3):
        session.handle(key(pygame.K_TAB))
        session.frame()
        speeds.append(session.controls.speed)
    assert (speeds, env.batch.state.episodes.steps[0]) == ([0.5, 0.25, 1], 0)


@pytest.mark.parametrize("agent_name", ["expert", "random"])
def test_a_whole_fight_is_drawn_and_keeps_moving(agent_name):
    env = gym.make(ARCADE, render_mode="rgb_array")
    agent, (observation, info), ended = make_agent(agent_name, env, 0), env.reset(seed=1), False
    earlier = env.render()
    while not ended:
        observation, _, ended, _, info = env.step(agent.act(observation, info))
        if observation[IMPACT] % 5 == 0:
            picture = env.render()
            assert not np.array_equal(picture, earlier)
            earlier = picture
