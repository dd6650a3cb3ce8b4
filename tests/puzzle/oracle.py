"""A sliding puzzle and a breadth-first search that share nothing with the solvers."""

from functools import cache
from itertools import groupby

import gymnasium as gym
import numpy as np
from support import reference_rows

STEPS = {"U": (-1, 0), "R": (0, 1), "D": (1, 0), "L": (0, -1)}


def goal_of(cells):
    return (*range(1, cells), 0)


def moved(tiles, columns, letter):
    blank = tiles.index(0)
    row, column = blank // columns + STEPS[letter][0], blank % columns + STEPS[letter][1]
    if not (0 <= row < len(tiles) // columns and 0 <= column < columns):
        return None
    after = list(tiles)
    after[blank], after[row * columns + column] = after[row * columns + column], 0
    return tuple(after)


def neighbours(tiles, columns, tap=False):
    for letter in STEPS:
        after = tiles
        while after := moved(after, columns, letter):
            yield after
            if not tap:
                break


def played(board, moves):
    tiles = tuple(np.ravel(board).tolist())
    for letter in moves:
        tiles = moved(tiles, len(board[0]), letter)
    return tiles


@cache
def depths(rows, columns, tap=False, limit=None, goal=None):
    found = {goal or goal_of(rows * columns): 0}
    level = list(found)
    depth = 0
    while level and depth != limit:
        depth += 1
        level = {after for tiles in level for after in neighbours(tiles, columns, tap) if after not in found}
        found |= dict.fromkeys(level, depth)
    return found


def grid(tiles, columns):
    return np.reshape(tiles, (-1, columns))


def shuffled(rows, columns, seed):
    return grid(gym.make("Puzzle15-v0", rows=rows, columns=columns).reset(seed=seed)[0], columns)


def reference_boards(name):
    rows = [list(map(int, line.split())) for line in reference_rows(name)]
    return [(row[1], grid(row[2:], round(len(row[2:]) ** 0.5))) for row in rows]


def replay(board, solution, tap=False):
    """Plays a solution in the environment, which must end at its last step and within the step limit."""
    rows, columns = np.shape(board)
    env = gym.make("Puzzle15-v0", rows=rows, columns=columns, tap=tap)
    tiles, actions = tuple(env.reset(options={"board": board})[0].tolist()), []
    for run in ["".join(run) for _, run in groupby(solution.moves)] if tap else solution.moves:
        tiles = played(grid(tiles, columns), run)
        actions.append(tiles.index(0) if tap else "URDL".index(run))
    assert [env.step(action)[2:4] for action in actions] == [(False, False)] * (solution.length - 1) + [
        (True, False)
    ]
