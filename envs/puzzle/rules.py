"""The sliding puzzle. Cells count row by row; tile t belongs in cell t - 1, and the blank, 0, in the last."""

from typing import NamedTuple

import numpy as np

from pocket_arcade.envs.core.rng import mix, random_below
from pocket_arcade.envs.core.state import Array, Episodes, begin_episode, finish_step, new_episodes
from pocket_arcade.envs.jit.kernel import kernel

MIN_SIDE, MAX_SIDE = 2, 10
MOVE_LETTERS = "URDL"
DIRECTIONS = ((-1, 0), (0, 1), (1, 0), (0, -1))  # of the blank, as (rows, columns)


class Rules(NamedTuple):
    columns: int
    tap: bool
    max_steps: int
    manhattan_bonus: float
    destination: Array  # [blank, action]: where the blank ends up; a masked action leaves it in place
    legal: Array  # [blank, action]
    from_home: Array  # [tile, cell]: Manhattan distance, 0 for the blank
    toward: Array  # [target, cell]: the next cell on the line to the target, which is the last
    longest_slide: int


class Puzzles(NamedTuple):
    episodes: Episodes
    tiles: Array
    mask: Array
    blank: Array
    manhattan: Array  # the tiles' summed distance from home: 0 only when solved
    picture: Array  # a random number per episode, which chooses from a pool of pictures

    @property
    def observation(self) -> Array:
        return self.tiles


def make_rules(rows: int, columns: int, tap: bool, max_steps: int, manhattan_bonus: float = 0.0) -> Rules:
    cells = np.arange(rows * columns)
    row, column = np.divmod(cells, columns)
    rows_apart, columns_apart = abs(row[:, None] - row), abs(column[:, None] - column)
    if tap:
        destination = np.where((rows_apart == 0) | (columns_apart == 0), cells, cells[:, None])
    else:
        down, right = np.transpose(DIRECTIONS)
        destination = (row[:, None] + down).clip(0, rows - 1) * columns
        destination += (column[:, None] + right).clip(0, columns - 1)
    from_home = np.roll(rows_apart + columns_apart, 1, axis=0)
    from_home[0] = 0
    legal = (destination != cells[:, None]).astype(np.int8)
    tables = destination.astype(np.uint8), legal, from_home.astype(np.int8)
    toward = cells + np.sign(row[:, None] - row) * columns + np.sign(column[:, None] - column)
    longest = max(rows, columns) - 1 if tap else 1
    return Rules(columns, tap, max_steps, manhattan_bonus, *tables, toward.astype(np.uint8), longest)


def new_state(rules: Rules, worlds: int) -> Puzzles:
    cells, actions = rules.legal.shape
    return Puzzles(
        new_episodes(worlds),
        tiles=np.zeros((worlds, cells), np.int16),
        mask=np.zeros((worlds, actions), np.int8),
        blank=np.zeros(worlds, np.uint8),
        manhattan=np.zeros(worlds, np.int32),
        picture=np.zeros(worlds, np.uint32),
    )


@kernel
def is_solvable(tiles: Array, columns: int) -> bool:
    """A move swaps two cells and takes the blank one cell further or nearer, so both parities must agree."""
    cells = len(tiles)
    parity = 0
    for cell in range(cells):
        for later in range(cell + 1, cells):
            parity += tiles[later] != 0 and tiles[later] < tiles[cell]
        if tiles[cell] == 0:
            cells_to_go = cells - 1 - cell  # the blank ranks last, so each of these is an inversion
            parity += cells_to_go + cells_to_go // columns + cells_to_go % columns
    return parity % 2 == 0


@kernel(inline=True)
def _swap_blank(rules: Rules, state: Puzzles, world: int, cell: int) -> None:
    """Swaps the blank with a neighbour, or with itself, which needs no branch and changes nothing."""
    blank = state.blank[world]
    tile = np.uint8(state.tiles[world, cell])
    state.tiles[world, blank] = tile
    state.tiles[world, cell] = 0
    state.blank[world] = cell
    state.manhattan[world] += rules.from_home[tile, blank] - rules.from_home[tile, cell]


@kernel(inline=True)
def _slide_line(rules: Rules, state: Puzzles, world: int, target: int) -> None:
    """Always takes the longest line's steps, the spare ones on the spot: a loop of any length is slow."""
    tiles, blank, manhattan = state.tiles[world], state.blank[world], state.manhattan[world]
    for _ in range(rules.longest_slide):
        cell = rules.toward[np.uint8(target), blank]
        tile = np.uint8(tiles[cell])
        tiles[blank] = tile
        manhattan += rules.from_home[tile, blank] - rules.from_home[tile, cell]
        blank = cell
    tiles[blank], state.blank[world], state.manhattan[world] = 0, blank, manhattan


@kernel(inline=True)
def _update_mask(rules: Rules, state: Puzzles, world: int, actions: int) -> None:
    blank = state.blank[world]
    for action in range(actions):
        state.mask[world, action] = rules.legal[blank, action]


@kernel
def _take_stock(rules: Rules, state: Puzzles, world: int) -> None:
    state.manhattan[world] = 0
    for cell, tile in enumerate(state.tiles[world]):
        state.manhattan[world] += rules.from_home[tile, cell]
        if tile == 0:
            state.blank[world] = cell


@kernel
def _shuffle(rules: Rules, state: Puzzles, world: int) -> None:
    """Uniform over solvable boards: swapping two tiles pairs each unsolvable board with a solvable one."""
    tiles = state.tiles[world]
    for cell in range(len(tiles)):
        other = random_below(state.episodes.rng, world, cell + 1)
        tiles[cell] = tiles[other]
        tiles[other] = cell
    if not is_solvable(tiles, rules.columns):
        first = 0 if tiles[0] != 0 and tiles[1] != 0 else 2
        tiles[first], tiles[first + 1] = tiles[first + 1], tiles[first]
    _take_stock(rules, state, world)


@kernel
def _scramble(rules: Rules, state: Puzzles, world: int, moves: int) -> None:
    """Walks from the goal. No move undoes the last one, and no tap stays on the last one's line."""
    cells, actions = rules.legal.shape
    for cell in range(cells):
        state.tiles[world, cell] = (cell + 1) % cells
    _take_stock(rules, state, world)
    came_from, was_sideways, made = -1, False, 0
    while made < moves or state.manhattan[world] == 0:  # a walk that comes home goes one move further
        blank = int(np.int64(state.blank[world]))
        cell = int(np.int64(rules.destination[blank, random_below(state.episodes.rng, world, actions)]))
        sideways = abs(cell - blank) < rules.columns
        if (cell == blank) | (cell == came_from) or (rules.tap and made > 0 and sideways == was_sideways):
            continue
        _slide_line(rules, state, world, cell)
        came_from, was_sideways, made = blank, sideways, made + 1


@kernel
def reset(rules: Rules, state: Puzzles, which: Array, scramble: int, board: Array) -> None:
    """Starts from `board` unless it is empty, else from `scramble` moves unless 0, else uniformly."""
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_episode(state.episodes, world)
        state.picture[world] = mix(~state.episodes.rng[world])  # no draw, so pictures never change play
        if len(board):
            for cell in range(len(board)):
                state.tiles[world, cell] = board[cell]
            _take_stock(rules, state, world)
        elif scramble:
            _scramble(rules, state, world, scramble)
        else:
            state.manhattan[world] = 0
            while state.manhattan[world] == 0:
                _shuffle(rules, state, world)
        _update_mask(rules, state, world, state.mask.shape[1])


@kernel
def step(rules: Rules, state: Puzzles, actions: Array, active: Array) -> None:
    for world in range(len(active)):
        if not active[world]:
            continue
        before = state.manhattan[world]
        cell = rules.destination[state.blank[world], np.uint64(actions[world])]
        if rules.tap:
            _slide_line(rules, state, world, cell)
            _update_mask(rules, state, world, state.mask.shape[1])
        else:
            _swap_blank(rules, state, world, cell)
            _update_mask(rules, state, world, len(DIRECTIONS))
        after = state.manhattan[world]
        state.episodes.success[world] = after == 0
        reward = rules.manhattan_bonus * (before - after) - 1.0
        finish_step(state.episodes, world, reward, after == 0, rules.max_steps)
