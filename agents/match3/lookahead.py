"""Estimates what drags and swaps would earn, over refills drawn from the expert's own random stream.

Every choice meets the same draws in its nth sample, so that luck favours none of them.
"""

import numpy as np

from pocket_arcade.envs.core.intrinsics import stack_words
from pocket_arcade.envs.core.kernel import kernel
from pocket_arcade.envs.core.rng import mix
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.cascade import MAX_SIDE, ONE_TILE, TILE_BITS, cascade
from pocket_arcade.envs.match3.rules import Rules
from pocket_arcade.envs.match3.swaps import mark_swaps


@kernel(inline=True)
def _exchange(rules: Rules, board: Array, cell: int, other: int) -> None:
    column, shift = cell % rules.columns, (rules.rows - 1 - cell // rules.columns) * TILE_BITS
    other_column, other_shift = other % rules.columns, (rules.rows - 1 - other // rules.columns) * TILE_BITS
    difference = (board[column] >> shift ^ board[other_column] >> other_shift) & ONE_TILE
    board[column] ^= difference << shift
    board[other_column] ^= difference << other_shift


@kernel
def _earned(rules: Rules, board: Array, route: Array, refill: bool, rng: Array, after: Array) -> int:
    """The reward of a drag along a route, or of a swap of two cells. `after` may be `board` itself."""
    for column in range(len(board)):
        after[column] = board[column]
    for move in range(len(route) - 1):
        _exchange(rules, after, route[move], route[move + 1])
    tiles, combos = cascade(after, rules.rows, rules.colors * refill, rng, 0)
    return combos if rules.rewards_combos else tiles


@kernel
def sample_drag(rules: Rules, board: Array, route: Array, first: int, stop: int) -> int:
    """A drag's summed reward over a range of samples."""
    rng, after = stack_words(1), stack_words(MAX_SIDE)[: rules.columns]
    total = 0
    for sample in range(first, stop):
        rng[0] = mix(np.uint64(sample))
        total += _earned(rules, board, route, rules.refill, rng, after)
    return total


@kernel
def sample_swap(rules: Rules, board: Array, swap: int, turns: int, mask: Array, first: int, stop: int) -> int:
    """A swap's summed reward over a range of samples, with that of greedy play for the rest of `turns`.

    The greedy player counts only the tiles on the board, since it must not foresee the sampled refills.
    """
    rng = stack_words(1)
    played, tried = stack_words(MAX_SIDE)[: rules.columns], stack_words(MAX_SIDE)[: rules.columns]
    total = 0
    for sample in range(first, stop):
        rng[0] = mix(np.uint64(sample))
        total += _earned(rules, board, rules.swaps[swap, :2], rules.refill, rng, played)
        for _ in range(turns - 1):
            if not mark_swaps(played, rules.swaps, mask):
                break
            best, most = 0, 0
            for other in range(len(mask)):
                if mask[other]:
                    sure = _earned(rules, played, rules.swaps[other, :2], False, rng, tried)
                    if sure >= most:
                        best, most = other, sure
            total += _earned(rules, played, rules.swaps[best, :2], rules.refill, rng, played)
    return total
