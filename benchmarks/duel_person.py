"""A program that plays Duel as a beginner might, with key presses in the loop of `play`.

It sees the screen 300 ms late, changes its keys four times a second, and enters no motion.
"""

from collections import deque

import gymnasium as gym
import numpy as np
import pygame

from pocket_arcade.envs.duel.combat import ACTION, FIRST_MOVE, SHOT, X, Y
from pocket_arcade.envs.duel.scripts import JUMP_RANGE, KICK_RANGE, THROW_RANGE
from pocket_arcade.session import Session

LATE_FRAMES, FRAMES_PER_CHOICE = 18, 15
KEYS = {
    "up": pygame.K_UP,
    "down": pygame.K_DOWN,
    "punch": pygame.K_j,
    "kick": pygame.K_k,
    "throw": pygame.K_l,
}
BUTTONS = pygame.K_j, pygame.K_k, pygame.K_l


def choose(fighters: np.ndarray, rng: np.random.Generator) -> set[int]:
    own, other = fighters
    ahead = -(own[X] + other[X])
    if own[Y]:
        habits = ["kick"]
    elif other[Y] and abs(ahead) < JUMP_RANGE:
        habits = ["back", "back", "kick"]
    elif abs(ahead) < THROW_RANGE:
        habits = ["throw", "punch", "down kick", "down back"]
    elif abs(ahead) < KICK_RANGE + 150:
        habits = ["kick", "down kick", "down back", "down back"]
    elif other[SHOT] or (other[ACTION] >= FIRST_MOVE and abs(ahead) < JUMP_RANGE):
        habits = ["down back", "down back", "up forward"]
    else:
        habits = ["forward"] * 5 + ["up forward", "down back"]
    forward, back = (pygame.K_RIGHT, pygame.K_LEFT)[:: 1 if ahead > 0 else -1]
    return {(KEYS | {"forward": forward, "back": back})[word] for word in rng.choice(habits).split()}


def play_round(session: Session, rng: np.random.Generator):
    """Yields each frame."""
    state, held, frame = session.env.batch.state, set(), 0
    screens = deque([state.fighters[0].copy()], maxlen=LATE_FRAMES)
    while not session.controls.has_ended:
        if frame % FRAMES_PER_CHOICE == 0:
            keys = choose(screens[0], rng)
            for key in sorted(held - keys.difference(BUTTONS)):
                session.handle(pygame.Event(pygame.KEYUP, key=key))
            for key in sorted(keys - held.difference(BUTTONS), key=BUTTONS.__contains__):
                session.handle(pygame.Event(pygame.KEYDOWN, key=key))
            held = keys
        yield session.frame()
        screens.append(state.fighters[0].copy())
        frame += 1


def win_rate(opponent: str, rounds: int) -> float:
    env, rng, won = gym.make("Duel-v0", opponent=opponent).unwrapped, np.random.default_rng(0), 0
    session, blank = Session(env, 0), pygame.Surface((1, 1))
    for _ in range(rounds):
        session.controls.step_frames = lambda *_: iter([blank] * env.game.rules.frames_per_step)
        deque(play_round(session, rng), maxlen=0)
        won += bool(env.batch.state.episodes.success[0])
        session.handle(pygame.Event(pygame.KEYDOWN, key=pygame.K_n))
    return won / rounds
