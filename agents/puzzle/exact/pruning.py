"""A finite state machine that forbids duplicate sequences of moves (Taylor and Korf, 1993).

Two sequences from one cell are duplicates when they shift the tiles alike. Only the shortest, and of those
the first in alphabetical order, is allowed. That keeps one shortest solution of every board.
"""

from functools import cache

import numpy as np

from pocket_arcade.agents.puzzle.moves import Shape, destinations
from pocket_arcade.envs.core.state import Array

CELL_BITS = 5
CELL_MASK = (1 << CELL_BITS) - 1
STATE_SHIFT = 2 * CELL_BITS


@cache
def move_machine(shape: Shape, longest: int) -> Array:
    """[state, direction]: 0 if forbidden; else the next state, the blank's cell and its next, as bit fields.

    It knows duplicates of up to `longest` moves. A search starts in the state numbered as the blank's cell.
    """
    ends = destinations(shape)
    blanks, parents, suffixes, following, refuses, levels = _allowed_sequences(ends, longest)
    # A state need only remember the longest end of its sequence that may yet grow into a duplicate.
    matters = refuses | (np.arange(len(blanks)) < len(ends))
    for level in reversed(levels):
        matters[parents[level][matters[level]]] = True
    states = np.cumsum(matters) - 1
    for level in levels:
        states[level] = np.where(matters[level], states[level], states[suffixes[level]])
    onward, origins = following[matters], blanks[matters, None]
    packed = states[onward] << STATE_SHIFT | origins << CELL_BITS | blanks[onward]
    return np.where(onward < 0, 0, packed).astype(np.uint32)


def _allowed_sequences(ends: Array, longest: int) -> tuple[Array, Array, Array, Array, Array, list[slice]]:
    """Numbers them breadth-first, from the empty one of each cell.

    For each: where it leaves the blank; itself without its last move, and without its first; what follows it
    in each direction, or -1; and whether one more move makes a new duplicate. Last, the numbers by length.
    """
    cells, directions = ends.shape
    lots = np.random.default_rng(0).integers(1 << 63, size=(cells + 1, cells))
    blanks = parents = suffixes = np.arange(cells)
    # A key stands for the first cell and for where each tile has gone.
    tiles, keys = np.tile(np.arange(cells, dtype=np.uint8), (cells, 1)), lots[cells]
    following, refuses = np.zeros((0, directions), np.int64), np.zeros(0, bool)
    levels: list[slice] = []
    for _ in range(longest):
        level = slice(len(following), len(blanks))
        rests = following[suffixes[level]] if levels else np.where(ends == blanks[:, None], -1, ends)
        place, direction = np.nonzero(rests >= 0)
        origin = blanks[level][place]
        cell = ends[origin, direction]
        tile = tiles[place, cell]
        key = keys[level][place] ^ lots[tile, cell] ^ lots[tile, origin]
        firsts = np.unique(np.concatenate([keys, key]), return_index=True)[1]
        new = np.sort(firsts[firsts >= len(keys)]) - len(keys)
        onward = np.full(rests.shape, -1)
        onward[place[new], direction[new]] = len(keys) + np.arange(len(new))
        tiles = tiles[place[new]]
        tiles[np.arange(len(new)), origin[new]] = tile[new]
        levels.append(slice(len(keys), len(keys) + len(new)))
        following = np.concatenate([following, onward])
        refuses = np.concatenate([refuses, ((rests >= 0) & (onward < 0)).any(axis=1)])
        blanks, keys = np.concatenate([blanks, cell[new]]), np.concatenate([keys, key[new]])
        parents = np.concatenate([parents, level.start + place[new]])
        suffixes = np.concatenate([suffixes, rests[place[new], direction[new]]])
    last = len(blanks) - len(following)
    following = np.concatenate([following, np.full((last, directions), -1)])
    return blanks, parents, suffixes, following, np.concatenate([refuses, np.zeros(last, bool)]), levels
