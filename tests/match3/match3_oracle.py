"""Match-3 written naively, on lists of rows with None for an empty cell. It shares no code with the game."""

from itertools import pairwise

import numpy as np

STRAIGHT = [(-1, 0), (0, 1), (1, 0), (0, -1)]
DIAGONAL = [(-1, 1), (1, 1), (1, -1), (-1, -1)]


def grid_of(tiles, game):
    rows = np.asarray(tiles).ravel()[: game.cells].reshape(game.rows, game.columns).tolist()
    return [[None if tile == game.colors else tile for tile in row] for row in rows]


def at(grid, row, column):
    return grid[row][column] if 0 <= row < len(grid) and 0 <= column < len(grid[0]) else None


def tile_cells(grid):
    return [(r, c) for r, row in enumerate(grid) for c, tile in enumerate(row) if tile is not None]


def in_runs(grid):
    found = set()
    for row, column in tile_cells(grid):
        for down, right in ((0, 1), (1, 0)):
            line = [(row + step * down, column + step * right) for step in range(3)]
            if all(at(grid, *cell) == grid[row][column] for cell in line):
                found.update(line)
    return found


def groups(grid, cells):
    left, count = set(cells), 0
    while left:
        count += 1
        waiting = [left.pop()]
        while waiting:
            row, column = waiting.pop()
            for cell in ((row + down, column + right) for down, right in STRAIGHT):
                if cell in left and at(grid, *cell) == grid[row][column]:
                    left.remove(cell)
                    waiting.append(cell)
    return count


def fallen(grid, cleared):
    columns = []
    for c, column in enumerate(zip(*grid, strict=True)):
        kept = [tile for r, tile in enumerate(column) if (r, c) not in cleared]
        columns.append([None] * (len(column) - len(kept)) + kept)
    return [list(row) for row in zip(*columns, strict=True)]


def settle(grid):
    """Without refills: the still board, the tiles and the combos."""
    tiles = combos = 0
    while cleared := in_runs(grid):
        tiles, combos = tiles + len(cleared), combos + groups(grid, cleared)
        grid = fallen(grid, cleared)
    return grid, tiles, combos


def dragged(grid, path):
    grid = [list(row) for row in grid]
    for (row, column), (to_row, to_column) in pairwise(path):
        grid[row][column], grid[to_row][to_column] = grid[to_row][to_column], grid[row][column]
    return grid


def steps_from(grid, cell, diagonals):
    """For each direction, the cell that a held tile may enter, or None."""
    cells = [(cell[0] + down, cell[1] + right) for down, right in STRAIGHT + DIAGONAL * diagonals]
    return [None if at(grid, *other) is None else other for other in cells]


def all_paths(grid, moves, diagonals, start=None):
    paths = latest = [[cell] for cell in tile_cells(grid) if start in (None, cell)]
    for _ in range(moves):
        latest = [[*path, to] for path in latest for to in steps_from(grid, path[-1], diagonals) if to]
        paths = paths + latest
    return paths


def makes_run(grid, cell, other):
    return None not in (at(grid, *cell), at(grid, *other)) and bool(in_runs(dragged(grid, [cell, other])))
