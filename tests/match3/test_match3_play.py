from itertools import combinations, pairwise

import gymnasium as gym
import numpy as np
import pygame
import pytest
from match3 import match3_oracle as oracle

from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.display.drawing import pixels
from pocket_arcade.envs.display.gems import GEMS, gem
from pocket_arcade.session import Session

DOWN, MOTION, UP = pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION, pygame.MOUSEBUTTONUP


class Player:
    def __init__(self, env_id, board=None, **options):
        self.env = gym.make(env_id, **{"rows": 4, "columns": 4, "colors": 6, **options}).unwrapped
        self.session = Session(self.env, 0)
        self.env.reset(seed=0, options=board and {"board": board})
        self.view, self.observation = self.env.renderer.view, self.env.batch.state.observation[0]

    def mouse(self, kind, row, column, frames=1):
        position = self.view.centers[0] + pygame.Vector2(column, row) * self.view.cell
        self.session.handle(pygame.Event(kind, pos=(int(position.x), int(position.y)), button=1))
        return self.wait(frames)

    def wait(self, frames):
        return [pixels(self.session.frame()) for _ in range(frames)]

    @property
    def route(self):
        moves = self.env.game.moves - self.observation[-2]
        return [divmod(cell, 4) for cell in self.env.batch.state.route[0, : moves + 1].tolist()]


@pytest.mark.parametrize(("diagonals", "moves"), [(False, 6), (True, 3)])
def test_a_fast_drag_makes_a_legal_path(diagonals, moves):
    player = Player("Match3-v0", diagonals=diagonals)
    start = oracle.grid_of(player.observation, player.env.game)
    player.mouse(DOWN, 0, 0, frames=0)
    player.mouse(MOTION, 9, 9)  # far outside the window
    assert (player.route[-1], len(player.route)) == ((3, 3), moves + 1)
    assert all(to in oracle.steps_from(start, cell, diagonals) for cell, to in pairwise(player.route))
    assert oracle.grid_of(player.observation, player.env.game) == oracle.dragged(start, player.route)


def test_a_slow_diagonal_drag_does_not_clip_its_neighbours():
    player = Player("Match3-v0")
    player.mouse(DOWN, 1, 1)
    for way in np.linspace(0, 1, 12):
        player.mouse(MOTION, 1.1 + way, 1 + way, frames=0)
    player.wait(1)
    assert player.route == [(1, 1), (2, 2)]


def test_a_fast_drag_to_a_cells_corner_keeps_up_and_lands_there():
    player = Player("Match3-v0")
    player.mouse(DOWN, 1, 0)
    player.mouse(MOTION, 1.4, 2.6)
    assert player.route == [(1, 0), (1, 1), (1, 2)]
    player.mouse(UP, 1.4, 2.6)
    assert player.env.batch.state.route[0, :4].tolist() == [4, 5, 6, 7]
    assert player.observation[-1] == 4


def test_the_held_tile_follows_the_pointer_and_a_click_costs_nothing():
    player = Player("Match3-v0")
    start = player.observation.copy()
    assert (player.mouse(DOWN, 1, 1)[0] != player.mouse(MOTION, 1, 1.2)[0]).any()
    player.mouse(UP, 1, 1.2)
    assert (player.observation == start).all()
    assert player.env.batch.state.episodes.steps[0] == 0


def test_the_last_move_lets_go_and_input_during_the_cascade_is_dropped():
    player = Player("Match3-v0", "RRBR/GLDH/LDHG/DHGL", moves=1)
    player.mouse(DOWN, 0, 3)
    player.mouse(MOTION, 0, 2, frames=3)
    settled = player.observation.copy()
    for event in ((UP, 0, 2), (DOWN, 3, 3), (MOTION, 3, 0), (UP, 3, 0)):
        player.mouse(*event)
    player.wait(120)
    assert settled[-1] == 4
    assert (player.observation == settled).all()


def test_a_drag_stops_short_of_empty_cells():
    player = Player("Match3-v0", "R.../GL../LDHG/DHGL", refill=False, diagonals=False)
    player.mouse(DOWN, 1, 0)
    player.mouse(MOTION, 1, 3)
    assert player.route == [(1, 0), (1, 1)]


@pytest.mark.parametrize(
    "gesture", [[(DOWN, 0, 3), (MOTION, 0, 2)], [(DOWN, 0, 3), (UP, 0, 3), (DOWN, 0, 2)]]
)
def test_a_swap_is_dragged_or_clicked_and_one_with_no_run_is_not_played(gesture):
    player = Player("Match3Swap-v0", "RRBR/GLDH/LDHG/DHGL")
    for row_shift, steps in ((2, 0), (0, 1)):
        for kind, row, column in gesture:
            player.mouse(kind, row + row_shift, column)
        player.mouse(UP, row_shift, 2)
        assert player.env.batch.state.episodes.steps[0] == steps
    assert player.observation[-1] == 29


@pytest.mark.parametrize("env_id", ["Match3Combo-v0", "Match3Swap-v0"])
def test_a_hint_is_drawn_and_changes_nothing(env_id):
    player = Player(env_id)
    plain, state = player.wait(1)[0], player.env.get_state()
    player.session.handle(pygame.Event(pygame.KEYDOWN, key=pygame.K_h))
    assert (player.wait(1)[0] != plain).any()
    assert player.env.get_state() == state


@pytest.mark.parametrize(
    ("env_id", "options"), [("Match3-v0", {"moves": 2}), ("Match3Swap-v0", {"colors": 8})]
)
def test_a_cascade_lands_on_the_board_that_the_rules_made(env_id, options):
    env = gym.make(env_id, rows=4, columns=4, turns=4, **options).unwrapped
    view, state, (_, info) = env.renderer.view, env.batch.state, env.reset(seed=3)
    cascades = 0
    while not state.episodes.terminated[0]:
        before, action = copy_state(state), int(info["action_mask"].argmax())
        _, reward, *_, info = env.step(action)
        frames = [pixels(frame.subsurface(view.board)) for frame in view.animate(before, action, state)]
        if reward:
            cascades += 1
            assert len(frames) > 20
            assert (frames[-2] == frames[-1]).all()
    assert cascades


def test_colours_differ_by_shape():
    shapes = [pygame.surfarray.array_alpha(gem(color, 48)) > 127 for color in range(len(GEMS))]
    assert min((one != other).sum() for one, other in combinations(shapes, 2)) > 60
