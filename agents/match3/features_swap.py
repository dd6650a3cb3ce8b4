"""A swap's inputs: the runs that it makes, and like colours a run's height apart in the columns above."""

import numpy as np

from pocket_arcade.agents.match3.features_grid import DOWN, MARGIN, NO_TILE, lay_out, reach, spot_of
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.cascade import pack
from pocket_arcade.envs.match3.rules import Rules
from pocket_arcade.envs.match3.swaps import mark_swaps

SLOTS = 28  # a board has about 15 legal swaps; any past this many go unseen
PER_RUN, PER_SWAP = 8, 24
FILLED = 2 * PER_RUN  # the input that says whether a slot holds a swap


@kernel
def list_legal(rules: Rules, observations: Array, legal: Array, order: Array) -> None:
    """The legal swaps first. The other slots get an illegal one, which the mask then rules out."""
    for world in range(len(observations)):  # `enumerate` would give rows that `pack` refuses
        planes = pack(rules.layout, observations[world, :-1], rules.colors)
        mark_swaps(rules.layout, rules.swap_actions, planes, rules.colors, legal)
        order[world, :] = np.argmin(legal)
        slot = 0
        for swap in range(len(legal) - 1, -1, -1):
            if legal[swap] and slot < order.shape[1]:
                order[world, slot] = swap
                slot += 1


@kernel(inline=True)
def _meets_across(grid: Array, above: int, below: int, inputs: Array) -> None:
    """Whether the colours on the two sides of a gap in a column agree, and whether three do."""
    color = grid[above]
    if color != NO_TILE and grid[below] == color:
        inputs[4] += grid[above - DOWN] == color or grid[below + DOWN] == color
        inputs[5] += 0.5
    inputs[6] += 0.5 * (grid[below] != NO_TILE and grid[below] == grid[below + DOWN] and color == NO_TILE)


@kernel
def _describe_row_run(grid: Array, first: int, last: int, inputs: Array) -> None:
    for spot in range(first, last + 1):
        _meets_across(grid, spot - DOWN, spot + DOWN, inputs)
    for end, outward in ((first, -1), (last, 1)):
        for spot in range(end - DOWN, MARGIN * DOWN - 1, -DOWN):
            beside = reach(grid, spot + DOWN, outward, grid[spot]) * (grid[spot] != NO_TILE)
            inputs[2] += beside == 2 or (beside == 1 and grid[spot - outward] == grid[spot])
            inputs[3] += 0.3 * (beside > 0)
            inputs[7] += 0.3 * (grid[spot] != NO_TILE and grid[spot] == grid[spot + outward])


@kernel
def _describe_column_run(grid: Array, first: int, last: int, inputs: Array) -> None:
    _meets_across(grid, first - DOWN, last + DOWN, inputs)
    for spot in range(first - DOWN, MARGIN * DOWN - 1, -DOWN):
        if grid[spot] != NO_TILE:
            lower = spot + last - first + DOWN
            beside = reach(grid, lower, -1, grid[spot]) + reach(grid, lower, 1, grid[spot])
            inputs[2] += beside >= 2
            inputs[3] += 0.3 * beside
            inputs[7] += 0.3 * ((grid[spot] == grid[spot - 1]) + (grid[spot] == grid[spot + 1]))


@kernel
def _describe_swap(rules: Rules, grid: Array, spots: tuple[int, int], inputs: Array) -> None:
    for spot in spots:
        for stride, own in ((1, inputs[:PER_RUN]), (DOWN, inputs[PER_RUN:])):
            behind, ahead = reach(grid, spot, -stride, grid[spot]), reach(grid, spot, stride, grid[spot])
            if behind + ahead < 2 or grid[spot] == NO_TILE:
                inputs[FILLED + 1] += 0.5 * (behind + ahead)
                continue
            first, last = spot - behind * stride, spot + ahead * stride
            own[0] += 1.0
            own[1] += behind + ahead - 2
            if stride == 1:
                _describe_row_run(grid, first, last, own)
            else:
                _describe_column_run(grid, first, last, own)
            inputs[FILLED + 2] = 2 * (last // DOWN - MARGIN) / rules.rows
            inputs[FILLED + 3] = abs((first % DOWN + last % DOWN + 1 - 2 * MARGIN) / rules.columns - 1)
            inputs[FILLED] = 1.0


@kernel(inline=True)
def _is_over(rules: Rules, swap: int, other: int) -> bool:
    """Whether a swap lies no lower than another, and within two columns of it."""
    spot, other_spot = spot_of(rules, rules.swaps[swap, 0]), spot_of(rules, rules.swaps[other, 1])
    return spot // DOWN <= other_spot // DOWN and abs(spot % DOWN - other_spot % DOWN) <= 2


@kernel
def encode(rules: Rules, observations: Array, order: Array, grid: Array, inputs: Array) -> None:
    for world, tiles in enumerate(observations):
        lay_out(rules, tiles, grid)
        legal = 0
        for swap in order[world]:
            one, other = spot_of(rules, rules.swaps[swap, 0]), spot_of(rules, rules.swaps[swap, 1])
            grid[one], grid[other] = grid[other], grid[one]
            _describe_swap(rules, grid, (one, other), inputs[world, legal * PER_SWAP :])
            grid[one], grid[other] = grid[other], grid[one]
            if not inputs[world, legal * PER_SWAP + FILLED]:
                break
            legal += 1
        for slot in range(legal):
            own = inputs[world, slot * PER_SWAP + FILLED :]
            own[4], own[5] = legal / 10, min(tiles[-1], 5) / 5
            for rival in range(legal):
                own[6] += 0.2 * _is_over(rules, order[world, rival], order[world, slot])
                own[7] += 0.2 * _is_over(rules, order[world, slot], order[world, rival])
