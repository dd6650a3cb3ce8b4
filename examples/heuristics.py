"""Checks a heuristic of your own on every 8-puzzle, and draws the nodes that A* needs with each heuristic.

    python examples/heuristics.py    # writes heuristics.png, and needs Matplotlib

Replace `my_heuristic` with yours.
"""

from collections.abc import Callable
from itertools import permutations

import numpy as np
from matplotlib.figure import Figure

from pocket_arcade.agents.puzzle import boards_at_distance, distances, solve

Heuristic = Callable[[np.ndarray], float]


def my_heuristic(board: np.ndarray) -> float:
    """One move for each tile that is outside its row, and one for each tile that is outside its column."""
    moves = 0
    for row, tiles in enumerate(board.tolist()):
        for column, tile in enumerate(tiles):
            if tile != 0:
                home_row, home_column = divmod(tile - 1, 3)
                moves += (row != home_row) + (column != home_column)
    return moves


def all_positions() -> np.ndarray:
    """A board can be solved when the number of pairs of tiles in the wrong order is even."""
    boards = np.array(list(permutations(range(9))), np.int8)
    first, second = (boards[:, cells] for cells in np.triu_indices(9, 1))
    inversions = ((first > second) & (second != 0)).sum(axis=1)
    return boards[inversions % 2 == 0].reshape(-1, 3, 3).astype(int)


def check(heuristic: Heuristic, boards: np.ndarray) -> str:
    """A heuristic is admissible if it never says more than the true distance."""
    true, estimates = distances(boards), np.array([heuristic(board.copy()) for board in boards])
    wrong = np.flatnonzero(~(estimates <= true))
    if len(wrong) == 0:
        return (
            f"Admissible on all {len(boards):,} positions. "
            f"Its mean is {estimates.mean():.1f} moves, and the true mean is {true.mean():.1f}."
        )
    simplest = wrong[true[wrong].argmin()]
    return (
        f"Not admissible: it overestimates {len(wrong):,} of {len(boards):,} positions. For this one it says "
        f"{estimates[simplest]}, and the distance is {true[simplest]}:\n{boards[simplest]}"
    )


def mean_nodes(heuristic: str | Heuristic, depth: int, count: int) -> float:
    boards = boards_at_distance(depth, count, shape=(3, 3), seed=depth)
    return float(np.mean([solve(board, algorithm="a-star", heuristic=heuristic).nodes for board in boards]))


def draw(mine: Heuristic, depths: range = range(2, 23, 2), count: int = 10) -> Figure:
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    heuristics = ["none", "misplaced", mine, "manhattan", "linear-conflict", "patterns"]
    for heuristic, marker in zip(heuristics, "osD^vx", strict=True):
        nodes = [mean_nodes(heuristic, depth, count) for depth in depths]
        axes.plot(depths, nodes, marker=marker, label="mine" if heuristic is mine else heuristic)
    axes.set(title="A* on the 8-puzzle", xlabel="Moves in a shortest solution", xticks=depths)
    axes.set(ylabel=f"Nodes generated (mean of {count} boards)", yscale="log")
    axes.legend(title="Heuristic")
    return figure


if __name__ == "__main__":
    print(check(my_heuristic, all_positions()))
    draw(my_heuristic).savefig("heuristics.png")
    print("Wrote heuristics.png")
