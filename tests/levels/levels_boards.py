"""Positions for the tests: drawn as the ansi mode prints them, or at random."""

import gymnasium as gym
import numpy as np

from pocket_arcade.envs.levels.level_files import has_room
from pocket_arcade.envs.levels.rules import deal, mark_swaps

ID = "Match3Levels-v0"
MARKS, LETTERS = "_.-|*@#123", " RBGYPK"


def place(env, board, colors=6, goals=99):
    """Puts a board, shaped (layer, cell), into a bare environment."""
    state = env.batch.state
    env.reset(seed=int(board.sum()))
    state.board[0], state.counters[0] = board, [*[goals] * 8, 50, colors, 8 * goals]
    state.observation[0] = [*board.ravel(), *state.counters[0]]
    mark_swaps(state.board[0], state.mask[0])
    return env


def drawn(text):
    """A full stop is a plain tile, of one of four colours that make no run. Red and blue are left free."""
    board = np.zeros((3, 12, 12), np.int8)
    board[0] = MARKS.index("#")
    for row, line in enumerate(text.split("/")):
        for column, word in enumerate(line.split()):
            color = 3 + (2 * row + column) % 4 if word[0] == "." else max(0, LETTERS.find(word[0]))
            board[:, row, column] = MARKS.find(word.rstrip("~")[-1]), color, word.count("~")
    board[0][board[0] < 0] = MARKS.index(".")
    return board.reshape(3, 144)


def started(text):
    return place(gym.make(ID, render_mode="ansi").unwrapped, drawn(text))


def random_board(chance):
    """A dealt board of any shape that a level file may have, and its number of colours."""
    while True:
        rows, columns = chance.integers(1, 13, 2) if chance.random() < 0.7 else (12, 12)
        specials, holes, crates = chance.choice([0, 0.05, 0.3], 3)
        weights = np.array([1, *[specials / 4] * 4, holes, *[crates / 3] * 3])
        board = np.zeros((3, 12, 12), np.int8)
        board[0] = 6
        board[0, :rows, :columns] = 1 + chance.choice(9, (rows, columns), p=weights / weights.sum())
        board[2] = chance.integers(0, 4, (12, 12)) * (board[0] != 6)
        if has_room(board[0]):
            board, colors = board.reshape(3, 144), int(chance.integers(3 + (rows * columns > 30), 7))
            deal(board, np.empty(288, np.int8), colors, chance.integers(2**63, size=1).astype(np.uint64), 0)
            return board, colors


def swap(row, column, way):
    return 12 * row + column + 144 * ("right", "down").index(way)
