"""A person's clicks and keys, through the loop that `play` runs."""

import gymnasium as gym
import pygame
import pytest

from pocket_arcade.envs.display.drawing import ACCENT, pixels
from pocket_arcade.session import Session

START = [1, 2, 3, 4, 5, 6, 0, 7, 8]
SOLVED = [1, 2, 3, 4, 5, 6, 7, 8, 0]


class Player:
    def __init__(self, **options):
        self.env = gym.make("Puzzle8-v0", **options).unwrapped
        self.session = Session(self.env, seed=0)
        self.env.reset(options={"board": START})

    def does(self, *inputs):
        """Keys by name and clicks by cell, all within one frame. Returns the board and the move count."""
        for given in inputs:
            if isinstance(given, str):
                self.session.handle(pygame.Event(pygame.KEYDOWN, key=getattr(pygame, f"K_{given}")))
            else:
                position = (2, 2) if given is None else self.env.renderer.view.cells[given].center
                self.session.handle(pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=position))
        for _ in range(120):
            self.frame = self.session.frame()
        state = self.env.batch.state
        return state.tiles[0].tolist(), state.episodes.steps[0]

    def sees_a_hint_between(self, cell, other):
        first, second = (pygame.Vector2(self.env.renderer.view.cells[each].center) for each in (cell, other))
        x, y = map(int, first.lerp(second, 0.5))
        return tuple(pixels(self.frame)[y, x]) == ACCENT


@pytest.mark.parametrize("tap", [False, True])
def test_arrows_push_tiles_their_way_and_fast_keys_are_all_kept(tap):
    assert Player(tap=tap).does("DOWN", "LEFT", "UP", "RIGHT") == ([1, 2, 3, 5, 7, 6, 0, 4, 8], 4)


@pytest.mark.parametrize(("tap", "moves"), [(False, 2), (True, 1)])
def test_a_click_slides_every_tile_up_to_the_blank(tap, moves):
    assert Player(tap=tap).does(0) == ([0, 2, 3, 1, 5, 6, 4, 7, 8], moves)


@pytest.mark.parametrize("tap", [False, True])
def test_input_that_slides_nothing_costs_no_move(tap):
    assert Player(tap=tap).does("UP", "RIGHT", 6, 4, None, "u", "q") == (START, 0)


def test_undo_takes_back_moves_and_their_count_in_the_order_asked():
    player = Player()
    assert player.does("DOWN", "DOWN", "u", "LEFT") == ([1, 2, 3, 5, 0, 6, 4, 7, 8], 2)
    assert player.does("u", "BACKSPACE", "z") == (START, 0)


def test_moves_stop_at_the_end_and_undo_reopens_the_game():
    player = Player()
    assert player.does(8, "DOWN", "h") == (SOLVED, 2)
    assert player.does("RIGHT", "u", "u") == (START, 0)
    out_of_moves = Player(max_steps=1)
    assert out_of_moves.does("DOWN", "DOWN")[1] == 1
    assert out_of_moves.does("u") == (START, 0)


def test_a_hint_points_at_the_best_tile_until_the_next_move():
    player = Player()
    assert player.does("h") == (START, 0)
    assert player.sees_a_hint_between(7, 6)
    player.does("DOWN")
    assert not player.sees_a_hint_between(7, 6)
    player.does("DOWN", "h")
    assert player.sees_a_hint_between(3, 0)


def test_a_new_shuffle_forgets_the_old_game():
    player = Player()
    player.does("DOWN")
    board, moves = player.does("LEFT", "n")
    assert board != START
    assert player.does("u") == (board, moves) == (board, 0)
