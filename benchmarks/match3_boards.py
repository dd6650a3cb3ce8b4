"""The kinds of 5x6 board on which routes are longest, and hardest to find."""

import numpy as np

from pocket_arcade.envs.core.state import Array


def tight_board(rng: np.random.Generator, combos: int) -> Array:
    """A uniform 5x6 board among those that allow 9 or 10 combos."""
    while True:
        board = rng.integers(0, 6, (5, 6))
        if (np.bincount(board.ravel()) // 3).sum() == combos:
            return board


def dominated_board(rng: np.random.Generator) -> Array:
    """A 5x6 board with 12 to 16 tiles of one colour."""
    board = rng.integers(1, 6, 30)
    board[rng.permutation(30)[: rng.integers(12, 17)]] = 0
    return board.reshape(5, 6)


def hard_boards(seed: int, each: int) -> dict[str, list[Array]]:
    """Each kind has a stream of its own, so a longer list starts with the boards of a shorter one."""
    nine, ten, dominated = np.random.default_rng(seed).spawn(3)
    return {
        "9 combos": [tight_board(nine, 9) for _ in range(each)],
        "10 combos": [tight_board(ten, 10) for _ in range(each)],
        "12 to 16 tiles of one colour": [dominated_board(dominated) for _ in range(each)],
    }
