"""A drag's inputs. A move brings a neighbour to the held cell, so each is seen in that tile's colour."""

from pocket_arcade.agents.match3.features_grid import DOWN, NO_TILE, lay_out, reach, spot_at, spot_of
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.match3.rules import DIRECTIONS, HELD, MOVES_LEFT, Rules

STRIDES = tuple(down * DOWN + right for down, right in DIRECTIONS)
WINDOW = 25  # the cells of a square of 5 by 5
OVERALL, PER_MOVE, PER_PICK = 8, 96, 4
HOLDING = 0  # the input that says whether the rest describes moves or picks
LINED_UP, PAIRED, NEARBY = 1.0, 0.2, 0.05  # what each pattern adds to a tile's fit


@kernel
def _fit(grid: Array, spot: int, color: int) -> float:
    """How well a colour suits a spot: in a run, beside its like, or near it."""
    fit = 0.0
    for stride in (1, DOWN):
        ahead, behind = reach(grid, spot, stride, color), reach(grid, spot, -stride, color)
        fit += LINED_UP * (ahead + behind >= 2) + PAIRED * (ahead + behind)
        fit += NEARBY * ((grid[spot + 2 * stride] == color) + (grid[spot - 2 * stride] == color))
    for stride in STRIDES[4:]:
        fit += NEARBY * (grid[spot + stride] == color)
    return fit


@kernel(inline=True)
def _pull(grid: Array, fits: Array, source: int, target: int) -> float:
    """How much better a tile would suit the spot next to it than its own."""
    color = grid[source]
    if color == NO_TILE:
        return 0.0
    grid[source] = NO_TILE
    better: float = _fit(grid, target, color) - fits[source]
    grid[source] = color
    return better


@kernel
def _describe_move(
    grid: Array, fits: Array, held: int, held_color: int, direction: int, inputs: Array
) -> None:
    """The window is turned so that the move leads forward, or forward and right."""
    source, turn = held + STRIDES[direction], direction % 4
    forward, right, color = STRIDES[turn], STRIDES[(turn + 1) % 4], grid[source]
    if color == NO_TILE:
        return
    for index in range(WINDOW):
        spot = held + (index // 5 - 2) * forward + (index % 5 - 2) * right
        inputs[index] = grid[spot] == color
        spot += forward
        inputs[WINDOW + index] = -0.5 if grid[spot] == NO_TILE else min(fits[spot], 1.5)
    rest = inputs[2 * WINDOW :]
    for way in range(8):  # turned as the window is
        stride = STRIDES[way // 4 * 4 + (way + turn) % 4]
        rest[way] = _pull(grid, fits, source + stride, source)
        rest[8 + way] = grid[source + stride] == grid[source + 2 * stride] != NO_TILE
    rest = rest[16:]
    for side, stride in enumerate((right, forward, -right)):
        for way, onward in enumerate((right, forward, -right, -forward)):
            rest[4 * side + way] = _pull(grid, fits, source + stride + onward, source + stride)
    rest = rest[12:]
    grid[source] = NO_TILE
    arriving = _fit(grid, held, color)
    for way in range(4):
        stride = STRIDES[(way + turn) % 4]
        in_line = reach(grid, held, stride, color) == 2 or reach(grid, held, -stride, color) > 0
        rest[way] = grid[held + stride] == color and in_line and fits[held + stride] < LINED_UP
    grid[source] = color
    rest[4], rest[5] = arriving >= LINED_UP, fits[source] >= LINED_UP
    rest[6], rest[7] = arriving - fits[source], min(arriving, 1.0) - min(fits[source], 1.0)
    rest[8], rest[9] = color == held_color, _fit(grid, source, held_color)
    rest[10], rest[11] = direction >= 4, DIRECTIONS[direction][0]


@kernel
def _survey(rules: Rules, grid: Array, fits: Array, overall: Array) -> None:
    for row in range(rules.rows):
        for spot in range(spot_at(row, 0), spot_at(row, rules.columns)):
            fits[spot] = 0.0 if grid[spot] == NO_TILE else _fit(grid, spot, grid[spot])
            overall[1] += 2 * (fits[spot] >= LINED_UP) / len(rules.neighbours)
            overall[2] += 2 * min(fits[spot], 1.0) / len(rules.neighbours)


@kernel
def _describe_prospects(
    rules: Rules, grid: Array, fits: Array, held: int, direction: int, inputs: Array
) -> None:
    """Where the tiles that are not yet lined up lie: all of them, and those of the moving tile's colour."""
    down, right = DIRECTIONS[direction]
    color, held_row, held_column = (
        grid[spot_of(rules, held) + STRIDES[direction]],
        *divmod(held, rules.columns),
    )
    loose = loose_ahead = alike = alike_ahead = 0
    for row in range(rules.rows):
        for column in range(rules.columns):
            spot = spot_at(row, column)
            is_loose, ahead = (
                fits[spot] < LINED_UP,
                (row - held_row) * down + (column - held_column) * right > 0,
            )
            loose += is_loose
            loose_ahead += is_loose & ahead
            alike += is_loose & (grid[spot] == color)
            alike_ahead += is_loose & ahead & (grid[spot] == color)
    inputs[0], inputs[1] = 2 * loose_ahead / max(loose, 1), alike_ahead / max(alike, 1)
    inputs[2], inputs[3] = alike >= 3, min(alike, 8) / 4


@kernel
def _describe_picks(rules: Rules, tiles: Array, grid: Array, fits: Array, inputs: Array) -> None:
    for cell in range(len(rules.neighbours)):
        spot, own, alike = spot_of(rules, cell), inputs[cell * PER_PICK :], 0
        for other in range(len(rules.neighbours)):
            alike += tiles[other] == tiles[cell]
        own[0], own[1], own[2] = fits[spot], alike % 3 == 0, alike < 3
        for direction in range(rules.neighbours.shape[1]):
            own[3] += max(_pull(grid, fits, spot + STRIDES[direction], spot), 0.0)


@kernel
def encode(rules: Rules, observations: Array, grid: Array, fits: Array, inputs: Array) -> None:
    for world, tiles in enumerate(observations):
        overall, held, moves_left = inputs[world], int(tiles[HELD]), tiles[MOVES_LEFT]
        lay_out(rules, tiles, grid)
        if held == len(rules.neighbours):
            _survey(rules, grid, fits, overall)
            _describe_picks(rules, tiles, grid, fits, overall[OVERALL:])
            continue
        spot = spot_of(rules, held)
        grid[spot] = NO_TILE  # the held tile will not stay
        _survey(rules, grid, fits, overall)
        overall[HOLDING], overall[3], overall[4] = 1.0, moves_left / rules.moves, 1 / max(moves_left, 1)
        overall[5], overall[6] = _fit(grid, spot, tiles[held]), held // rules.columns / rules.rows
        overall[7] = min(moves_left, 8) / 8
        for direction in range(rules.neighbours.shape[1]):
            own = overall[OVERALL + direction * PER_MOVE : OVERALL + (direction + 1) * PER_MOVE]
            _describe_move(grid, fits, spot, tiles[held], direction, own)
            _describe_prospects(rules, grid, fits, held, direction, own[-6:])
            own[-2], own[-1] = overall[3], overall[4]


@kernel
def forbid_going_back(rules: Rules, observations: Array, previous: Array, masks: Array) -> None:
    """The release stays legal, so an action is always left."""
    cells, directions = rules.neighbours.shape
    for world in range(len(observations)):
        held = observations[world, HELD]
        for direction in range(directions if held < cells else 0):
            masks[world, cells + direction] &= rules.neighbours[held, direction] != previous[world, HELD]
