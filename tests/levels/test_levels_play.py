import re

import gymnasium as gym
import numpy as np
import pygame
import pytest
from levels.levels_boards import ID, drawn, place, random_board, swap
from support import ROOT

from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.display.drawing import pixels
from pocket_arcade.envs.levels.env import cells_of
from pocket_arcade.envs.levels.level_files import read_level
from pocket_arcade.envs.levels.waves import waves
from pocket_arcade.session import Session

DOWN, MOTION, UP = pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION, pygame.MOUSEBUTTONUP


def test_the_animations_waves_are_those_of_the_move():
    chance, env, compared = np.random.default_rng(0), gym.make(ID).unwrapped, 0
    for _ in range(40):
        state = place(env, *random_board(chance)).batch.state
        before, action = copy_state(state), int(state.mask[0].argmax())
        env.step(action)
        for wave in waves(before, action):
            for cell, path in wave.paths.items():
                assert path[-1] == cell and path == sorted(path, key=lambda cell: cell // 12)
                assert path[0] < 0 or wave.cleared[0, path[0]] in (0, 6, wave.settled[0, cell])
                assert path[0] < 0 or wave.cleared[1, path[0]] in (0, wave.settled[1, cell])
        assert (wave.counters[:8] == state.counters[0, :8]).all()
        assert (wave.settled[2] == state.board[0, 2]).all()
        compared += (wave.settled == state.board[0]).all()
    assert compared > 25  # the others were dealt again


@pytest.mark.parametrize("pair", ["R- B|", "R- B*", "R* B*", "@ R", "@ R-", "@ R*", "@ @"])
def test_every_pair_is_animated(pair):
    env = place(gym.make(ID, render_mode="rgb_array").unwrapped, drawn(f"{pair} . R/. @ 2 .~/R . . ."))
    before = copy_state(env.batch.state)
    env.step(0)
    frames = env.renderer.view.animate(before, 0, env.batch.state)
    assert len({pixels(next(frames)).tobytes() for _ in range(30)}) > 20


@pytest.mark.parametrize("gesture", ["drag", "clicks"])
def test_the_mouse_plays_legal_swaps_alone(gesture):
    env = gym.make(ID, level=1).unwrapped
    session, state = Session(env, 0), env.batch.state

    def play(action):
        first, second = (tuple(env.renderer.view.center(cell)) for cell in cells_of(action))
        events = (
            [(DOWN, second), (MOTION, first)]
            if gesture == "drag"
            else [(DOWN, first), (UP, first), (DOWN, second)]
        )
        for kind, position in events:
            session.handle(pygame.Event(kind, pos=position, button=1))
        session.frame()

    play(int(state.mask[0].argmin()))
    assert state.episodes.steps[0] == 0
    twin, action = gym.make(ID, level=1).unwrapped, int(np.flatnonzero(state.mask[0])[-1])
    twin.reset()
    twin.set_state(env.get_state())
    play(action)
    assert (state.observation[0] == twin.step(action)[0]).all()


def test_keys_and_meanings_name_the_same_swap():
    env = gym.make(ID).unwrapped
    assert env.get_keys_to_action()["3", "b", pygame.K_UP] == swap(1, 1, "down")
    assert env.get_action_meanings()[swap(1, 1, "down")] == "SWAP ROW 1 COLUMN 1 DOWN"


def test_planes_and_flat_hold_what_the_manual_says():
    for level in (4, 34):
        own, planes, flat = (
            gym.make(ID, level=level, observation=kind).reset(seed=0)[0] for kind in (None, "planes", "flat")
        )
        (pieces, colors, ice), counters = own[:432].reshape(3, 12, 12), own[432:]
        board = [*(colors == color for color in range(1, 7)), *(pieces == piece for piece in range(2, 6))]
        board += [(pieces - 6).clip(0) / 3, ice / 3, pieces != 6]
        scaled = counters / (counters + 20)
        scaled[9] = counters[9] / 6
        np.testing.assert_allclose(planes, [*board, *(np.full((12, 12), value) for value in scaled)], 1e-6)
        np.testing.assert_allclose(flat, [*np.ravel(board), *scaled], 1e-6)


@pytest.mark.parametrize("kind", ["planes", "flat", "pixels"])
def test_the_manual_gives_each_observations_shape(kind):
    shape = gym.make(ID, observation=kind).observation_space.shape
    assert f'`"{kind}"` has the shape {shape}' in (ROOT / "docs" / "levels.md").read_text("utf-8")


def test_pixels_tell_every_kind_of_cell_and_every_count_apart():
    env = gym.make(ID, level=1, observation="pixels").unwrapped
    env.reset(seed=0)
    state, frames = env.batch.state, []
    pieces = [(piece, color) for piece in range(1, 5) for color in range(1, 7)]
    cells = [(*piece, ice) for piece in [*pieces, (0, 0), (5, 0), (7, 0), (8, 0), (9, 0)] for ice in range(4)]
    for state.board[0, :, 0] in [*cells, (6, 0, 0)]:
        frames.append(env.batch.observe()[0].astype(int))
    for counter in (0, 6, 7, 8):
        for state.counters[0, counter] in (1, 2, 99, 100):
            frames.append(env.batch.observe()[0].astype(int))
    assert len({(frame // 16).tobytes() for frame in frames}) == len(frames)


def test_the_manuals_level_is_read(tmp_path):
    (example,) = re.findall(
        "```toml\n(.*?)```", (ROOT / "docs" / "level-files.md").read_text("utf-8"), re.DOTALL
    )
    (tmp_path / "pond.toml").write_text(example)
    assert read_level(tmp_path / "pond.toml").counters[:9].tolist() == [20, 0, 0, 0, 0, 0, 10, 6, 15]
